"""Asserts that the user has told xopt to rely on."""

from collections.abc import Callable, Sequence

from xopt.ir.entities import Entity, Function
from xopt.ir.node import Node
from xopt.proof.forms import outputs_of, with_copies
from xopt.proof.substitution import substitute
from xopt.proof.verdict import require


def with_premises(
    before: Entity,
    after: Entity,
    roots: Sequence[Node],
    premises: Sequence[Node],
    equal: Callable[[Node, Node], bool],
) -> Entity:
    """Give each premise its condition back. By its own word that is always 1, and checks nothing.

    `roots` are the outputs of `after`, in the order of those of `before`.
    """
    outputs = outputs_of(before)
    in_place = len(outputs) == len(roots) and all(map(equal, outputs, roots))
    require(in_place, "the steps do not lead from the design to these roots")
    if isinstance(before, Function) and isinstance(after, Function):
        outputs, roots = [*outputs[:-1], *before.params], [*roots[:-1], *after.params]
    became = dict(zip(outputs, roots, strict=True))
    is_kept = all(became[it].op == "assert" and became[it].attrs == it.attrs for it in premises)
    require(is_kept and len({became[it] for it in premises}) == len(premises), "a premise is lost")
    conditions = [it.operands[1] for it in premises]
    moved = substitute(conditions, {old: new for old, new in became.items() if old is not new})
    table = {
        became[it]: it.copy((became[it].operands[0], moved.get(condition, condition)))
        for it, condition in zip(premises, conditions, strict=True)
    }
    return with_copies(after, substitute(outputs_of(after), table))
