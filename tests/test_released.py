"""What was released still works: every name, parameter, attribute, command, flag and choice.

`released.json` records the last release. To record a new one, run this file in its checkout:
`python tests/test_released.py > tests/released.json`.
"""

import argparse
import dataclasses
import inspect
import json
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest

import xopt
from xopt.cli.parser import parse_arguments

RECORD = Path(__file__).with_name("released.json")
BUILT_BY_USERS = {"CodegenOptions", "Function", "Node", "Package", "Value", "XoptError"}
"""The other classes are results: programs read their attributes, and only xopt makes them."""


def parameters(function):
    """Return a signature as words: `x` is required, `x=` is optional, and `*` starts the keywords."""
    words = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.VAR_POSITIONAL:
            words += ["...", "*"]
        elif parameter.kind is parameter.VAR_KEYWORD:
            words.append("...=")
        else:
            if parameter.kind is parameter.KEYWORD_ONLY and "*" not in words:
                words.append("*")
            words.append(parameter.name + "=" * (parameter.default is not parameter.empty))
    return " ".join(words)


def describe(path, thing):
    """Yield a public name and, of a class, its attributes. What can be called has its signature."""
    is_class = inspect.isclass(thing)
    is_called = thing.__name__ in BUILT_BY_USERS if is_class else inspect.isroutine(thing)
    yield path, parameters(thing) if is_called else ""
    if is_class:
        own = [vars(base) for base in thing.__mro__ if base.__module__.startswith("xopt")]
        fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
        for name in {*(name for names in own for name in names), *(field.name for field in fields)}:
            member = getattr(thing, name, None)
            if not name.startswith("_"):
                yield f"{path}.{name}", parameters(member) if callable(member) else ""


def python_surface():
    modules = {
        "xopt": xopt,
        "xopt.builder": xopt.builder,
        "xopt.rules": import_module("xopt.rules"),
        "xopt.testing": import_module("xopt.testing"),
    }
    return dict(
        entry
        for prefix, module in modules.items()
        for name in module.__all__
        for entry in describe(f"{prefix}.{name}", getattr(module, name))
    )


def command_surface():
    """Return the flags of each command. A flag with choices is also listed once with each."""
    with mock.patch.object(argparse.ArgumentParser, "parse_args", lambda parser, _: parser):
        pending = [parse_arguments([])]
    found = {}
    for parser in pending:
        words = []
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                pending += action.choices.values()
            words += action.option_strings
            words += [f"{(action.option_strings or [''])[-1]}={it}" for it in action.choices or ()]
        found[parser.prog] = " ".join(words)
    return found


def accepts(new, old):
    """Whether every call that fits the old signature fits the new one."""
    (old_places, _, old_keywords), (new_places, _, _) = old.partition("*"), new.partition("*")
    moved = any(
        was.rstrip("=") != now.rstrip("=")
        for was, now in zip(
            old_places.split(), [*new_places.split(), *[""] * len(old)], strict=False
        )
    )
    was, now = (set(it.split()) - {"*"} for it in (old_places + old_keywords, new))
    lost = {word for word in was - now if f"{word}=" not in now}
    newly_required = {word for word in now - was if not word.endswith("=")}
    return not (moved or lost or newly_required)


def test_released_names_take_the_calls_that_they_took():
    now = python_surface()
    released = json.loads(RECORD.read_text())["python"]
    assert not released.keys() - now.keys()
    assert not {name: now[name] for name, was in released.items() if not accepts(now[name], was)}


def test_released_commands_have_their_flags():
    now = command_surface()
    for command, flags in json.loads(RECORD.read_text())["commands"].items():
        assert not set(flags.split()) - set(now[command].split()), command


@pytest.mark.parametrize("new", ["a * c=", "b= a * c=", "a b * c=", "a b=", "a b= * c= d", "a * b= c="])  # fmt: skip
def test_a_change_that_breaks_callers_is_noticed(new):
    assert not accepts(new, "a b= * c=")
    assert accepts("a= b= c= * d=", "a b= * c=")


def test_importing_xopt_loads_no_other_part_of_it():
    script = "import sys, xopt; print(*[name for name in sys.modules if name.startswith('xopt.')])"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == []


if __name__ == "__main__":
    surface = {"python": python_surface(), "commands": command_surface()}
    print(json.dumps(surface, indent=1, sort_keys=True))
