"""Obligations over the integers, for the arithmetic that bit-blasting cannot finish.

Each node has an exact value in [0, 2**width). Sums and products are written only up to a multiple
of 2**width, and reduced where an op needs the exact value, so that most goals become polynomial
identities. An op with no arithmetic meaning is a free variable: a proof here is a proof, but a
model may be spurious.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from xopt.ir.node import Node
from xopt.ir.types import BitsType
from xopt.ir.values import mask
from xopt.proof.obligation import Obligation

DEEPEST = 120
"""The encoding recurses, so it takes obligations of no more terms than this on any path."""


class IntegerProblem(NamedTuple):
    setting: str
    """SMT-LIB declarations, definitions and premises."""
    failure: str
    """The negated goal. If it contradicts the setting, the obligation holds."""
    carries: list[list[str]]
    """For each reduced value, the variables for its quotient and, if that is read, its sign bit.
    Most values never wrap, so that the quotient, or the sum of the two, is a constant."""
    inputs: list[str]


def to_integers(obligation: Obligation) -> IntegerProblem:
    nodes = obligation.nodes()
    free = {node for node, term in zip(nodes, obligation.terms, strict=True) if term.opaque}
    cuts: dict[Node, set[int]] = {}
    for _ in range(2):  # the first run finds where values are sliced; the second splits them there
        encoder = _Encoder(free, cuts)
        facts = [encoder.premise(nodes[x], nodes[y]) for x, y in obligation.premises]
        goal = encoder.equal(*(nodes[i] for i in obligation.goal))
    setting = "\n".join([*encoder.lines, *(f"(assert {fact})" for fact in facts)])
    inputs = [name for key, name in encoder.variables.items() if key[0] not in encoder.reduced]
    return IntegerProblem(setting, f"(assert (not {goal}))", encoder.carries, inputs)


def is_encodable(obligation: Obligation) -> bool:
    depths: list[int] = []
    for term in obligation.terms:
        depths.append(1 + max((depths[i] for i in term.operands), default=0))
    widest = max(term.type.width for term in obligation.terms)
    all_bits = all(isinstance(term.type, BitsType) for term in obligation.terms)
    return all_bits and max(depths) <= DEEPEST and widest <= 4096


def _total(terms: Sequence[str]) -> str:
    return f"(+ 0 {' '.join(terms)})" if len(terms) != 1 else terms[0]


def _scaled(term: str, shift: int) -> str:
    return f"(* {1 << shift} {term})" if shift else term


def _runs(value: int) -> Iterator[tuple[int, int]]:
    """Yield the bounds of each run of ones."""
    edges = value ^ value << 1
    positions = [i for i in range(edges.bit_length()) if edges >> i & 1]
    return zip(positions[::2], positions[1::2], strict=True)


class _Encoder:
    def __init__(self, free: set[Node], cuts: dict[Node, set[int]]) -> None:
        self.free = free
        self.cuts = cuts
        self.lines: list[str] = []
        self.carries: list[list[str]] = []
        self.reduced: set[Node] = set()
        self.names: dict[str, str] = {}
        self.variables: dict[tuple[Node, int, int], str] = {}
        self.memo: dict[tuple[Node, int, int, bool], str] = {}

    def name(self, term: str, sort: str = "Int") -> str:
        if term[0] == "(" and term not in self.names:
            self.names[term] = f"t{len(self.names)}"
            self.lines.append(f"(define-fun {self.names[term]} () {sort} {term})")
        return self.names.get(term, term)

    def premise(self, x: Node, y: Node) -> str:
        return (
            self.truth(x)
            if x.width == 1 and y.value == 1
            else f"(= {self.exact(x)} {self.exact(y)})"
        )

    def equal(self, x: Node, y: Node) -> str:
        if x.width == 1:
            return f"(= {self.truth(x)} {self.truth(y)})"
        return f"(= (mod (- {self.loose(x, x.width)} {self.loose(y, x.width)}) {1 << x.width}) 0)"

    def truth(self, node: Node) -> str:
        op = "" if node in self.free else node.op
        if op in ("and", "or", "xor", "not"):
            parts = [self.truth(it) for it in node.operands]
            return (
                parts[0]
                if len(parts) == 1 and op != "not"
                else self.name(f"({op} {' '.join(parts)})", "Bool")
            )
        if op == "or_reduce":
            return f"(> {self.exact(node.operands[0])} 0)"
        if relation := _RELATIONS.get(op):
            read = self.signed if op[0] == "s" else self.exact
            return self.name(f"({relation} {' '.join(map(read, node.operands))})", "Bool")
        return f"(= {self.exact(node)} 1)"

    def exact(self, node: Node) -> str:
        return self.field(node, 0, node.width)

    def signed(self, node: Node) -> str:
        if not node.width:
            return "0"
        if node.op == "sign_ext" and node not in self.free:
            return self.signed(node.operands[0])
        sign = self.field(node, node.width - 1, node.width)
        return self.name(f"(- {self.exact(node)} {_scaled(sign, node.width)})")

    def field(self, node: Node, low: int, high: int) -> str:
        """Return the exact value of the bits from `low` up to `high`."""
        return self._bits(node, low, high, exact=True)

    def loose(self, node: Node, width: int) -> str:
        """Return a term that equals the node modulo 2**width."""
        return self._bits(node, 0, min(width, node.width), exact=width > node.width)

    def _bits(self, node: Node, low: int, high: int, *, exact: bool) -> str:
        key = (node, low, high, exact)
        if key not in self.memo:
            self.memo[key] = self.name(self._encode(node, low, high, exact)) if low < high else "0"
        return self.memo[key]

    def _encode(self, node: Node, low: int, high: int, exact: bool) -> str:
        op, operands = "" if node in self.free else node.op, node.operands

        def part(x: Node) -> str:
            return self._bits(x, low, high, exact=exact)

        if op == "literal":
            return str(node.constant >> low & mask(high - low))
        if op == "not":
            return f"(- {mask(high - low)} {part(operands[0])})"
        if op == "bit_slice":
            return self._bits(operands[0], low + node.start, high + node.start, exact=exact)
        if op in ("concat", "zero_ext"):
            return self._concat(operands, low, high, exact)
        if op == "sign_ext":
            return self._sign_ext(operands[0], low, high, exact)
        if op == "sel" and operands[0].width == 1:
            return self._choice(self.exact(operands[0]), part(operands[2]), part(operands[1]))
        if op in _RING or op in ("udiv", "umod", "sdiv", "smod"):
            if not exact and not low:
                return self._arithmetic(node, high)
            self._reduce(node)
        if op in ("and", "or", "xor") and len(operands) == 2:
            for x, y in (operands, operands[::-1]):
                if term := self._masked(op, x, y, low, high, part):
                    return term
        if node.width == 1 and (op in _RELATIONS or op in ("and", "or", "xor", "or_reduce")):
            return f"(ite {self.truth(node)} 1 0)"
        return self._variable(node, low, high)

    def _reduce(self, node: Node) -> None:
        """Define the node's bits, as variables, to be what is left of its value modulo 2**width."""
        if node not in self.reduced:
            self.reduced.add(node)
            whole, quotient = self._arithmetic(node, node.width), f"q{len(self.carries)}"
            is_signed = node.width - 1 in self.cuts.get(node, ())
            sign = [self._variable(node, node.width - 1, node.width)] if is_signed else []
            self.carries.append([quotient, *sign])
            parts = f"(+ {self._variable(node, 0, node.width)} {_scaled(quotient, node.width)})"
            self.lines.append(f"(declare-const {quotient} Int) (assert (= {whole} {parts}))")

    def _variable(self, node: Node, low: int, high: int) -> str:
        cuts = self.cuts.setdefault(node, set())
        cuts |= {0, low, high, node.width}
        terms = []
        for start, end in pairwise(sorted(cut for cut in cuts if low <= cut <= high)):
            if (node, start, end) not in self.variables:
                name = self.variables[node, start, end] = f"v{len(self.variables)}"
                bounds = f"(assert (<= 0 {name} {mask(end - start)}))"
                self.lines.append(f"(declare-const {name} Int) {bounds}")
            terms.append(_scaled(self.variables[node, start, end], start - low))
        return _total(terms)

    def _choice(self, bit: str, then: str, otherwise: str) -> str:
        return f"(+ {otherwise} (* {bit} (- {then} {otherwise})))"

    def _concat(self, parts: Sequence[Node], low: int, high: int, exact: bool) -> str:
        terms, start = [], 0
        for part in reversed(parts):
            end = start + part.width
            if start < high and low < end:
                bounds = max(low - start, 0), min(high, end) - start
                term = self._bits(part, *bounds, exact=exact or end < high)
                terms.append(_scaled(term, max(start - low, 0)))
            start = end
        return _total(terms)

    def _sign_ext(self, x: Node, low: int, high: int, exact: bool) -> str:
        if high <= x.width:
            return self._bits(x, low, high, exact=exact)
        if not exact and not low:
            return self.signed(x)
        copies = mask(high - low) ^ mask(max(x.width - low, 0))
        return (
            f"(+ {self.field(x, low, x.width)} (* {copies} {self.field(x, x.width - 1, x.width)}))"
        )

    def _arithmetic(self, node: Node, width: int) -> str:
        """Return a term that equals the node modulo 2**width."""
        if node.op in ("udiv", "umod"):
            x, y = map(self.exact, node.operands)
            by_zero, op = (mask(node.width), "div") if node.op == "udiv" else (0, "mod")
            return f"(ite (= {y} 0) {by_zero} ({op} {x} {y}))"
        if node.op in ("sdiv", "smod"):
            x, y = map(self.signed, node.operands)
            op, largest = node.op[1:], mask(node.width) >> 1
            size = self.name(f"({op} (abs {x}) (abs {y}))")
            negative = f"(xor (< {x} 0) (< {y} 0))" if op == "div" else f"(< {x} 0)"
            extreme = f"(ite (< {x} 0) {largest + 1} {largest})" if op == "div" else "0"
            return f"(ite (= {y} 0) {extreme} (ite {negative} (- {size}) {size}))"
        terms = [
            self.signed(it) if node.op == "smul" and it.width < width else self.loose(it, width)
            for it in node.operands
        ]
        return f"({_RING[node.op]} {' '.join(terms)})"

    def _masked(
        self, op: str, x: Node, y: Node, low: int, high: int, part: Callable[[Node], str]
    ) -> str | None:
        """Encode a gate whose second operand is a literal mask, or copies of one bit."""
        if y.op == "sign_ext" and y.operands[0].width == 1 and y not in self.free:
            ones, same = str(mask(high - low)), part(x)
            on, off = {"and": (same, "0"), "or": (ones, same), "xor": (f"(- {ones} {same})", same)}[
                op
            ]
            return self._choice(self.exact(y.operands[0]), on, off)
        if op == "and" and y.value is not None:
            runs = _runs(y.value >> low & mask(high - low))
            return _total([_scaled(self.field(x, low + i, low + j), i) for i, j in runs])
        return None


_RING = {"add": "+", "sub": "-", "neg": "-", "umul": "*", "smul": "*"}
_RELATIONS = {"eq": "=", "ne": "distinct"} | {
    sign + name: relation
    for sign in "us"
    for name, relation in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items()
}
