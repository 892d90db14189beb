"""An optimizer and RTL generator for XLS IR in which every rewrite is proven.

`__init__.pyi` lists the public API; every module below is private. Each name is imported on first
use, since numpy, Z3, networkx and Amaranth take a while to load. Here each function also gains
the check of its arguments.
"""

import ast as _ast
from functools import cache as _cache
from pkgutil import get_data as _get_data

__version__ = "0.1.0"

_MODULE_OF = {
    alias.name: statement.module
    for statement in _ast.parse(_get_data(__name__, "__init__.pyi")).body
    if isinstance(statement, _ast.ImportFrom)
    for alias in statement.names
}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'xopt' has no attribute {name!r}")
    found = getattr(__import__(_MODULE_OF[name], fromlist=[name]), name)
    return _public(found) if callable(found) and not isinstance(found, type) else found


@_cache
def _public(function):
    from xopt.arguments import checked

    public = checked(function)
    public.__module__ = __name__  # where pickle must find it, to send it to another process
    return public


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
