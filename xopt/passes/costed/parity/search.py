"""Finds the regions, and offers several builds of each."""

from collections.abc import Iterator, Sequence
from functools import reduce

from xopt.analysis.priced import PricedDesign
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import WIRING
from xopt.passes.costed.parity.networks import XorNetwork, members
from xopt.passes.costed.parity.reader import XORS, Reader
from xopt.passes.search import Option, Search
from xopt.passes.shapes import operands_of

_MOST_PAIRS = 100_000
_MOST_BITS = 8192
"""Of all inputs together, which is the length of each mask."""
_LINEAR = WIRING | {"not", "sel", *XORS}


def rebuild_parities(search: Search) -> None:
    """Regions of XORs are rebuilt to share their common terms."""
    for nodes in _components(search.priced):
        if sum(node.op in XORS for node in nodes) > 1:
            inputs = operands_of(nodes).difference(nodes)
            if sum(it.width for it in inputs if it.op != "literal") <= _MOST_BITS:
                _rebuild(search, nodes)


def _components(priced: PricedDesign) -> list[list[Node]]:
    """Group the connected nodes that may be linear, each group with its operands first."""

    def may_be_linear(node: Node) -> bool:
        masks = node.op in ("and", "or") and node.operands[-1].op == "literal"
        return masks or node.op in _LINEAR

    def neighbours(node: Node) -> list[Node]:
        return [it for it in (*node.operands, *priced.users[node]) if may_be_linear(it)]

    seen: set[Node] = set()
    groups = []
    for node in priced.nodes:
        if node.op in XORS and node not in seen:
            group = postorder([node], (), neighbours)
            seen.update(group)
            groups.append(sorted(group, key=priced.position.__getitem__))
    return groups


def _rebuild(search: Search, nodes: Sequence[Node]) -> None:
    whole = Reader(nodes, ())
    exits = [
        node
        for node in whole.linear
        if search.is_exit(node, whole.linear)
        and any((bit >> 1).bit_count() > 1 for bit in whole.bits[node])
    ]
    # A plain XOR of words is as good as it gets.
    regions = [it for it in _regions(exits, whole) if max(map(whole.depth.__getitem__, it)) > 1]
    for region in regions:
        # Where one exit feeds another, building on it is smaller, and starting afresh is faster.
        staged = [Reader(whole.cone(region), region)] if len(region) > 1 else []
        search.take_best(
            it for reader in (whole, *staged) for it in _options(search, region, reader)
        )


def _regions(exits: Sequence[Node], reader: Reader) -> list[list[Node]]:
    """Group the exits that share XORs."""
    region_of: dict[Node, list[Node]] = {}
    owner: dict[Node, Node] = {}
    for node in exits:
        region = region_of[node] = [node]
        for gate in (it for it in reader.cone([node]) if reader.depth[it]):
            other = region_of[owner.setdefault(gate, node)]
            if other is not region:
                other += region
                region_of.update(dict.fromkeys(region, other))
                region = other
    return list({id(region): region for region in region_of.values()}.values())


def _options(search: Search, region: list[Node], reader: Reader) -> Iterator[Option]:
    if any(node not in reader.linear for node in region):
        return
    parities = list(dict.fromkeys(bit & ~1 for node in region for bit in reader.bits[node]))
    if sum(parity.bit_count() ** 2 for parity in parities) > _MOST_PAIRS:
        return
    priced = search.priced
    area, delay = priced.model.cost(b.param("x", 1) ^ b.param("y", 1))
    used = {i: reader.inputs[i] for i in members(reduce(int.__or__, parities))}
    times = {i: priced.arrival(node) / delay for i, (node, _) in used.items()}
    plans = [XorNetwork(times, parities).by_pairs(slack) for slack in (0, 1, 99)]
    plans += filter(None, (XorNetwork(times, parities).by_distance(levels) for levels in (4, 99)))
    urgency = priced.weight * min(sum(map(priced.criticality, region)), 1) / priced.delay
    plans.sort(key=lambda it: len(it.gates) * area / priced.area + it.ready * delay * urgency)
    distinct = {(len(it.gates), it.ready): it for it in plans}
    for plan in [*distinct.values()] if priced.counts_gates else plans[:1]:
        built = plan.build({i: node[bit] for i, (node, bit) in used.items()})
        steps = []
        for node in region:
            bits = [~built[bit ^ 1] if bit & 1 else built[bit] for bit in reader.bits[node]]
            steps += reader.steps(node, b.concat(*bits[::-1]))
        yield steps
