"""Chooses the ops that stand in the way of a period, and splits them."""

from collections import Counter
from dataclasses import replace

from xopt.analysis.transfer import Analysis
from xopt.codegen.scheduling import bounds
from xopt.codegen.scheduling.problem import TECHNOLOGIES, Problem
from xopt.codegen.splitting.ops import halved_adder, halved_product, split_op
from xopt.codegen.splitting.sums import SUMS, CarrySave, prefix_adder
from xopt.ir.node import Node, postorder
from xopt.ir.package import Entity, Function
from xopt.ir.storage import roots_of

_CRITICAL = 0.6
"""The share of the longest path from which a path counts as critical."""
_SHORTEST_CHAIN = 16


def refined(problem: Problem, period: int, grain: int) -> Entity | None:
    """Split ops slower than `period`, and on critical paths those slower than `grain`.

    On an ASIC, long sums come first and alone: their delay as written says little.
    """
    target, level = TECHNOLOGIES[problem.model]
    ready = bounds.arrivals(problem, dict.fromkeys(problem.nodes, 0))
    remaining: dict[Node, int] = {}
    for node in reversed(problem.nodes):
        later = (remaining[it] + problem.delay[it] for it in problem.users[node])
        remaining[node] = max(later, default=0)
    critical = _CRITICAL * max(ready.values(), default=0)
    urgent = [
        node
        for node in reversed(problem.nodes)
        if problem.delay[node] > period
        or (problem.delay[node] and ready[node] + remaining[node] >= critical)
    ]
    table = _carry_save(problem, urgent, ready, 2 * level) if target == "asic" else {}
    if not table:
        slow = (node for node in urgent if problem.delay[node] > max(grain, 2 * level))
        table = {node: new for node in slow if (new := _split(node, target))}
    return _rewritten(problem.entity, table) if table else None


def _carry_save(
    problem: Problem, urgent: list[Node], ready: dict[Node, int], delay: int
) -> dict[Node, Node]:
    uses = Counter(operand for node in problem.entity.nodes for operand in node.operands)
    uses.update(node.operands[0] for node in problem.last if node.op == "identity")
    facts, table, absorbed = Analysis(), {}, set[Node]()
    for node in (it for it in urgent if it.op in SUMS and it not in absorbed):
        tree = CarrySave(node, facts, ready, lambda it: uses[it] == 1, delay)
        if len(tree.rows) > 2:
            absorbed.update(tree.absorbed)
            table[node] = tree.total()
    return table


def _split(node: Node, target: str) -> Node | None:
    if node.op in ("umul", "smul"):
        return halved_product(node) if target == "fpga" else None
    if node.op not in SUMS:
        return split_op(node)
    if target == "asic":
        return prefix_adder(node)
    return halved_adder(node) if node.op != "neg" and node.width >= _SHORTEST_CHAIN else None


def _rewritten(entity: Entity, table: dict[Node, Node]) -> Entity:
    roots = [*roots_of(entity), *([entity.result] if isinstance(entity, Function) else [])]
    copies: dict[Node, Node] = {}
    for node in postorder(roots, children=lambda it: (table[it],) if it in table else it.operands):
        if node in table:
            copies[node] = copies[table[node]]
        else:
            operands = tuple([copies[operand] for operand in node.operands])
            copies[node] = node if operands == node.operands else node.copy(operands)
    origins = {copies[node]: it for node, it in entity.origins.items() if node in copies}
    roots = [copies[root] for root in roots]
    if isinstance(entity, Function):
        return Function(
            entity.name, entity.params, roots[-1], roots, origins=origins, place=entity.place
        )
    return replace(entity, nodes=postorder(roots), origins=origins)
