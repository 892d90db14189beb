"""Steps that hold only under a guard, such as two multipliers that become one."""

from collections.abc import Iterator

from xopt.ir.node import postorder
from xopt.ir.ops import PURE, WIRING
from xopt.proof.congruence import Congruence
from xopt.proof.obligation import TRUE, Equation
from xopt.proof.observability import Observability, condition
from xopt.proof.substitution import substitute
from xopt.proof.transcript import Batch, Inference
from xopt.proof.verdict import require


def check_guards(batch: Batch, known: Congruence) -> None:
    """Each guard must be 1 wherever its node is observed, even after the batch's other steps."""
    context = Observability(batch.roots)
    for step in batch.steps:
        old, reason = step.equal[0], f"`{step.rule}` has no guard that holds where it is used"
        require(old in context.cubes and old.op in PURE - WIRING, reason)
        require([it[1].value for it in step.given] == [1], reason)
        guard = step.given[0][0]
        require(guard.type is TRUE.type, reason)
        require(known.equal(guard | ~condition(context.cubes[old]), TRUE), reason)
        is_apart = _opens_only_wiring(step, context) and context.allows([(old, guard)])
        require(is_apart, f"`{step.rule}` upsets other steps")
        context.add([(old, guard)])


def _opens_only_wiring(step: Inference, context: Observability) -> bool:
    """Other steps of the batch may change the definition of any other node of the design."""
    nodes = [*step.equal, step.given[0][0]]
    seen = postorder(nodes, children=lambda it: it.operands if step.is_open(it) else ())
    opened = (it for it in seen if it in context.cubes and step.is_open(it) and it.op in PURE)
    return all(it is step.equal[0] or it.op in WIRING or it.op == "literal" for it in opened)


def kept_values(batch: Batch) -> Iterator[Equation]:
    """Yield each value that the roots observe, beside its form after the steps."""
    copies = substitute(batch.roots, dict(step.equal for step in batch.steps))
    for root in batch.roots:
        for node in [root] if root.op in PURE else root.operands:
            yield node, copies.get(node, node)
