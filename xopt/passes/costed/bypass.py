"""In a loop whose later iterations run only if the earlier ones did, no iteration waits for a mux.

    before:  v1 = n > 0 ? f(v0) : v0,  v2 = n > 1 ? f(v1) : v1
    after:   v1 = n > 0 ? f(v0) : v0,  v2 = n > 1 ? f(f(v0)) : v1

`merge` can then make one mux of all of them.
"""

from xopt.ir.node import Node
from xopt.passes.query import NEARBY
from xopt.passes.search import Search
from xopt.passes.shapes import is_two_way, operands_of, swapped
from xopt.proof.observability import arm_taken
from xopt.proof.substitution import substitute

_MOST_TRIPS = 8
_LONGEST_TRIP = 400


def bypass_selects(search: Search) -> None:
    for node in reversed(search.priced.nodes):
        if not is_two_way(node) or node.width < 2 or node.type.has_token:
            continue
        for arm in (0, 1):
            if is_two_way(node.operands[2 - arm]) and node.operands[1 + arm].operands:
                _bypass(search, node, arm)


def _bypass(search: Search, select: Node, arm: int) -> None:
    known, position = search.known, search.priced.position
    result, held = select.operands[1 + arm], select.operands[2 - arm]
    taken = arm_taken(select, arm).predicate()
    table: dict[Node, Node] = {}
    cone: list[Node] = []
    source = result
    known.reset()
    while is_two_way(held) and len(table) < _MOST_TRIPS:
        floor = position[held]
        trip = search.priced.cone_above(source, floor)
        if held not in trip or len(trip) > _LONGEST_TRIP:
            break
        selector, where = held.operands[0], search.samples(taken)
        ever, always = search.samples.bits_seen(selector, where) if where.any() else (1, 0)
        if ever != always or not known.always(~taken | (selector if ever else ~selector), NEARBY):
            break
        cone += [it for it in trip if position[it] > floor]
        source = table[held] = held.operands[1 + ever]
        held = held.operands[2 - ever]
    if table:
        outside = operands_of([*cone, *table]).difference(cone, table)
        copies = substitute([result], table, outside)
        new = swapped(select, {result: copies.get(result, result)})
        # What the trips compute does not matter, only that they get equal operands.
        changed = [it for it in cone if it in copies and it not in table]
        step = known.step("bypass", select, new, [*changed, *table])
        search.take([step._replace(opaque={*changed, *(copies[it] for it in changed)})])
