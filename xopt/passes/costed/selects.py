"""Networks of muxes are merged into one AND-OR, or split into fields that have fewer arms.

before:  y = p ? a : (q ? b : c)                  z = p ? {a, b} : {a, c}
after:   y = p & a | ~p & q & b | ~p & ~q & c     z = {a, p ? b : c}
"""

from collections.abc import Iterator, Sequence

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import SELECTS
from xopt.passes.query import Query
from xopt.passes.search import Option, Search
from xopt.proof.obligation import TRUE
from xopt.proof.observability import arm_taken
from xopt.rewriting.forms import is_bits, parts_of, pick, split_at, trailing_zeros
from xopt.rewriting.step import Step

Leg = tuple[Node, Node]
"""A condition, and the value that is ORed in while it holds."""
_MOST_ARMS = 48


def merge_selects(search: Search) -> None:
    """A chain of `if`s becomes one AND-OR mux. The outermost is tried first, to take them all."""
    for node in search.outputs_first():
        if node.op in SELECTS and not node.type.has_token:
            search.take_best(_merges(search, node))


def _merges(search: Search, root: Node) -> Iterator[Option]:
    for legs, selects in flattenings(search, root):
        if len(selects) > 1 or (len(legs) > 2 and root.op != "one_hot_sel"):
            yield [search.known.step("merge_selects", root, any_of(legs))]
            conditions, values = zip(*legs, strict=True)
            if len(set(values)) == 2 and all(it.op != "one_hot_sel" for it in selects):
                yield [search.known.step("merge_selects", root, pick(conditions, values))]


def flattenings(search: Search, root: Node) -> Iterator[tuple[list[Leg], list[Node]]]:
    """Yield legs whose OR is the select, from ever more of the selects under it, and those."""
    known = search.known
    for depth in (1, 2, _MOST_ARMS):
        known.reset()
        legs: list[Leg] = []
        selects: list[Node] = []
        cut_short, pending = False, [(TRUE, root, 1)]
        while pending:
            when, node, level = pending.pop()
            private = node is root or search.is_private(node)
            room = len(legs) + len(pending) + len(node.operands) <= _MOST_ARMS
            mergeable = node.op in SELECTS and private and room
            if not mergeable or level > depth:
                cut_short |= mergeable
                legs.append((when, node))
                continue
            arms = known.unfold(node)[1:]
            selects.append(node)
            takes = _exclusive_bits(search, node) or [
                arm_taken(node, i).predicate() for i in range(len(arms))
            ]
            inner = [(when & take, arm, level + 1) for take, arm in zip(takes, arms, strict=True)]
            pending += reversed(inner)
        yield legs, selects
        if not cut_short:
            break


def any_of(legs: Sequence[Leg]) -> Node:
    conditions, values = zip(*legs, strict=True)
    return b.one_hot_sel(b.concat(*conditions[::-1]), values)


def _exclusive_bits(search: Search, select: Node) -> list[Node] | None:
    """A `priority_sel` of a `match` on constants needs no priority logic."""
    if select.op != "priority_sel":
        return None
    selector = select.operands[0]
    if not search.known.never_multi_hot(selector, [4 * selector.width + 4]):
        return None
    return [*(selector[i] for i in range(selector.width)), ~b.or_reduce(selector)]


def decode_priorities(search: Search) -> None:
    """A `priority_sel` whose conditions exclude each other loses its priority logic."""
    for node in search.priced.walk():
        search.known.reset()
        if not node.type.has_token and (takes := _exclusive_bits(search, node)):
            new = any_of([*zip(takes, node.operands[1:], strict=True)])
            search.take([search.known.step("decode_priority", node, new)])


def split_selects(search: Search) -> None:
    """A mux is split by field, where some fields are the same in several arms."""
    for node in search.priced.walk():
        if node.op in SELECTS and is_bits(node):
            cuts = {cut for arm in node.operands[1:] for cut in _seams(search.known, arm)}
            cuts -= {0, node.width}
            if 0 < len(cuts) <= 16:
                search.take_best([[Step("split_select", node, split_at(node, cuts))]])


def _seams(known: Query, node: Node) -> Iterator[int]:
    if node.op == "sign_ext":
        node = node.operands[0]
        yield node.width
    if node.op in ("add", "sub") and (low := known.hint(node.operands[1]).maybe):
        yield trailing_zeros(low)
    if node.op == "concat":
        yield from (at for at, _ in parts_of(node))
