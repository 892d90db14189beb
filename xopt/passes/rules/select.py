"""`sel`, `priority_sel` and `one_hot_sel`."""

from itertools import groupby

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.types import BIT
from xopt.passes.engine import rule
from xopt.passes.query import Query
from xopt.passes.shapes import swapped
from xopt.proof.bounds import without_mark
from xopt.rewriting.forms import gather, sel_of, spread, union, with_arms, zero_like

Nodes = tuple[Node, ...]
_WIRING = ("concat", "sign_ext", "tuple", "array")


def _any_of(selector: Node, positions: list[int]) -> Node:
    return b.or_reduce(gather(selector, positions))


@rule("sel(literal(k), *arms)")
def literal_selector(k: int, arms: Nodes) -> Node:
    """The choice is already made."""
    return arms[min(k, len(arms) - 1)]


@rule("sel|priority_sel(_, first, *others)")
def equal_arms(first: Node, others: Nodes) -> Node | None:
    """There is nothing to choose."""
    return first if all(arm is first for arm in others) else None


@rule("priority_sel(s, then, otherwise)")
def two_way_priority(s: Node, then: Node, otherwise: Node) -> Node:
    """One bit needs no priority."""
    return b.sel(s, [otherwise, then])


@rule("sel(s, *arms)")
def sel_form(known: Query, node: Node, s: Node, arms: Nodes) -> Node | None:
    """Arms that the selector cannot reach go, as do last cases that equal the default."""
    count = len(arms)
    while count > 1 and node.has_default and arms[count - 2] is arms[-1]:
        count -= 1
    reachable = known.hint(s).high + 1
    if reachable < count and known.below(s, reachable):
        return sel_of(s[: (reachable - 1).bit_length()], arms[:reachable])
    tidy = sel_of(s, arms[:count])
    return tidy if (tidy.operands, tidy.attrs) != (node.operands, node.attrs) else None


@rule("sel(not(s), x, y)")
def inverted_selector(s: Node, x: Node, y: Node) -> Node | None:
    """Swapping the arms saves the inverter."""
    return b.sel(s, [y, x]) if s.width == 1 else None


@rule("sel(s, sel(s, x, _), y)", "sel(s, x, sel(s, _, y))")
def same_selector_twice(s: Node, x: Node, y: Node) -> Node:
    """The inner select can only go the way that the outer one did."""
    return sel_of(s, [x, y])


@rule(
    "sel(s, x, inner@sel(t, x, y))",
    "sel(s, x, inner@sel(t, y, x))",
    "sel(s, inner@sel(t, x, y), x)",
    "sel(s, inner@sel(t, y, x), x)",
)
def same_arm_twice(node: Node, s: Node, inner: Node, t: Node, x: Node, y: Node) -> Node | None:
    """One mux does for both: it takes y only where both selectors lead there."""
    if s.width != 1 or t.width != 1 or node.width < 2:
        return None
    to_inner, to_y = (s if node.operands[2] is inner else ~s), (t if inner.operands[2] is y else ~t)
    return b.sel(to_inner & to_y, [x, y])


@rule("priority_sel(s, *arms)")
def unreachable_priority_arms(known: Query, s: Node, arms: Nodes) -> Node | None:
    """An arm whose bit is never set goes, as do all those after a bit that is always set."""
    bits = known.bits(s)
    if not bits.zeros | bits.ones:
        return None
    last = (bits.ones & -bits.ones).bit_length() - 1 if bits.ones else s.width
    kept = [i for i in range(last) if not bits.zeros >> i & 1]
    return (
        b.priority_sel(gather(s, kept), [arms[i] for i in kept], arms[last]) if kept else arms[last]
    )


@rule("priority_sel(s, *arms)")
def repeated_priority_arms(s: Node, arms: Nodes) -> Node | None:
    """Equal neighbours need only one leg."""
    runs = [list(run) for _, run in groupby(range(len(arms)), arms.__getitem__)]
    if len(runs) in (1, len(arms)):
        return None
    selector = b.concat(*[_any_of(s, run) for run in reversed(runs[:-1])])
    return b.priority_sel(selector, [arms[run[0]] for run in runs[:-1]], arms[-1])


@rule("one_hot_sel(s, *arms)")
def settled_one_hot_arms(known: Query, node: Node, s: Node, arms: Nodes) -> Node | None:
    """An arm that is zero or never chosen adds nothing; one that is always chosen needs no gate."""
    bits = known.bits(s)
    live = [i for i, arm in enumerate(arms) if arm.value != 0 and not bits.zeros >> i & 1]
    gated = [i for i in live if not bits.ones >> i & 1]
    if len(gated) == len(arms) or (
        s.value == 3 and len(live) == len(arms) == 2 and node.type.depth
    ):
        return None
    result = b.one_hot_sel(gather(s, gated), [arms[i] for i in gated]) if gated else None
    for arm in (arms[i] for i in live if i not in gated):
        result = union(result, arm) if result else arm
    return result or zero_like(node)


@rule("one_hot_sel(s, *arms)")
def repeated_one_hot_arms(s: Node, arms: Nodes) -> Node | None:
    """Equal arms need only one leg."""
    positions: dict[Node, list[int]] = {}
    for i, arm in enumerate(arms):
        positions.setdefault(arm, []).append(i)
    if len(positions) == len(arms):
        return None
    selector = b.concat(*[_any_of(s, it) for it in reversed(positions.values())])
    return b.one_hot_sel(selector, list(positions))


@rule("sel(s, x, y)")
def select_of_one_bit(node: Node, s: Node, x: Node, y: Node) -> Node | None:
    """With a constant arm, it is a gate."""
    if s.width != 1 or node.type is not BIT:
        return None
    if x.value is not None or x is s:
        return ~s | y if x.value else s & y
    if y.value is not None or y is s:
        return ~s & x if y.value == 0 else s | x
    return None


@rule("sel(s, x, not(x))")
def optional_inversion(s: Node, x: Node) -> Node | None:
    """It is an XOR."""
    return x ^ spread(s, x.width) if s.width == 1 else None


@rule("any(*operands)")
def into_select_of_literals(known: Query, node: Node, operands: Nodes) -> Node | None:
    """An op on a choice of literals is a choice of its results; an array index is, of elements."""
    for select in operands[node.op == "array_index" :]:
        if select.op != "literal":
            break
    else:
        return None
    if select.op not in ("sel", "priority_sel") or node.op in ("gate", "umulp", "smulp"):
        return None
    fixed = (
        *select.operands[1:],
        *(it for it in operands[node.op == "array_index" :] if it is not select),
    )
    if node.op in _WIRING or any(it.op != "literal" for it in fixed):
        return None
    arms = known.unfold(select)[1:]
    copies = (swapped(node, {select: arm}) for arm in arms)
    return with_arms(select, [*map(without_mark, copies)])
