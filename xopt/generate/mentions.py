"""The ops and numbers in a function's code, which hint at the designs that it acts on."""

from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import NamedTuple

from xopt.ir.ops import PURE


class Mentions(NamedTuple):
    ops: list[str]
    numbers: list[int]


def mentions(function: Callable[..., object]) -> Mentions:
    """It follows the function's closure, and the helpers and constants of its own module."""
    found = list(_constants(function, function.__module__, set()))
    ops = PURE.intersection(it for it in found if isinstance(it, str)) - {"literal"}
    return Mentions(sorted(ops), sorted({it for it in found if type(it) is int}))


def _constants(value: object, module: str, seen: set[int]) -> Iterator[object]:
    if id(value) in seen:
        return
    seen.add(id(value))
    inner: list[object] = []
    if isinstance(value, FunctionType) and value.__module__ == module:
        inner = [value.__code__, *(cell.cell_contents for cell in value.__closure__ or ())]
        inner += [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        inner += [value.__globals__.get(name) for name in _names(value.__code__)]
    elif isinstance(value, CodeType):
        inner = list(value.co_consts)
    elif isinstance(value, range):
        inner = [value.start, value.stop]
    elif isinstance(value, tuple | list | set | frozenset | dict):
        inner = list(value) if len(value) <= 16 else []
    else:
        yield value
    for each in inner:
        yield from _constants(each, module, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
