"""Which ops the tokens of a proc put before which. Unlike `order.waits`, this ignores data."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from xopt.ir.entities import Proc
from xopt.ir.node import Node
from xopt.ir.order import IO
from xopt.ir.types import TOKEN, Type


class Carried(NamedTuple):
    """A token in a state element, which an earlier activation left there."""

    element: str
    position: int
    """Among the tokens of that element."""


Token = Mapping[Node | Carried, int]
"""The sends, receives and carried tokens that a token follows, each by at least so many cycles."""


def trace_tokens(proc: Proc) -> dict[Node, list[Token]]:
    """Return the tokens within each node's value, in order. The proc's calls must be inlined."""
    tokens: dict[Node, list[Token]] = {}
    for node in proc.nodes:
        count = _count(node.type)
        given = [token for it in node.operands for token in tokens[it]] if count else []
        if node.op in ("tuple", "identity"):
            tokens[node] = given
        elif node.op == "tuple_index":
            start = sum(map(_count, node.operands[0].type.elements[: node.index])) if count else 0
            tokens[node] = given[start : start + count]
        elif node.op == "state_read":
            tokens[node] = [{Carried(node.name, i): 0} for i in range(count)]
        else:
            joined = _after_all(given, node.delay if node.op == "min_delay" else 0)
            tokens[node] = [{**joined, node: 0} if node.op in IO else joined] * count
    return tokens


def earlier_activations(
    proc: Proc, tokens: Mapping[Node, list[Token]]
) -> dict[Carried, dict[Node, int]]:
    """Return the sends and receives that each carried token follows, as `trace_tokens` does."""
    written: dict[Carried, list[Token]] = {
        Carried(element.name, i): []
        for element in proc.state
        for i in range(_count(element.initial.type))
    }
    for write in (node for node in proc.nodes if node.op == "next_value"):
        for i, token in enumerate(tokens[write.operands[0]]):
            written[Carried(write.name, i)].append(token)
    found: dict[Carried, dict[Node, int]] = {}
    for start in written:
        found[start], seen, pending = {}, {start}, [(start, 0)]
        for carried, delay in pending:
            for source, cycles in _after_all(written[carried], delay).items():
                if isinstance(source, Node):
                    found[start].setdefault(source, cycles)
                elif source not in seen:
                    seen.add(source)
                    pending.append((source, cycles))
    return found


def _count(type_: Type) -> int:
    if type_ is TOKEN or not type_.has_token:
        return int(type_.has_token)
    return sum(map(_count, type_.elements))


def _after_all(tokens: Iterable[Token], delay: int) -> Token:
    joined: dict[Node | Carried, int] = {}
    for token in tokens:
        for source, cycles in token.items():
            joined[source] = max(joined.get(source, 0), cycles + delay)
    return joined
