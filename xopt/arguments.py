"""Checks of the public functions' arguments, from their annotations.

A string where a design belongs is then a clear error at the call, not an AttributeError deep down.
The checks are lenient: any iterable will do for a list, and a numpy integer for an `int`.
"""

import inspect
import os
import re
import reprlib
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, wraps
from itertools import islice
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

from xopt.errors import ArgumentError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
_ITEMS_CHECKED = 100
"""Of a long list, such as a million calls, the function's own checks see to the rest."""


def checked(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Return the function, but raising `ArgumentError` for an argument of the wrong kind."""
    signature, name = inspect.signature(function), function.__qualname__.removesuffix(".__init__")

    @wraps(function)
    def call(*args: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        __tracebackhide__ = True  # for pytest
        try:
            given = signature.bind(*args, **keywords).arguments
        except TypeError as error:
            raise ArgumentError(f"{name}: {error}") from None
        for key, value in given.items():
            parameter = signature.parameters[key]
            if parameter.kind is parameter.VAR_KEYWORD:
                values = value
            else:
                many = value if parameter.kind is parameter.VAR_POSITIONAL else [value]
                values = {f"{key}[{i}]" if many is value else key: it for i, it in enumerate(many)}
            for label, it in values.items():
                if it is not parameter.default:
                    check(name, label, it, _resolve(parameter.annotation, function.__module__))
        try:
            return function(*args, **keywords)
        except TypeError as error:  # it may hand its `**keywords` on, to a part that lacks one
            unknown = re.search(r"unexpected keyword argument '(\w+)'", str(error))
            if unknown and unknown[1] in keywords:
                raise ArgumentError(f"{name}: got an {unknown[0]}") from None
            raise

    return call


def check(owner: str, name: str, value: object, annotation: Any) -> None:
    """Raise `ArgumentError` unless the value is what the annotation says."""
    if not _fits(value, annotation):
        shown = f"the {type(value).__name__} {reprlib.repr(value)}"
        shown = "None" if value is None else shown
        advice = ""
        if isinstance(value, str | os.PathLike) and "Package" in str(annotation):
            advice = "; xopt.load reads a file of IR, and xopt.parse its text"
        raise ArgumentError(f"{owner}: `{name}` takes {_words(annotation)}, not {shown}{advice}")


@cache
def _resolve(annotation: Any, module: str) -> Any:
    """Evaluate an annotation that is still text."""
    if not isinstance(annotation, str):
        return Any if annotation is inspect.Parameter.empty else annotation
    names = dict(vars(sys.modules[module]))
    if "Executor" in annotation:  # slow to import, so modules leave it to the type checker
        from concurrent.futures import Executor

        names["Executor"] = Executor
    try:
        return eval(annotation, names)
    except NameError:
        return Any


def _fits(value: Any, annotation: Any) -> bool:
    kind, parts = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if kind is Any or not isinstance(kind, type):
        return True
    if kind is bool:
        return not isinstance(value, str)  # "false" would be true
    if kind is int:
        return isinstance(value, Integral)
    if kind is float:
        return isinstance(value, Real)
    if kind is Mapping:
        return isinstance(value, Mapping) and _all_fit(value.values(), parts[1])
    if kind in (Iterable, Collection, Sequence):
        if isinstance(value, str):  # where a sequence of strings is wanted, one alone may do
            return not value or (kind, *parts) == (Sequence, str)
        # To look into an iterator would use it up.
        is_list = isinstance(value, list | tuple | set)
        return _all_fit(value, parts[0]) if is_list else isinstance(value, Iterable)
    return isinstance(value, kind)


def _all_fit(values: Iterable[object], annotation: Any) -> bool:
    return all(_fits(value, annotation) for value in islice(values, _ITEMS_CHECKED))


def _words(annotation: Any) -> str:
    kind, parts = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Union, UnionType):
        return " or ".join(map(_words, parts))
    if kind is Literal:
        return " or ".join(map(repr, parts))
    if kind is Mapping:
        return f"a dict of {_words(parts[1])}".replace("of a list", "of lists")
    if kind in (Iterable, Collection, Sequence):
        is_nested = not isinstance(parts[0], type | UnionType) and not get_args(parts[0])
        items = "values" if is_nested else _words(parts[0])
        return f"a list of {items}".replace("of a list", "of lists")
    return "None" if kind is NoneType else str(getattr(kind, "__name__", kind))
