"""Users' rules and passes: from a Python file, or from an installed package."""

import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from xopt import files
from xopt.errors import XoptError
from xopt.passes.custom import Custom
from xopt.passes.engine import blame

ENTRY_POINTS = "xopt.rules"


class Source(NamedTuple):
    """Rules in a form that can be sent to a worker."""

    name: str
    text: str | None = None
    """The text of a file; None for an installed rule set."""

    @staticmethod
    def find(name: files.PathLike) -> "Source":
        is_file = not isinstance(name, str) or name.endswith(".py") or Path(name).exists()
        return Source(files.display_name(name), files.read_text(name) if is_file else None)

    def load(self) -> list[Custom]:
        return list(_load(self))


def load(source: files.PathLike) -> list[Custom]:
    """Return the rules and passes of a Python file, which is run, or of an installed rule set."""
    return Source.find(source).load()


def installed() -> list[str]:
    """Return the names of the rule sets that installed packages offer."""
    from importlib.metadata import entry_points

    return sorted(entry_points(group=ENTRY_POINTS).names)


@cache
def _load(source: Source) -> list[Custom]:
    found = _import(source.name) if source.text is None else _run(source.name, source.text)
    items = vars(found).values() if isinstance(found, ModuleType) else found
    items = items if isinstance(found, ModuleType | list | tuple) else [found]
    if not (customs := [it for it in items if isinstance(it, Custom)]):  # type: ignore[attr-defined]
        raise XoptError("it holds no @rule and no @graph_pass", source.name)
    return list(dict.fromkeys(customs))


def _run(file: str, text: str) -> ModuleType:
    module = ModuleType(f"xopt_rules_{Path(file).stem}")
    module.__file__ = file
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(text, file, "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        raise XoptError(error.msg, f"{error.filename or file}:{error.lineno or 1}") from None
    except Exception as error:
        raise blame(error, file) from error
    return module


def _import(name: str) -> object:
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS, name=name):
        try:
            return entry.load()
        except Exception as error:
            raise blame(error, name, f"cannot load {entry.value}: ") from error
    choices = f"; installed are {', '.join(installed())}" if installed() else ""
    raise XoptError(f"there is no such file, and no installed rule set{choices}", name)
