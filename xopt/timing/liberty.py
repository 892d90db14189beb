"""Reads the prices of gates from a Liberty file.

A few plain cells stand for the library. Synthesis mixes in all the others, and the factors in
`models/liberty.json` allow for that.
"""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import libparse
import numpy as np

from xopt import files
from xopt.errors import XoptError
from xopt.timing.library import MODELS, Caution, Library, Price

_PINS = (0b10101010, 0b11001100, 0b11110000)
"""The truth tables of a cell's first three inputs."""
_KINDS = {
    "buffer": {0xAA},
    "inverter": {0x55},
    "nand": {0x77, 0x11},
    "xor": {0x66, 0x99},
    "mux": {it ^ flip for it in (0xCA, 0xAC, 0xE2, 0xB8, 0xE4, 0xD8) for flip in (0, 0xFF)},
}
_STAND_INS = {"inverter": (1, 1), "xor": (3, 2.2), "mux": (3, 2.2), "flop": (6, 1)}
"""The area and the delay of a kind that the library lacks, in NAND gates."""
_FANOUT = 3
_PICOSECONDS = {"ps": 1, "ns": 1000, "us": 1_000_000}
_FEMTOFARADS = {"ff": 1, "pf": 1000}
_OPERATORS = ("|+", "&*", "^")
"""Liberty's, loosest first. A space is an AND too."""


class _Group(NamedTuple):
    """A statement of the file: `kind (arguments) { ... }`, or `kind : value;`."""

    syntax: Any

    def all(self, *kinds: str) -> list["_Group"]:
        return [_Group(it) for it in self.syntax.children if it.id in kinds]

    def get(self, kind: str, default: str = "") -> str:
        found = (it.syntax.value or ",".join(it.syntax.args) for it in self.all(kind))
        return str(next(found, default)).replace('"', "")

    @property
    def name(self) -> str:
        return str(next(iter(self.syntax.args), "")).strip('"')


@cache
def _factors() -> dict[str, Any]:
    return dict(json.loads((MODELS / "liberty.json").read_text()))


class Cells(NamedTuple):
    prices: Mapping[str, Price]
    """Of the smallest cell of each kind, when it drives a few NAND gates."""
    driver: str
    """The cell that synthesis may take to drive each input."""
    load_ff: float
    """And what each output drives: two NAND gates."""


def read_liberty(path: files.PathLike) -> Library:
    cells, factors = read_cells(path).prices, _factors()
    prices = {
        kind: Price(cells[cell].area * area, cells[cell].delay * delay)
        for kind, (cell, area, delay) in factors["prices"].items()
    }
    share, nands = factors["caution"]
    caution = Caution(share, nands * cells["nand"].delay)
    return Library(Path(path).stem, "asic", "area units", prices, factors["sizing"], caution)


def read_cells(path: files.PathLike) -> Cells:
    return _read_cells(files.read_text(path), files.display_name(path))


@lru_cache(maxsize=1)
def _read_cells(text: str, name: str) -> Cells:
    library = _parse(text, name)
    usable = [it for it in library.all("cell") if it.get("dont_use") != "true"]
    found: dict[str, dict[float, _Group]] = {}  # for each kind, a cell of each area
    cell = library
    try:
        areas = {(cell := it).name: float(it.get("area", "0")) for it in usable}
        for cell in sorted(usable, key=lambda it: areas[it.name]):
            if areas[cell.name] > 0 and (kind := _kind(cell)):
                found.setdefault(kind, {}).setdefault(areas[cell.name], cell)
        if "nand" not in found:
            raise XoptError("it has no NAND or NOR gate of two inputs, with an area", name)
        smallest = {kind: sizes[min(sizes)] for kind, sizes in found.items()}
        pin = float(_pins(cell := smallest["nand"], "input")[0].get("capacitance", "0"))
        timer, prices = _Timer(library, _FANOUT * pin), {}
        for kind, cell in smallest.items():  # driving logic from a register is timed in NANDs
            timed = smallest["nand"] if kind == "flop" else cell
            prices[kind] = Price(areas[cell.name], timer.delay(timed))
        amount, unit = (cell := library).get("capacitive_load_unit", "1,pf").lower().split(",")
        load = 2 * pin * float(amount) * _FEMTOFARADS[unit.strip()]
    except (ValueError, LookupError) as error:
        raise XoptError(f"cannot read `{cell.name}`: {error}", name) from None
    nand = prices["nand"]
    lacking = {it: Price(nand.area * x, nand.delay * y) for it, (x, y) in _STAND_INS.items()}
    drivers = [*next(found[it] for it in ("buffer", "inverter", "nand") if it in found).values()]
    return Cells(lacking | prices, drivers[:2][-1].name, load)


def _parse(text: str, name: str) -> _Group:
    with TemporaryFile("w+", encoding="utf-8") as clean:  # the parser only takes a real file
        clean.write(f"file() {{ {text}\n}}")  # on a file with no group, it would end the process
        clean.seek(0)
        try:
            libraries = _Group(libparse.LibertyParser(clean).ast).all("library")
        except RuntimeError as error:
            found = re.search(r"line (\d+)", str(error))
            line = min(int(found[1]) if found else 1, text.count("\n") + 1)
            cause = str(error).strip().splitlines()[-1].strip()
            cause = cause if cause.isprintable() else "Unexpected token"
            raise XoptError(f"not a Liberty file: {cause}", f"{name}:{line}") from None
    if not libraries:
        raise XoptError("not a Liberty file: it has no `library`", f"{name}:1")
    return libraries[0]


def _pins(cell: _Group, direction: str) -> list[_Group]:
    return [it for it in cell.all("pin") if it.get("direction") == direction]


def _kind(cell: _Group) -> str | None:
    inputs, outputs = _pins(cell, "input"), _pins(cell, "output")
    if cell.all("ff"):
        return "flop"
    if len(outputs) != 1 or len(inputs) > len(_PINS) or outputs[0].get("three_state"):
        return None
    tables = {"0": 0, "1": 0xFF} | {
        it.name: table for it, table in zip(inputs, _PINS, strict=False)
    }
    tokens = re.findall(r"[\w\[\]]+|\S", outputs[0].get("function"))
    if not tokens or any(it[0].isalnum() and it not in tables for it in tokens):
        return None
    table = _truth_table([";", *reversed(tokens)], tables)
    return next((kind for kind, wanted in _KINDS.items() if table in wanted), None)


def _truth_table(tokens: list[str], pins: Mapping[str, int], level: int = 0) -> int:
    """Read a pin's `function`, whose next token is the last."""
    if level < len(_OPERATORS):
        value = _truth_table(tokens, pins, level + 1)
        while tokens[-1] in _OPERATORS[level] or (level == 1 and tokens[-1] not in "|+);"):
            if tokens[-1] in _OPERATORS[level]:
                tokens.pop()
            other = _truth_table(tokens, pins, level + 1)
            value = (value | other, value & other, value ^ other)[level]
        return value
    if (token := tokens.pop()) == "!":
        return _truth_table(tokens, pins, level) ^ 0xFF
    value = _truth_table(tokens, pins) if token == "(" else pins[token]
    if token == "(":
        tokens.pop()
    while tokens[-1] == "'":
        value ^= 0xFF * bool(tokens.pop())
    return value


class _Timer:
    def __init__(self, library: _Group, load: float) -> None:
        self.load = load
        self.templates = {it.name: it for it in library.all("lu_table_template")}
        unit = re.fullmatch(r"\s*([\d.]+)\s*(\w+)\s*", library.get("time_unit", "1ns"))
        if not unit:
            raise ValueError("the library has no usable `time_unit`")
        self.picoseconds = float(unit[1]) * _PICOSECONDS[unit[2]]

    def delay(self, cell: _Group) -> float:
        """Return the mean of its arcs, for an input as steep as its own output."""
        slew = 0.0
        for _ in range(3):
            slew = float(np.mean([0, *self._values(cell, slew, "_transition")][1:] or [0]))
        if not (delays := list(self._values(cell, slew, "cell_"))) or min(delays) <= 0:
            raise ValueError("it has no tables of positive delays, `cell_rise` and `cell_fall`")
        return float(np.mean(delays)) * self.picoseconds

    def _values(self, cell: _Group, slew: float, affix: str) -> Iterator[float]:
        kinds = [affix + it if affix.endswith("_") else it + affix for it in ("rise", "fall")]
        for arc in _pins(cell, "output")[0].all("timing"):
            yield from (self._look_up(table, slew) for table in arc.all(*kinds))

    def _look_up(self, table: _Group, slew: float) -> float:
        template = self.templates.get(table.name, table)
        values = _numbers(table.get("values"))
        for axis in (2, 1):
            if index := table.get(f"index_{axis}") or template.get(f"index_{axis}"):
                points = _numbers(index)
                at = slew if "transition" in template.get(f"variable_{axis}") else self.load
                rows = np.reshape(values, (-1, len(points)))
                values = [float(np.interp(at, points, row)) for row in rows]
        return values[0]


def _numbers(text: str) -> list[float]:
    return [float(it) for it in re.split(r"[\s,\\]+", text) if it]
