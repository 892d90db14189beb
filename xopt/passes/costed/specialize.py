"""Each op is simplified for the only conditions under which its result is used.

before:  y = n < 4 ? x << n : z
after:   y = n < 4 ? x << n[1:0] : z
"""

from collections.abc import Iterator

from xopt.analysis.facts import has_bits
from xopt.interp.lanes import Lanes
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import SELECTS
from xopt.ir.values import mask
from xopt.passes.query import NEARBY
from xopt.passes.search import Search
from xopt.passes.shapes import CARRYING
from xopt.proof.observability import ALWAYS, condition
from xopt.rewriting.forms import is_bits, resize
from xopt.rewriting.step import Step

_STEERED = SELECTS | {"shll", "shrl", "shra", "dynamic_bit_slice", "array_index", "decode"}
_WORTH_TRYING = _STEERED | CARRYING | {"udiv", "umod", "ult", "eq"}


def specialize(search: Search) -> None:
    context, patience = search.edit.observe(), search.samples.patience
    for node in search.outputs_first():
        if patience["specialize"] <= 0:
            break
        cubes = context.cubes[node]
        if node.op not in (SELECTS if cubes is ALWAYS else _WORTH_TRYING):
            continue
        observed = condition(cubes)
        for (step,) in search.paying([it] for it in _guesses(search, node, observed)):
            assert step.guard
            if patience["specialize"] > 0 and search.known.always(step.guard | ~observed, NEARBY):
                search.take([step])
                break
            patience["specialize"] -= 1


def _guesses(search: Search, node: Node, observed: Node) -> Iterator[Step]:
    where = search.samples(observed)
    if not where.any():
        return
    operands = node.operands
    is_steered = node.op in _STEERED
    steering = 0 if node.op in SELECTS or len(operands) == 1 else 1
    for i in [steering] if is_steered else range(len(operands)):
        if is_bits(operands[i]) and operands[i].op != "literal":
            for fixed, ones in _fixed_bits(search, operands[i], where, ends_only=not is_steered):
                forced = operands[i] & (mask(operands[i].width) ^ fixed) | ones
                new = node.copy((*operands[:i], forced, *operands[i + 1 :]))
                yield Step("specialize", node, new, guard=has_bits(operands[i], fixed, ones))
    if node.op in ("add", "sub", "neg"):
        width = search.samples.bits_seen(node, where)[0].bit_length()
        for each in (it for it in (width, width + 2) if 0 < it < node.width):
            new = resize(Node(node.op, [it[:each] for it in operands]), node.width)
            yield Step("specialize", node, new, guard=b.ule(node.copy(operands), mask(each)))


def _fixed_bits(
    search: Search, x: Node, where: Lanes, *, ends_only: bool
) -> Iterator[tuple[int, int]]:
    """Yield masks of bits that seem constant here though not everywhere, and their values."""
    ever, always = search.samples.bits_seen(x, where)
    varying, unknown = ever ^ always, search.known.hint(x).unknown
    leading = mask(x.width) & ~mask(varying.bit_length())
    # A bit that never varies at all is more likely rare than constant.
    for fixed in dict.fromkeys([leading] if ends_only else [mask(x.width) & ~varying, leading]):
        if fixed & unknown:
            yield fixed, always & fixed
