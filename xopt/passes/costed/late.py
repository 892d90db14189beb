"""Late signals: work that need not wait for them is done ahead.

    before:  y = (late ? a : b) + 1 > limit
    after:   y = late ? a + 1 > limit : b + 1 > limit

Each pass here offers such forms along the critical path, and the timing engine judges them.
"""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE, WIRING
from xopt.ir.values import mask
from xopt.passes.costed.sums.adders import AdderBuilder, needed_width
from xopt.passes.costed.sums.linear import Reader, assume_bounds
from xopt.passes.search import Option, Search
from xopt.passes.shapes import operands_of, within
from xopt.passes.timed import TimedDesign
from xopt.proof.substitution import substitute
from xopt.rewriting.forms import is_bits, with_arms
from xopt.rewriting.step import Step

_CRITICAL = 0.08
"""The share of the critical paths from which a node is worth a try."""
_FREE = WIRING | {"not", "tuple", "tuple_index", "array", "zero_ext"}
_CHAIN_LENGTHS = (2, 4, 8, 16)
_DEEPEST, _MOST_COPIED, _MOST_ARMS = 6, 40, 16


def _timed(search: Search) -> TimedDesign:
    assert isinstance(search.priced, TimedDesign)
    return search.priced


def speed_up(search: Search) -> None:
    priced = _timed(search)
    critical = dict.fromkeys(it for it in priced.critical(_CRITICAL) if it.op in PURE)
    options: list[Option] = []
    for node in critical:
        options += _speculations(search, node, critical)
        options += _fused_sums(search, node)
        options += _reordered_shifts(search, node)
        options += _regrouped_chains(search, node)
    for option in search.paying(options):
        search.take(option)


class _Cases(NamedTuple):
    """A node is `select` with one of `values` for each arm."""

    select: Node
    values: Sequence[Node]


def _cases(node: Node) -> _Cases | None:
    if node.op in ("sel", "priority_sel") and node.width > 1:
        is_few = len(node.operands) <= _MOST_ARMS + 1
        return _Cases(node, node.operands[1:]) if is_few else None
    if node.width == 1 and is_bits(node) and node.op != "not":
        values = [b.literal(0, 1), b.literal(1, 1)]
        return _Cases(b.sel(node, values), values)
    return None


def _speculations(search: Search, pivot: Node, critical: Container[Node]) -> Iterator[Option]:
    """Compute what follows a node for each value that it may take, and select last."""
    priced = _timed(search)
    if not (cases := _cases(pivot)):
        return
    decided = priced.ready(cases.select.operands[0])
    if max(map(priced.ready, cases.values)) >= decided:
        return
    depth, floor = {pivot: 0}, priced.position[pivot]
    for node in priced.nodes[floor + 1 :]:
        steps = [depth[it] for it in node.operands if it in depth]
        if not steps or node.op not in PURE or node.type.has_token:
            continue
        depth[node] = max(steps) + (node.op not in _FREE)
        if node in critical and node.op not in _FREE and depth[node] <= _DEEPEST:
            cone = postorder([node], [pivot], lambda it: [x for x in it.operands if x in depth])
            others = operands_of(cone).difference(depth)
            if len(cone) <= _MOST_COPIED and max(map(priced.ready, others), default=0) < decided:
                yield [_speculated(node, pivot, cases, cone, others)]


def _speculated(root: Node, pivot: Node, cases: _Cases, cone: list[Node], rest: set[Node]) -> Step:
    copies = [substitute([root], {pivot: it}, {it, *rest}) for it in cases.values]
    new = with_arms(cases.select, [it[root] for it in copies])
    # What the copies compute does not matter, only that one of them gets the same operands.
    heavy = [it for it in cone if it.op not in _FREE]
    opaque = {*heavy, *(each[it] for each in copies for it in heavy)}
    return Step("speculate", root, new, [*cone, *[pivot] * (cases.select is pivot)], opaque=opaque)


def _fused_sums(search: Search, root: Node) -> Iterator[Option]:
    """A sum or comparison of a sum need not wait for it, if it adds up that sum's terms itself."""
    priced, known = _timed(search), search.known
    if root.op not in ("add", "sub", "neg", "ult", "slt"):
        return
    builder, is_test = AdderBuilder(priced.ready, search.target), root.op in ("ult", "slt")
    seen = []
    for depth in (2, 4, 7):
        known.reset()
        reader = Reader(known, within(root, depth).__contains__)
        if is_test:
            x, y = (reader.exact(it, root.op == "slt") for it in root.operands)
            form = x.plus(y, -1)
            low, high = form.bounds()
            width = needed_width(min(low, -1), high)[0]
        else:
            form, width = reader.loose(root).modulo(root.width), root.width
        inner = [it for it in reader.entered if it is not root]
        has_sums = any(it.op not in _FREE for it in inner)
        if has_sums and (is_test or any(map(priced.is_shared, inner))) and form not in seen:
            seen.append(form)
            assume_bounds(known, form)
            total = builder.word(form, width)
            yield [known.step("fuse_sum", root, total[-1] if is_test else total)]


def _reordered_shifts(search: Search, root: Node) -> Iterator[Option]:
    """A shifter's stages may come in any order, so the bit that is ready last goes last."""
    if root.op not in ("shll", "shrl", "shra") or root.operands[0].op == "literal":
        return
    x, by = root.operands
    used = min(by.width, (x.width - 1).bit_length())
    fields = [1 << i for i in range(used)] + [mask(by.width) ^ mask(used)] * (used < by.width)
    times = _timed(search).bit_times(by)
    order = sorted(fields, key=lambda it: max(t for i, t in enumerate(times) if it >> i & 1))
    if order != fields:
        for field in order:
            moved = Node(root.op, [x, b.literal(field & -field, by.width)])
            x = b.sel(b.or_reduce(by & field), [x, moved])
        yield [Step("stages", root, x)]


class _Link(NamedTuple):
    """What one node of a chain does to the value that runs along it."""

    operand: Node
    takes_over: Node | None = None
    """In a chain of selects, when `operand` replaces that value."""


def _regrouped_chains(search: Search, root: Node) -> Iterator[Option]:
    """`(late ^ a) ^ b` is `late ^ (a ^ b)`. Done along a scan, this makes a prefix network."""
    if root.op not in ("and", "or", "xor", "add", "sel") or not is_bits(root):
        return
    priced, op, late = _timed(search), root.op, root
    chain: list[Node] = []
    links: list[_Link] = []

    def joined(links: Sequence[_Link]) -> _Link:
        if len(links) == 1:
            return links[0]
        first, second = joined(links[: len(links) // 2]), joined(links[len(links) // 2 :])
        when = first.takes_over and second.takes_over and first.takes_over | second.takes_over
        return _Link(_applied(op, first.operand, second), when)

    while (
        late.op == op
        and len(late.operands) == 2 + (op == "sel")
        and len(chain) < _CHAIN_LENGTHS[-1]
    ):
        if op == "sel" and late.operands[0].width != 1:
            break
        chain.append(node := late)
        early, late = sorted(node.operands[-2:], key=priced.ready)
        selector = node.operands[0] if early is node.operands[-1] else ~node.operands[0]
        links.insert(0, _Link(early, selector if op == "sel" else None))
        if len(chain) in _CHAIN_LENGTHS:
            yield [Step("regroup", root, _applied(op, late, joined(links)), [*chain])]


def _applied(op: str, value: Node, link: _Link) -> Node:
    if link.takes_over:
        return b.sel(link.takes_over, [value, link.operand])
    return Node(op, [value, link.operand])
