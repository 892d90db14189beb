"""Slow ops as a few quicker ones, so that a stage can end inside them.

On an ASIC, sums and comparisons are not split here: the mapper builds them of gates.
"""

from collections.abc import Callable, Iterator

from xopt.codegen.scheduling.problem import Problem
from xopt.ir import builder as b
from xopt.ir.netlist import choose
from xopt.ir.node import Node
from xopt.ir.types import BitsType
from xopt.mapping.comparisons import ORDERS
from xopt.mapping.division import is_divisible, long_division
from xopt.mapping.forms import Change, Form
from xopt.rewriting.prover import Claim

NARROWEST = 4
_SHORTEST_CHAIN = 16
_ROUNDS = 8


class Refinements:
    """A form, and then the same with its slowest ops split, again and again."""

    def __init__(self, first: Problem, pose: Callable[[Form], Problem], *, may_split: bool) -> None:
        self._problems, self._pose, self._is_complete = [first], pose, not may_split

    def __iter__(self) -> Iterator[Problem]:
        for position in range(_ROUNDS + 1):
            if position == len(self._problems):
                last = self._problems[-1]
                if self._is_complete or not (changes := _slowest_splits(last)):
                    self._is_complete = True
                    return
                self._problems.append(self._pose(last.form.changed(changes)))
            yield self._problems[position]

    def withdraw(self, problem: Problem, proved: Form) -> bool:
        """If the form is one of these, end them with what was proved of it."""
        if problem not in self._problems:
            return False
        self._problems[self._problems.index(problem) :] = [self._pose(proved)]
        self._is_complete = True
        return True


def _slowest_splits(problem: Problem) -> list[Change]:
    quick, slowest, changes = 2 * problem.library.delays["mux"], 0, []
    for node in sorted(problem.nodes, key=lambda it: -problem.delay[it]):
        if problem.delay[node] <= max(quick, slowest * 2 / 3):
            break
        if change := _split(node, problem.library.target):
            slowest = slowest or problem.delay[node]
            changes.append(change)
    return changes


def _split(node: Node, target: str) -> Change | None:
    if is_divisible(node):
        return long_division(node)
    if target == "asic" and node.op in ("add", "sub", "umul", "smul", *ORDERS):
        return None
    if node.op in ("add", "sub"):
        new = halved_adder(node) if node.width >= _SHORTEST_CHAIN else None
    else:
        new = halved_product(node) if node.op in ("umul", "smul") else split_op(node)
    if new is None:
        return None
    claim = Claim(node, new, [node])
    return Change({node: new}, lambda prover: bool(prover.teach("split", claim)))


def _halves(x: Node) -> tuple[Node, Node]:
    return x[x.width // 2 :], x[: x.width // 2]


def _reduction(node: Node, x: Node) -> Node:
    size = 1 << (x.width - 1).bit_length() // 2
    parts = [Node(node.op, [x[low : low + size]]) for low in range(0, x.width, size)]
    return Node(node.op, [b.concat(*parts)])


def _equality(node: Node, x: Node, y: Node) -> Node:
    differs = b.or_reduce(x ^ y)
    return differs if node.op == "ne" else ~differs


def _order(node: Node, x: Node, y: Node) -> Node:
    highs, lows = zip(_halves(x), _halves(y), strict=True)
    return choose(b.eq(*highs), Node(f"u{node.op[1:]}", lows), Node(node.op, highs))


def _shift(node: Node, x: Node, by: Node) -> Node | None:
    used = min(by.width, (x.width - 1).bit_length())
    low = next(
        (
            i
            for i in range(used)
            if by.op != "concat" or by.operands[-1].value != 0 or i >= by.operands[-1].width
        ),
        used,
    )
    if used - low < 2:
        return None
    middle = (low + used) // 2
    first = Node(node.op, (x, by[:middle]))
    return Node(node.op, (first, b.concat(by[middle:], b.literal(0, middle))))


def _one_hot_select(node: Node, selector: Node, *arms: Node) -> Node:
    middle, (high, low) = len(arms) // 2, _halves(selector)
    return b.one_hot_sel(low, arms[:middle]) | b.one_hot_sel(high, arms[middle:])


def halved_product(node: Node) -> Node | None:
    """Return a product as two narrower ones, which an FPGA can still map to its multipliers."""
    x, y = sorted(node.operands, key=lambda it: it.width)
    y = y[: node.width] if y.width > node.width else y
    if y.width < NARROWEST or not x.width:
        return None
    high, low = _halves(y)
    extend, multiply = (b.sign_ext, b.smul) if node.op == "smul" else (b.zero_ext, b.umul)

    def product(factor: Node, width: int) -> Node:
        return extend(multiply(x, factor, min(width, x.width + factor.width)), width)

    upper = b.concat(product(high, node.width - low.width), b.literal(0, low.width))
    return upper + product(b.zero_ext(low, low.width + (node.op == "smul")), node.width)


def halved_adder(node: Node) -> Node:
    """Return an `add` or `sub` as two shorter carry chains."""
    highs, lows = zip(*map(_halves, node.operands), strict=True)
    low = Node(node.op, [b.zero_ext(it, it.width + 1) for it in lows])
    high = Node(node.op, [Node(node.op, highs), b.zero_ext(low[-1], highs[0].width)])
    return b.concat(high, low[:-1])


_SPLITS: dict[str, Callable[..., Node | None]] = {
    **dict.fromkeys(("and_reduce", "or_reduce", "xor_reduce"), _reduction),
    **dict.fromkeys(("eq", "ne"), _equality),
    **dict.fromkeys(ORDERS, _order),
    **dict.fromkeys(("shll", "shrl", "shra"), _shift),
    "one_hot_sel": _one_hot_select,
}


def split_op(node: Node) -> Node | None:
    """Return an equal node made of quicker ops, if there is one."""
    if node.op not in _SPLITS or node.operands[0].width < NARROWEST:
        return None
    if not all(isinstance(it.type, BitsType) for it in node.operands):
        return None
    return _SPLITS[node.op](node, *node.operands)
