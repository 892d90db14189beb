"""Regions that are linear over GF(2), such as CRCs and scramblers, rebuilt as shared XOR trees.

A bit of a region is a parity: a set of input bits, as a mask, in which bit 0 stands for the
constant 1.
"""

import heapq
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from itertools import combinations
from operator import xor

from xopt.analysis.ledger import Ledger
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import WIRING
from xopt.passes.forms import is_bits, wiring_under
from xopt.passes.search import Option, Search
from xopt.proof.kernel import Step
from xopt.proof.prover import Claim

_WIDEST = 256
_MOST_INPUTS = 48
"""Of one output bit: Z3 cannot compare longer parities."""
_MOST_PAIRS = 100_000
_MOST_BITS = 8192
"""Of all inputs together, which is the length of each mask."""
_XORS = ("xor", "xor_reduce")
_LINEAR = WIRING | {"not", "sel", *_XORS}


def _members(parity: int) -> Iterator[int]:
    while parity:
        yield (parity & -parity).bit_length() - 1
        parity &= parity - 1


def rebuild_parities(search: Search) -> None:
    for nodes in _components(search.ledger):
        if sum(node.op in _XORS for node in nodes) > 1:
            inputs = {it for node in nodes for it in node.operands}.difference(nodes)
            if sum(it.width for it in inputs if it.op != "literal") <= _MOST_BITS:
                _rebuild(search, nodes)


def _components(ledger: Ledger) -> list[list[Node]]:
    """Group the connected nodes that may be linear, each group with its operands first."""

    def may_be_linear(node: Node) -> bool:
        masks = node.op in ("and", "or") and node.operands[-1].op == "literal"
        return masks or node.op in _LINEAR

    def neighbours(node: Node) -> list[Node]:
        return [it for it in (*node.operands, *ledger.users[node]) if may_be_linear(it)]

    seen: set[Node] = set()
    groups = []
    for node in ledger.nodes:
        if node.op in _XORS and node not in seen:
            group = postorder([node], (), neighbours)
            seen.update(group)
            groups.append(sorted(group, key=ledger.position.__getitem__))
    return groups


def _rebuild(search: Search, nodes: Sequence[Node]) -> None:
    ledger = search.ledger
    whole, roots = _Reader(nodes, ()), set(ledger.roots)
    exits = [
        node
        for node in whole.linear
        if (node in roots or any(user not in whole.linear for user in ledger.users[node]))
        and any((bit >> 1).bit_count() > 1 for bit in whole.bits[node])
    ]
    # A plain XOR of words is as good as it gets.
    regions = [it for it in _regions(exits, whole) if max(map(whole.depth.__getitem__, it)) > 1]
    for region in regions:
        # Where one exit feeds another, building on it is smaller, and starting afresh is faster.
        staged = [_Reader(whole.cone(region), region)] if len(region) > 1 else []
        search.take_best(
            it for reader in (whole, *staged) for it in _options(search, region, reader)
        )


class _Reader:
    """Each of `stops` is an input to the nodes after it."""

    def __init__(self, nodes: Sequence[Node], stops: Collection[Node]) -> None:
        self.inputs: list[tuple[Node, int]] = [(b.literal(1, 1), 0)]
        self.bits: dict[Node, list[int]] = {}
        self.linear: dict[Node, None] = {}
        self.depth: dict[Node, int] = {}
        self._stops = set(stops)
        self._as_input: dict[Node, list[int]] = {}
        for node in nodes:
            self._read(node)

    def of(self, node: Node) -> list[int]:
        if node in self.linear and node not in self._stops:
            return self.bits[node]
        if node not in self._as_input:
            if node.value is not None:
                return [node.value >> i & 1 for i in range(node.width)]
            self._as_input[node] = [1 << len(self.inputs) + i for i in range(node.width)]
            self.inputs += [(node, i) for i in range(node.width)]
        return self._as_input[node]

    def _read(self, node: Node) -> None:
        if not (
            node.operands
            and all(is_bits(it) and it.width <= _WIDEST for it in (node, *node.operands))
        ):
            return
        bits = self._parities(node)
        if bits is not None and all(bit.bit_count() <= _MOST_INPUTS for bit in bits):
            self.bits[node], self.linear[node] = bits, None
            below = max(self.depth.get(it, 0) for it in node.operands)
            self.depth[node] = below + (node.op in _XORS)

    def _parities(self, node: Node) -> list[int] | None:
        op, operands = node.op, node.operands
        if op in ("and", "or") and len(operands) == 2 and (k := operands[1].value) is not None:
            passes = k if op == "and" else ~k
            return [
                bit if passes >> i & 1 else op == "or" for i, bit in enumerate(self.of(operands[0]))
            ]
        if op == "sel" and operands[0].width == 1:
            # It is linear where its arms differ by a constant.
            if not all(
                it in self.linear or it in self._as_input or it.op == "literal"
                for it in operands[1:]
            ):
                return None
            pairs = list(zip(*map(self.of, operands[1:]), strict=True))
            if any(x ^ y > 1 for x, y in pairs):
                return None
            return [x ^ self.of(operands[0])[0] * (x ^ y) for x, y in pairs]
        if op not in WIRING and op not in ("xor", "not", "xor_reduce"):
            return None
        words = [self.of(operand) for operand in operands]
        match op:
            case "xor":
                return [reduce(xor, column) for column in zip(*words, strict=True)]
            case "not":
                return [bit ^ 1 for bit in words[0]]
            case "xor_reduce":
                return [reduce(xor, words[0], 0)]
            case "concat":
                return [bit for word in reversed(words) for bit in word]
            case "bit_slice":
                return words[0][node.attrs[0] :][: node.width]
            case "reverse":
                return words[0][::-1]
        return words[0] + words[0][-1:] * (node.width - len(words[0]))

    def cone(self, nodes: Sequence[Node]) -> list[Node]:
        def is_inside(node: Node) -> bool:
            return node in self.linear and (node in nodes or node not in self._stops)

        return [
            it
            for it in postorder(nodes, (), lambda n: n.operands if is_inside(n) else ())
            if is_inside(it)
        ]

    def steps(self, node: Node, new: Node) -> list[Step]:
        """Each select is first proved to be an XOR, so that Z3 compares the rest by rewriting."""
        cone = self.cone([node])
        lemmas = [self._as_xor(it) for it in cone if it.op == "sel"]
        opened = [it for it in cone if it.op != "sel"]
        if node.op != "sel":
            return [Step("parity", node, new, opened, lemmas=lemmas)]
        *lemmas, (_, form, near, _) = lemmas
        return [Step("parity", node, form, near), Step("parity", form, new, opened, lemmas=lemmas)]

    def _as_xor(self, select: Node) -> Claim:
        selector, x, y = select.operands
        pairs = zip(self.of(x), self.of(y), strict=True)
        flips = b.concat(*[selector if p != q else b.literal(0, 1) for p, q in pairs][::-1])
        unshared = set(self.cone([x])) ^ set(self.cone([y]))
        return Claim(select, x ^ flips, [select, *unshared, *wiring_under([x, y])])


def _regions(exits: Sequence[Node], reader: _Reader) -> list[list[Node]]:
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


def _options(search: Search, region: list[Node], reader: _Reader) -> Iterator[Option]:
    if any(node not in reader.linear for node in region):
        return
    parities = list(dict.fromkeys(bit & ~1 for node in region for bit in reader.bits[node]))
    if sum(parity.bit_count() ** 2 for parity in parities) > _MOST_PAIRS:
        return
    level = search.ledger.model.cost(b.param("x", 1) ^ b.param("y", 1))[1]
    used = {i: reader.inputs[i] for i in _members(reduce(int.__or__, parities))}
    leaves = {
        i: (search.ledger.arrival(node) / level, node[bit]) for i, (node, bit) in used.items()
    }
    for slack in (0, 1, 99):
        built = _Network(leaves, parities).build(slack)
        steps = []
        for node in region:
            bits = [~built[bit ^ 1] if bit & 1 else built[bit] for bit in reader.bits[node]]
            steps += reader.steps(node, b.concat(*bits[::-1]))
        yield steps


class _Network:
    """Paar's heuristic: again and again, XOR the pair that the most outputs still need."""

    def __init__(self, leaves: dict[int, tuple[float, Node]], parities: list[int]) -> None:
        self.signals = dict(leaves)
        self.sets = {parity: set(_members(parity)) for parity in parities}

    def build(self, slack: float) -> dict[int, Node]:
        """No output may get more than `slack` levels later than the latest has to be."""
        base = max(time for time, _ in self.signals.values())
        weight = {i: 2.0 ** max(round(time - base), -30) for i, (time, _) in self.signals.items()}
        # A tree of depth d has room for leaves whose weights sum to 2**d.
        loads = {parity: sum(weight[i] for i in it) for parity, it in self.sets.items()}
        room = 2.0**slack
        while room < max(loads.values()) * 2.0**slack:
            room *= 2
        counts = Counter(pair for it in self.sets.values() for pair in combinations(sorted(it), 2))
        heap = [
            (-count, weight[x] + weight[y], x, y) for (x, y), count in counts.items() if count > 1
        ]
        heapq.heapify(heap)
        while heap:
            claimed, tie, x, y = heapq.heappop(heap)
            extra = abs(weight[x] - weight[y])
            takers = [
                p for p, it in self.sets.items() if x in it and y in it and loads[p] + extra <= room
            ]
            if len(takers) < -claimed:
                if len(takers) > 1:
                    heapq.heappush(heap, (-len(takers), tie, x, y))
                continue
            z = self._join(x, y)
            weight[z] = 2 * max(weight[x], weight[y])
            partners: Counter[int] = Counter()
            for parity in takers:
                self.sets[parity] -= {x, y}
                partners.update(sorted(self.sets[parity]))
                self.sets[parity].add(z)
                loads[parity] += extra
            for other, count in partners.items():
                if count > 1:
                    heapq.heappush(heap, (-count, weight[other] + weight[z], other, z))
        return {parity: self._tree(it) for parity, it in self.sets.items()}

    def _join(self, x: int, y: int) -> int:
        (x_time, x_node), (y_time, y_node) = self.signals[x], self.signals[y]
        z = next(reversed(self.signals)) + 1
        self.signals[z] = max(x_time, y_time) + 1, x_node ^ y_node
        return z

    def _tree(self, members: set[int]) -> Node:
        heap = sorted((self.signals[i][0], i) for i in members)
        while len(heap) > 1:
            z = self._join(heapq.heappop(heap)[1], heapq.heappop(heap)[1])
            heapq.heappush(heap, (self.signals[z][0], z))
        return self.signals[heap[0][1]][1] if heap else b.literal(0, 1)
