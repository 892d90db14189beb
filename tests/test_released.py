"""What was released still works: every name, parameter, attribute, command, flag and JSON key.

`released.json` records the last release. To record a new one, run this file in its checkout:
`python tests/test_released.py > tests/released.json`.
"""

import argparse
import dataclasses
import inspect
import json
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from importlib import import_module
from pathlib import Path
from unittest import mock

import pytest
from support import ADD

import xopt
from xopt.cli import main
from xopt.cli.parser import parse_arguments

RECORD = Path(__file__).with_name("released.json")
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
HANDED_OUT = {"Graph", "Known"}
"""A pass is given these. No program can make one, since each is made of private objects."""
REPORTING = [
    "opt mac_unit.ir -o out.ir --certificate steps.jsonl",
    "certify mac_unit.ir out.ir steps.jsonl",
    "equiv mac_unit.ir out.ir",
    "equiv timer.ir timer.ir",
    "opt sequencer.ir -o out.ir",
    "opt mac_unit.ir timer.ir -o both",
    "codegen mac_unit.ir -o out.v --pipeline-stages 2",
    "build timer.ir -o out --simulator amaranth --cycles 20",
    "rules list",
    "rules verify --only identity --widths 2",
    "fuzz --count 1 --checks interpreter",
]
"""Commands that take `--json`, to be run on the examples."""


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
    is_called = thing.__name__ not in HANDED_OUT if is_class else inspect.isroutine(thing)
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


def key_paths(data, path=""):
    """Yield each key, such as `.nodes.before`. Which rules fire is no part of the format."""
    if isinstance(data, list):
        yield from (key for item in data for key in key_paths(item, f"{path}[]"))
    elif isinstance(data, dict) and not path.endswith(".rules"):
        for key, value in data.items():
            yield from (f"{path}.{key}", *key_paths(value, f"{path}.{key}"))


def json_surface():
    found = {}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), redirect_stdout(sys.stderr):
        shutil.copytree(EXAMPLES, scratch, dirs_exist_ok=True)
        for command in REPORTING:
            assert main([*command.split(), "--json", "report.json"]) == 0, command
            keys = key_paths(json.loads(Path("report.json").read_text()))
            found[command] = " ".join(dict.fromkeys(keys))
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
    public = {name: re.sub(r"( _\w+=)+$", "", was) for name, was in released.items()}
    assert not {name: now[name] for name, was in public.items() if not accepts(now[name], was)}


def test_released_commands_have_their_flags():
    now = command_surface()
    for command, flags in json.loads(RECORD.read_text())["commands"].items():
        assert not set(flags.split()) - set(now[command].split()), command


def test_released_reports_have_their_keys():
    now = json_surface()
    for command, keys in json.loads(RECORD.read_text())["json"].items():
        assert not set(keys.split()) - set(now[command].split()), command


def test_results_that_a_program_makes_still_report():
    made = xopt.build(xopt.parse(ADD), simulator="amaranth", cycles=4)
    optimized = xopt.Optimized(made.optimized.package, 3, 3, {}, 0, 0, 0, 0, (), ())
    assert optimized.summary() == "f: 3 nodes -> 3; 0 rewrites, all proved"
    built = xopt.Built(optimized, made.hardware, made.comparison, made.original, {})
    assert built.to_json()["hardware"]["proof"] == "skipped"
    assert "NOT proved" in built.to_html()


@pytest.mark.parametrize("new", ["a * c=", "b= a * c=", "a b * c=", "a b=", "a b= * c= d", "a * b= c="])  # fmt: skip
def test_a_change_that_breaks_callers_is_noticed(new):
    assert not accepts(new, "a b= * c=")
    assert accepts("a= b= c= * d=", "a b= * c=")


def test_importing_xopt_loads_no_other_part_of_it():
    script = "import sys, xopt; print(*[name for name in sys.modules if name.startswith('xopt.')])"
    assert subprocess.check_output([sys.executable, "-c", script]).split() == []


if __name__ == "__main__":
    surface = {"python": python_surface(), "commands": command_surface(), "json": json_surface()}
    print(json.dumps(surface, indent=1, sort_keys=True))
