"""Slow ops as a few quicker ones, so that a stage can end inside them.

On an ASIC, sums and comparisons are not split here: the mapper builds them of gates.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from xopt.analysis.families import FAMILIES
from xopt.circuits.netlist import choose
from xopt.codegen.scheduling.problem import Problem
from xopt.expansion.core import Core
from xopt.expansion.ops import EXPANSIONS
from xopt.ir import builder as b
from xopt.ir.entities import UNKNOWN, Function
from xopt.ir.inline import inline
from xopt.ir.naming import node_names
from xopt.ir.node import Node, postorder
from xopt.ir.ops import WIRING
from xopt.ir.types import BitsType
from xopt.mapping.comparisons import ORDERS
from xopt.mapping.division import is_divisible, long_division
from xopt.mapping.forms import Change, Form
from xopt.proof.substitution import substitute
from xopt.rewriting.prover import Claim
from xopt.timing.library import Library
from xopt.timing.products import PRODUCTS, fits_one_dsp, in_rows, split_product
from xopt.verilog.ports import from_bits, to_bits

NARROWEST = 4
_SHORTEST_CHAIN = 8
_CHAINS = ("add", "sub", "neg")
_ROUNDS = 8
_LOWERED = frozenset({
    "dynamic_bit_slice", "bit_slice_update", "priority_sel", "one_hot", "encode", "decode",
    "array_index", "array_update", "array_slice",
})  # fmt: skip
_WIDEST_LOWERED = 512


class Refinements:
    """A form, and then the same with its slowest ops split, again and again.

    A product leaves its DSP block only if that is too slow for the `period`.
    """

    def __init__(
        self,
        first: Problem,
        pose: Callable[[Form], Problem],
        period: int | None,
        *,
        may_split: bool,
    ) -> None:
        self._problems, self._pose, self._is_complete = [first], pose, not may_split
        self._period = period

    def __iter__(self) -> Iterator[Problem]:
        for position in range(_ROUNDS + 1):
            if position == len(self._problems):
                last = self._problems[-1]
                if self._is_complete or not (changes := _slowest_splits(last, self._period)):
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


def _slowest_splits(problem: Problem, period: int | None) -> list[Change]:
    library, slowest = problem.library, 0.0
    overhead = library.prices["flop"].delay
    changes: dict[Node, Change] = {}
    for node in sorted(problem.nodes, key=lambda it: -problem.delay[it]):
        logic = problem.delay[node] - overhead
        if logic <= max(2 * library.delays["mux"], slowest * 2 / 3):
            break
        if change := _split(node, library):
            slowest, changes[node] = slowest or logic, change
        elif period and problem.delay[node] > period:
            # The way out of a DSP block is part of the delay of what reads it.
            near = [node, *postorder(node.operands, (), _wired_from)]
            for product in (it for it in near if fits_one_dsp(it, library)):
                changes[product] = _change(product, *in_rows(product))
    return [*changes.values()]


def _wired_from(node: Node) -> Sequence[Node]:
    return node.operands if node.op in WIRING else ()


def product_note(problem: Problem) -> str | None:
    """Say why products are in LUTs, if they were split there."""
    library, family = problem.library, problem.library.family
    if family is None:
        return None
    if family.dsp:
        delay = library.prices["dsp"].delay + library.prices["dsp_out"].delay
        why = f"a DSP block takes {delay:.0f} ps, which is too slow for this clock"
    else:
        others = ", ".join(model for model, it in FAMILIES.items() if it.dsp)
        why = f"an {family.title} has no DSP blocks (these delay models have them: {others})"
    for before, after in pairwise(problem.form.history):
        splits = (it for it in after.changes if not it.origins)  # a built operator has origins
        split = (old for change in splits for old in change.table if old.op in PRODUCTS)
        if moved := [it for it in split if not family.dsp or fits_one_dsp(it, library)]:
            first, more = f"`{node_names(before.entity)[moved[0]]}`", len(moved) - 1
            if place := before.entity.origins.get(moved[0], UNKNOWN).place:
                first += f" (line {place.location().line})"  # a shared product has no user's name
            what = f"{first} and {more} more products are" if more else f"the product {first} is"
            return f"{what} split up in LUTs, since {why}"
    return None


def _split(node: Node, library: Library) -> Change | None:
    if is_divisible(node):
        return long_division(node)
    if library.target == "asic" and node.op in (*_CHAINS, *PRODUCTS, *ORDERS):
        return None
    if node.op in PRODUCTS:
        parts = split_product(node, library)
        return parts and _change(node, *parts)
    if node.op in _CHAINS:
        new = halved_adder(node) if node.width >= _SHORTEST_CHAIN else None
    else:
        new = split_op(node)
    return None if new is None else _change(node, new)


def _change(node: Node, new: Node, opened: Sequence[Node] = ()) -> Change:
    claim = Claim(node, new, [node, *opened])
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


def _select(node: Node, selector: Node, *arms: Node) -> Node | None:
    """The selector's low bits choose within each group of arms, and the others among the groups."""
    used = (len(arms) - 1).bit_length()
    if used < 2 or node.type.has_token:
        return None
    low = used // 2
    padded = [*arms, *[arms[-1]] * (-len(arms) % (1 << low))]
    groups = [
        b.sel(selector[:low], padded[i : i + (1 << low)]) for i in range(0, len(arms), 1 << low)
    ]
    is_full = len(groups) == 1 << selector.width - low
    return b.sel(selector[low:], groups, None if is_full else arms[-1])


def _one_hot_select(node: Node, selector: Node, *arms: Node) -> Node:
    middle, (high, low) = len(arms) // 2, _halves(selector)
    return b.one_hot_sel(low, arms[:middle]) | b.one_hot_sel(high, arms[middle:])


def halved_adder(node: Node) -> Node:
    """Return an `add`, `sub` or `neg` as two shorter carry chains."""
    if node.op == "neg":
        node = b.literal(0, node.width) - node.operands[0]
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
    if node.op in _LOWERED:
        return _lowered(node)
    if node.op == "sel":
        return _select(node, *node.operands)
    if node.op not in _SPLITS or node.operands[0].width < NARROWEST:
        return None
    if not all(isinstance(it.type, BitsType) for it in node.operands):
        return _lowered(node)
    return _SPLITS[node.op](node, *node.operands)


def _lowered(node: Node) -> Node | None:
    """Return an op as the simpler ones that its Verilog is made of. A memory stays whole."""
    if not all(0 < it.width <= _WIDEST_LOWERED for it in node.operands):
        return None
    core = Core(EXPANSIONS, "asic")
    variables = (it for it in node.operands if it.op != "literal")
    inputs = {it: b.param(f"x{i}", it.width) for i, it in enumerate(variables)}
    core.values |= {operand: core.add(param) for operand, param in inputs.items()}
    flat = inline(Function("op", [*inputs.values()], core.lower(node)))
    table = {param: to_bits(operand) for operand, param in zip(inputs, flat.params, strict=True)}
    new = substitute([flat.result], table, set(inputs)).get(flat.result, flat.result)
    return None if core.tables or new.op == node.op else from_bits(new, node.type)
