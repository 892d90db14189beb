"""Runs slang, Yosys's SystemVerilog front end, and returns the netlist that it elaborates."""

import json
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from xopt import limits
from xopt.errors import Location, XoptError

_OPTIONS = (
    "--no-proc",  # Yosys's own lowering of `always` blocks would pick values for `x`
    "--threads=1",
    "--single-unit",
    "--ignore-timing",
    "--timescale=1ns/1ps",
    "--allow-use-before-declare",
    "--no-synthesis-define",
    "--libraries-inherit-macros",
    "-Wnone",
)
_MAIN_FILE = "xopt-source.sv"


@dataclass(frozen=True, kw_only=True)
class Sources:
    """What slang reads."""

    name: str
    """The main file, as errors show it."""
    text: str = ""
    """Its text, if it is not one of `files`."""
    files: Sequence[Path] = ()
    """Each is in one of `folders`."""
    top: str | None = None
    folders: Sequence[Path] = ()
    """Searched for included files, and for `NAME.v` or `NAME.sv` when a module is missing."""
    defines: Sequence[str] = ("SYNTHESIS",)
    parameters: Mapping[str, int | str] = field(default_factory=dict)
    black_boxes: Sequence[str] = ()
    _names: dict[str, str] = field(default_factory=dict, init=False)
    _places: dict[str | None, Location | None] = field(default_factory=dict, init=False)

    def file_name(self, path: str) -> str:
        """Return the user's name for a file, given the name under which slang read it."""
        if path not in self._names:
            self._names[path] = self._as_given(path)
        return self._names[path]

    def _as_given(self, path: str) -> str:
        """slang follows links, and then names a file from the working directory."""
        if Path(path).name == _MAIN_FILE:
            return self.name
        real = Path(path).resolve()
        names = [it for it in self.files if it.resolve() == real]
        folders = (it for it in self.folders if real.is_relative_to(it.resolve()))
        names += [it / real.relative_to(it.resolve()) for it in folders]
        return str(names[0]) if names else path

    def locate(self, place: str | None) -> Location | None:
        """Read slang's `file:line:column` or Yosys's `file:line.column-line.column`."""
        if place not in self._places:  # all calls of a function have the same places
            match = re.match(r"([^|]*?):(\d+)[.:](\d+)", place or "")
            where = match and Location(self.file_name(match[1]), int(match[2]), int(match[3]))
            self._places[place] = where
        return self._places[place]


class _Refusal(XoptError):
    """slang found errors in the text."""

    count = 0


def elaborate(sources: Sources) -> str:
    """Return the flattened design in RTLIL, Yosys's text form."""
    if not find_spec("pyosys"):
        raise XoptError("reading Verilog needs the pyosys package", sources.name)
    try:
        return _run(sources)
    except _Refusal as as_system_verilog:
        if not sources.name.lower().endswith(".v"):
            raise
        # A `.v` file may be either language, and in the older one `bit` or `do` can be a name.
        try:
            return _run(sources, "--std=1364-2005")
        except _Refusal as as_verilog:
            raise min(as_system_verilog, as_verilog, key=lambda error: error.count) from None


def _run(sources: Sources, *options: str) -> str:
    with TemporaryDirectory(prefix="xopt-") as name:
        scratch = Path(name)
        netlist, diagnostics = scratch / "netlist.il", scratch / "diagnostics.json"
        read = ["read_slang", *_OPTIONS, *options, "--diag-json", str(diagnostics)]
        write = ["write_rtlil", "-readable", str(netlist)]  # names, where the default has numbers
        commands = [[*read, *_arguments(sources, scratch)], write]
        child = subprocess.run(
            [sys.executable, "-P", Path(__file__).with_name("child.py")],
            input=json.dumps(commands).encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=False,
        )
        if not child.returncode:
            return netlist.read_text(encoding="utf-8", errors="replace")
        if diagnostics.exists():
            _raise_first(sources, diagnostics.read_text(encoding="utf-8", errors="replace"))
    said = child.stderr.decode(errors="replace").strip().splitlines()
    cause = said[-1].removeprefix("ERROR: ") if said else f"exit status {child.returncode}"
    raise XoptError(f"Yosys could not read this: {cause}", sources.name)


def _arguments(sources: Sources, scratch: Path) -> list[str]:
    """slang takes its arguments as patterns, so no name of the user's is among them."""
    arguments = [f"--unroll-limit={min(limits.UNROLLED_NODES // 16, 1 << 30) + 1}"]
    arguments += [f"--top={sources.top}"] if sources.top else []
    arguments += [f"--define-macro={it}" for it in sources.defines]
    arguments += [f"-G{name}={value}" for name, value in sources.parameters.items()]
    arguments += [f"--blackboxed-module={it}" for it in sources.black_boxes]
    for number, folder in enumerate(sources.folders):
        link = scratch / f"xopt-folder-{number}"
        link.symlink_to(folder.resolve())
        arguments += ["-I", str(link), "-y", str(link)]
    links = (f"xopt-folder-{sources.folders.index(it.parent)}/{it.name}" for it in sources.files)
    source = scratch / _MAIN_FILE
    source.write_text(
        "".join(f'`include "{it}"\n' for it in links) + sources.text, encoding="utf-8"
    )
    return [*arguments, str(source)]


def _raise_first(sources: Sources, diagnostics: str) -> None:
    try:
        errors = [it for it in json.loads(diagnostics) if it["severity"].endswith("error")]
    except ValueError:  # slang died before it wrote them
        return
    if errors:
        where = sources.locate(errors[0].get("location")) or sources.name
        cause = errors[0]["message"].replace(
            " [--unroll-limit=]", limits.raised_by("unrolled_nodes")
        )
        refusal = _Refusal(cause, where)
        refusal.count = len(errors)
        raise refusal
