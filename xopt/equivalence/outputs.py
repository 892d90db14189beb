"""What two functions must agree on, as pairs of nodes: results, asserts, traces and covers."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from xopt.errors import XoptError
from xopt.interp.outcome import cover_name
from xopt.ir import builder as b
from xopt.ir.entities import Function, condition_of
from xopt.ir.node import Node
from xopt.ir.types import ArrayType
from xopt.proof.obligation import TRUE


class Pair(NamedTuple):
    name: str
    sides: tuple[Node, Node]


def pair_outputs(first: Function, second: Function) -> Iterator[Pair]:
    for (name, x), (_, y) in zip(_leaves(first.result), _leaves(second.result), strict=True):
        yield Pair(name, (x, y))
    yield from _events(first, second)


def _leaves(node: Node, name: str = "out") -> Iterator[tuple[str, Node]]:
    """Yield the bits within a value. Tokens carry no data."""
    if node.width and not node.type.depth:
        yield name, node
    elif node.width:
        is_array = isinstance(node.type, ArrayType)
        if is_array and node.type.has_token:
            raise XoptError(f"cannot compare values of {node.type}: XLS cannot index them")
        for i in range(len(node.type.elements)):
            if node.op in ("tuple", "array"):
                yield from _leaves(node.operands[i], f"{name}[{i}]" if is_array else f"{name}.{i}")
            elif is_array:
                yield from _leaves(b.array_index(node, i), f"{name}[{i}]")
            else:
                yield from _leaves(b.tuple_index(node, i), f"{name}.{i}")


def _events(first: Function, second: Function) -> Iterator[Pair]:
    """Yield pairs of nodes that are equal only if the functions fire the same events."""
    kinds: dict[tuple[Any, ...], tuple[list[Node], list[Node]]] = {}
    for side, function in enumerate((first, second)):
        for effect in function.effects:
            text = cover_name(effect.text) if effect.op == "cover" else effect.text
            key = (effect.op, text, *(data.type for data in effect.operands[2:]))
            kinds.setdefault(key, ([], []))[side].append(effect)
    for (op, text, *_), (left, right) in kinds.items():
        # One entry is enough for asserts: it says whether any of them fired.
        entries = 1 if op == "assert" else max(len(left), len(right))
        width = entries * _entry((left or right)[0]).width
        yield Pair(f'{op} "{text}"', (_log(left, width), _log(right, width)))


def _entry(effect: Node) -> Node:
    return b.concat(TRUE, *[leaf for data in effect.operands[2:] for _, leaf in _leaves(data)])


def _log(effects: Sequence[Node], width: int) -> Node:
    """Return a shift register into which each effect that fires pushes its data."""
    log = b.literal(0, width)
    for effect in effects:
        position, firing = condition_of(effect)
        pushed = b.concat(log, _entry(effect))[:width]
        log = b.sel(b.eq(effect.operands[position], firing), [log, pushed])
    return log
