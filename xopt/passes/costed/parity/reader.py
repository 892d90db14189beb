"""Reads each bit of a region as a parity."""

from collections.abc import Collection, Sequence
from functools import reduce
from operator import xor

from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import WIRING
from xopt.passes.shapes import is_two_way
from xopt.rewriting.forms import is_bits, wiring_under
from xopt.rewriting.prover import Claim
from xopt.rewriting.step import Step

_WIDEST = 256
_MOST_INPUTS = 160
"""Of one output bit."""
XORS = ("xor", "xor_reduce")


class Reader:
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
            self.depth[node] = below + (node.op in XORS)

    def _parities(self, node: Node) -> list[int] | None:
        op, operands = node.op, node.operands
        if op in ("and", "or") and len(operands) == 2 and (k := operands[1].value) is not None:
            passes = k if op == "and" else ~k
            return [
                bit if passes >> i & 1 else op == "or" for i, bit in enumerate(self.of(operands[0]))
            ]
        if is_two_way(node):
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
                return words[0][node.start :][: node.width]
            case "reverse":
                return words[0][::-1]
        return words[0] + words[0][-1:] * (node.width - len(words[0]))

    def cone(self, nodes: Sequence[Node]) -> list[Node]:
        roots = set(nodes)

        def is_inside(node: Node) -> bool:
            return node in self.linear and (node in roots or node not in self._stops)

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
