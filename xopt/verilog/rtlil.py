"""Parses RTLIL, the text form of Yosys's netlists, as far as slang writes it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from sys import intern

from xopt.verilog.processes import lower_process
from xopt.verilog.signals import Cell, Chunk, Signal, Statement, Wire, constant, copy

_DIRECTIONS = frozenset(("input", "output", "inout"))


@dataclass
class Memory:
    name: str
    width: int
    size: int
    offset: int
    place: str | None


@dataclass
class Netlist:
    """One module. Names from the source start with a backslash, and Yosys's own with `$`."""

    name: str
    attributes: dict[str, str]
    wires: dict[str, Wire] = field(default_factory=dict)
    memories: dict[str, Memory] = field(default_factory=dict)
    cells: list[Cell] = field(default_factory=list)
    wholes: dict[str, Signal] = field(default_factory=dict)
    """Each wire as a signal. Most ports are connected to a whole wire, and share this."""


def parse(text: str) -> dict[str, Netlist]:
    lines = _lines(text)
    modules = {}
    for words, attributes in lines:
        if words[0] == "module":
            modules[words[1]] = _module(Netlist(words[1], attributes), lines)
    return modules


Lines = Iterator[tuple[list[str], dict[str, str]]]


def _lines(text: str) -> Lines:
    """Yield the words of each line, with the attributes that stand above it."""
    attributes: dict[str, str] = {}
    for line in text.split("\n"):
        words = line.split()
        if not words:
            continue
        if '"' in line and words[0] in ("attribute", "parameter"):
            head, _, string = line.partition(' "')
            words = [*head.split(), _unescape(string[:-1])] if string else words
        if words[0] == "attribute":
            attributes[words[1][1:]] = words[2]
        else:
            yield words, attributes
            attributes = {}


def _unescape(string: str) -> str:
    if "\\" not in string:
        return string
    return string.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def _module(module: Netlist, lines: Lines) -> Netlist:
    for words, attributes in lines:
        place = attributes.get("src")
        match words[0]:
            case "wire":
                direction = min(_DIRECTIONS.intersection(words), default=None)
                name, width, initial = words[-1], _option(words, "width", 1), attributes.get("init")
                module.wires[name] = Wire(width, direction, initial and _bits(initial), place)
                module.wholes[name] = (Chunk(name, 0, width),) if width else ()
            case "memory":
                width, size = _option(words, "width", 1), _option(words, "size", 0)
                offset = _option(words, "offset", 0)
                module.memories[words[-1]] = Memory(words[-1], width, size, offset, place)
            case "cell":
                module.cells.append(cell := _cell(Cell(words[1], words[2], place), module, lines))
                for wire, _, _ in cell.ports["EN"] if cell.type == "$dlatch" else ():
                    if wire in module.wires:
                        module.wires[wire] = module.wires[wire]._replace(opens_latch=True)
            case "connect":
                target, source = _signals(words, module)
                module.cells.append(copy(target, source, place))
            case "process":
                module.cells += lower_process(words[1], _statements(module, lines), module.wires)
            case "end":
                break
    return module


def _option(words: list[str], key: str, default: int) -> int:
    return int(words[words.index(key) + 1]) if key in words else default


def _cell(cell: Cell, module: Netlist, lines: Lines) -> Cell:
    for words, _ in lines:
        if words[0] == "parameter":
            cell.parameters[intern(words[-2][1:])] = intern(words[-1])
        elif words[0] == "connect":
            whole = module.wholes.get(words[2]) if len(words) == 3 else None
            cell.ports[words[1][1:]] = whole or _signals(words[1:], module)[0]
        else:
            break
    return cell


def _statements(module: Netlist, lines: Lines) -> Iterator[Statement]:
    depth = 0
    for words, attributes in lines:
        depth += (words[0] == "switch") - (words[0] == "end")
        if depth < 0:
            return
        yield Statement(words[0], _signals(words, module), attributes)


def _signals(words: list[str], module: Netlist) -> list[Signal]:
    """Read the signals after a line's first word. Each is a chunk, or `{ chunk chunk ... }`."""
    signals: list[list[Chunk]] = []
    within_braces = False
    for word in words[1:]:
        if word == "{":
            signals.append([])
            within_braces = True
        elif word in ("}", ","):
            within_braces = False
        elif word[0] == "[":
            high, _, low = word[1:-1].partition(":")
            start = int(low or high)
            signals[-1][-1] = Chunk(signals[-1][-1].wire, start, int(high) - start + 1)
        else:
            is_wire = word[0] in "\\$"
            chunk = Chunk(word, 0, module.wires[word].width) if is_wire else constant(_bits(word))
            if not within_braces:
                signals.append([])
            signals[-1].append(chunk)
    return [tuple(it for it in reversed(chunks) if it.width) for chunks in signals]


@lru_cache(256)
def _bits(word: str) -> str:
    """Return a constant's bits, lowest first. `5` has 32 of them, and `8'x` stands for eight."""
    width, quote, digits = word.partition("'")
    if not quote:
        return f"{int(word) & 0xFFFF_FFFF:032b}"[::-1]
    digits = digits.removeprefix("s")
    return digits[::-1].ljust(int(width), "x" if digits == "x" else "0")[: int(width)]
