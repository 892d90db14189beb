"""Shifters are taken apart into their stages, where the stages are of use.

before:  y = x >> n,  sticky = |(x & ~(-1 << n))
after:   each stage of the shifter ORs the bits that it drops into sticky
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import PURE
from xopt.passes.query import NEARBY
from xopt.passes.search import Search
from xopt.rewriting.forms import resize, shifted, split_at, wiring_under
from xopt.rewriting.step import Step

_RIGHT = ("shrl", "dynamic_bit_slice")
_TESTS = ("or_reduce", "ult", "eq")
_WIDEST = 256
_REACH = 4
"""How many ops above a mask the test of the bits under it may lie."""


def _strides(x: Node, by: Node) -> list[tuple[int, Node]]:
    """Return each stage's distance and the bit that turns it on, the longest first."""
    used = min(by.width, (x.width - 1).bit_length())
    beyond = [(x.width, b.or_reduce(by[used:]))] if used < by.width else []
    if beyond and x.width < 1 << used:  # all the stages together also clear the word
        return [(1 << i, by[i] | beyond[0][1]) for i in reversed(range(used))]
    return beyond + [(1 << i, by[i]) for i in reversed(range(used))]


def _right_stage(x: Node, stride: int, on: Node) -> Node:
    return b.sel(on, [x, resize(x[stride:], x.width)])


def split_shifters(search: Search) -> None:
    """Where fields of the result are used at different times, each needs only some stages."""
    priced = search.priced
    for node in priced.walk():
        users = priced.users[node]
        if node.op in _RIGHT and len(users) > 1 and all(it.op == "bit_slice" for it in users):
            cuts = {it.start + end for it in users if it.width > 1 for end in (0, it.width)}
            if 2 < len(cuts) <= 8 and node.width <= _WIDEST:
                x, by = node.operands
                for stride, on in _strides(x, by):
                    x = split_at(_right_stage(x, stride, on), cuts)
                search.take([Step("stages", node, x[: node.width])])


class _Rounding(NamedTuple):
    """A right shift, and what it drops."""

    kept: Node
    guard: Node
    """The highest of the dropped bits."""
    sticky: Node
    """Whether any of the others is set."""


def _rounding(shift: Node, guards: int) -> _Rounding:
    x, by = shift.operands
    x, lost = shifted(x, guards), []
    for stride, on in _strides(x, by):
        lost.append(on & b.or_reduce(x[:stride]))
        x = _right_stage(x, stride, on)[: shift.width + guards + _rest(stride)]
    guard = x[0] if guards else b.literal(0, 1)
    return _Rounding(resize(x[guards:], shift.width), guard, b.or_(*lost))


def _rest(stride: int) -> int:
    """Return how far the stages after this one can still move the word."""
    return (1 << (stride - 1).bit_length()) - 1


def fuse_rounding(search: Search) -> None:
    """Take the guard and sticky bits from the shifter, however the design spells them.

    A test of the bits under a mask of the same amount is compared, on samples, with what the
    shifter drops.
    """
    priced = search.priced
    masks: dict[Node, list[Node]] = {}
    for node in priced.nodes:
        if node.op == "shll" and node.operands[0].op == "literal":
            masks.setdefault(node.operands[1], []).append(node)
    for node in priced.walk():
        if node.op in _RIGHT and node.operands[1] in masks and node.operands[0].width <= _WIDEST:
            above = near = masks[node.operands[1]]
            for _ in range(_REACH):
                near = [user for it in near if it.op not in _TESTS for user in priced.users[it]]
                above = above + near
            tests = [it for it in dict.fromkeys(above) if it.op in _TESTS]
            for guards in (0, 1):
                if _fuse(search, node, tests, above, guards):
                    break


def _fuse(
    search: Search, shift: Node, tests: Sequence[Node], above: Sequence[Node], guards: int
) -> bool:
    rounding, samples = _rounding(shift, guards), search.samples
    forms = {samples.signature(it): it for it in _readings(rounding, shift.operands[1])}
    inside = [it for it in above if it.op in PURE]
    opened = inside + wiring_under([it for node in (shift, *inside) for it in node.operands])
    matches = {
        test: forms[key]
        for test in tests
        if (key := samples.signature(test)) in forms and not samples.is_flat(test)
    }
    option = [Step("round", old, new) for old, new in {shift: rounding.kept, **matches}.items()]
    if not (matches and search.pays(option)):
        return False
    known, (x, by) = search.known, shift.operands
    known.reset()
    longest = known.hint(by).high  # past the end, the spellings differ
    if not known.always(b.ule(by, min(longest, x.width - 1)), NEARBY):
        known.below(by, longest + 1)
    steps = [known.step("round", test, new, opened) for test, new in matches.items()]
    return all(map(search.holds, steps)) and search.take([option[0], *steps])


def _readings(rounding: _Rounding, by: Node) -> Iterator[Node]:
    _, guard, sticky = rounding
    tie = guard & ~sticky
    for form in (
        tie | b.eq(by, 0),
        guard | b.eq(by, 0),
        tie,
        guard & sticky,
        guard | sticky,
        guard,
    ):
        yield from (form, ~form)
