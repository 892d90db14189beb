"""Obligations: equations between nodes, cut loose from their design."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import Any, NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE
from xopt.ir.types import Type
from xopt.proof import encoding

Equation = tuple[Node, Node]
TRUE = b.literal(1, 1)
NONLINEAR = frozenset({"umul", "smul", "umulp", "smulp", "udiv", "sdiv", "umod", "smod"})


class Term(NamedTuple):
    op: str
    """`param` for a variable."""
    operands: tuple[int, ...]
    attrs: tuple[Any, ...]
    type: Type
    opaque: bool
    """Whether the solver knows only that the op is a function of its operands."""


class Obligation(NamedTuple):
    """If the premises hold, so does the goal; each is a pair of equal terms.

    It holds all that the solver will see and nothing else, so it is also the key of the cache.
    """

    terms: tuple[Term, ...]
    goal: tuple[int, int]
    premises: tuple[tuple[int, int], ...]

    def nodes(self) -> list[Node]:
        """Return the terms as a design of their own. The variable at index `i` is named `ni`."""
        nodes: list[Node] = []
        for op, operands, attrs, type_, _ in self.terms:
            attrs = (f"n{len(nodes)}",) if op == "param" else attrs
            nodes.append(Node(op, [nodes[i] for i in operands], attrs, type_))
        return nodes

    def widest_nonlinear(self) -> int:
        return max(
            (t.type.width for t in self.terms if t.op in NONLINEAR and not t.opaque), default=0
        )

    def with_opaque_arithmetic(self) -> Obligation:
        terms = (t._replace(opaque=True) if t.op in NONLINEAR else t for t in self.terms)
        return self._replace(terms=tuple(terms))

    def smtlib(self) -> str:
        """Return SMT-LIB assertions that are unsatisfiable if the obligation holds."""
        declarations, bindings = [], []
        functions: dict[tuple[Any, ...], str] = {}

        def uninterpreted(node: Node, operands: Sequence[str], result: Type) -> str:
            key = (node.op, node.attrs, result, *(it.type for it in node.operands))
            if key not in functions:
                functions[key] = f"f{len(functions)}"
                domain = " ".join(encoding.sort(it.type) for it in node.operands)
                signature = f"({domain}) {encoding.sort(result)}"
                declarations.append(f"(declare-fun {functions[key]} {signature})")
            return f"({functions[key]} {' '.join(operands)})"

        for i, (term, node) in enumerate(zip(self.terms, self.nodes(), strict=True)):
            operands = [f"n{j}" for j in term.operands]
            if not encoding.size(term.type):
                text = encoding.EMPTY
            elif term.op == "param":
                declarations.append(f"(declare-const n{i} {encoding.sort(term.type)})")
                continue
            elif term.opaque and operands:
                text = uninterpreted(node, operands, node.type)
            else:
                if term.op.endswith("mulp"):  # only the sum of its halves is promised
                    operands.append(uninterpreted(node, operands, node.type.elements[0]))
                text = encoding.encode(node, operands)
            bindings.append(f"(let ((n{i} {text}))")
        facts = " ".join(f"(= n{x} n{y})" for x, y in self.premises)
        body = f"(and true {facts} (distinct n{self.goal[0]} n{self.goal[1]}))"
        return "\n".join([*declarations, "(assert", *bindings, body + ")" * (len(bindings) + 1)])


def cut(
    goal: Equation,
    premises: Sequence[Equation],
    is_open: Callable[[Node], bool],
    opaque: Container[Node] = (),
) -> tuple[Obligation, dict[int, Node]]:
    """Return the obligation, and the node behind each variable. A node that is not open is one."""
    variables: dict[int, Node] = {}
    index: dict[Node, int] = {}
    known: dict[Term, int] = {}
    terms: list[Term] = []

    def children(node: Node) -> Sequence[Node]:
        return node.operands if node.op in PURE and is_open(node) else ()

    for node in postorder([*goal, *(n for pair in premises for n in pair)], children=children):
        if node.op in PURE and is_open(node):
            operands = tuple([index[operand] for operand in node.operands])
            term = Term(node.op, operands, node.attrs, node.type, node in opaque)
            index[node] = known.setdefault(term, len(terms))
        else:
            term = Term("param", (), (), node.type, False)
            index[node] = len(terms)
            variables[len(terms)] = node
        if index[node] == len(terms):
            terms.append(term)
    pairs = [(index[x], index[y]) for x, y in (goal, *premises)]
    return Obligation(tuple(terms), pairs[0], tuple(pairs[1:])), variables
