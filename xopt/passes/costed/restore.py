"""Earlier forms of each region get a second hearing, now that gates are priced and timed.

    input:     y = c ? a + b : a + d
    rewritten: y = a + (c ? b : d)           smaller, but if c is late, the input was better

A region of an earlier design ends at nodes that the present one computes too. Simulation finds
those, and Z3 decides.
"""

from collections.abc import Iterator, Mapping

from xopt.analysis.priced import PricedDesign
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE, WIRING
from xopt.passes.search import Search
from xopt.passes.shapes import swapped
from xopt.proof.solver import QUICK
from xopt.rewriting.prover import Claim
from xopt.rewriting.step import Step

_LARGEST_REGION = 120


def restore_regions(search: Search) -> None:
    priced, samples = search.priced, search.samples
    if samples.patience["restore"] <= 0:
        return
    present: dict[object, Node] = {}
    for node in (it for it in priced.nodes if it.width and not samples.is_flat(it)):
        present.setdefault(samples.signature(node), node)
    steps: list[Step] = []
    for roots in search.earlier:
        nodes = [it for it in postorder(roots) if it.width]
        twins = {it: twin for it in nodes if (twin := present.get(samples.signature(it)))}
        steps += _regions(search, twins | {it: it for it in nodes if it in priced.position})
    for (step,) in search.paying([it] for it in steps):
        if not _is_beyond_doubt(search, step):
            continue
        if search.known.proves(Claim(step.old, step.new, step.opened), budget=QUICK):
            search.take([step])
            continue
        samples.patience["restore"] -= 1
        if samples.patience["restore"] <= 0:
            return


def _is_beyond_doubt(search: Search, step: Step) -> bool:
    """Gates tell delay better than words do, but not area. So for area, both must agree."""
    replacement = {step.old: search.simplified(step.new)}
    return search.priced.objective != "area" or PricedDesign.price(search.priced, replacement) < 0


def _regions(search: Search, twins: Mapping[Node, Node]) -> Iterator[Step]:
    position = search.priced.position
    for old, twin in twins.items():
        if old is twin or old.op not in PURE or twin.op not in PURE or not twin.operands:
            continue
        region = [*postorder(old.operands, twins), old]
        ends = {it: twins[it] for node in region for it in node.operands if it in twins}
        if len(region) > _LARGEST_REGION or any(it.op not in PURE for it in region):
            continue
        if any(position[it] >= position[twin] for it in ends.values()):
            continue
        copies = dict(ends)
        for node in region:
            copies[node] = swapped(node, copies)
        wiring = [it for it in ends.values() if it.op in WIRING]
        cone = postorder([twin, *wiring], set(ends.values()).difference(wiring))
        if len(cone) <= _LARGEST_REGION and search.simplified(copies[old]) is not twin:
            yield Step("restore", twin, copies[old], cone)
