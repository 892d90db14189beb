"""Optimizes each proc or block that the top needs."""

from dataclasses import replace

from xopt.ir.inline import inline_body
from xopt.ir.ops import CALLS
from xopt.ir.package import Block, Entity, Function, Package, Proc, callee
from xopt.ir.storage import cells_of
from xopt.passes.optimizer import Optimizer
from xopt.passes.report import Optimized, StateReport
from xopt.passes.state.body import BodyOptimizer

_REFERENCES = {"proc": "proc", "block": "block", "foreign_function": "fn"}


def optimize_clocked(optimizer: Optimizer, package: Package) -> Optimized:
    before: list[Proc | Block] = []
    after: dict[Entity, Proc | Block] = {}
    invariants: list[str] = []
    needed = _needed(package)
    for entity in (it for it in needed if isinstance(it, Proc | Block)):
        body = BodyOptimizer(optimizer, inline_body(entity))
        before.append(body.entity)
        after[entity] = body.run()
        invariants += [
            it if entity is package.top else f"{it} in `{entity.name}`" for it in body.invariants()
        ]
    called = [it for it in needed if isinstance(it, Function)]
    called += [callee(node) for it in after.values() for node in it.nodes if node.op in CALLS]
    functions = {function for it in called for function in it.with_callees()}
    entities = [after.get(it, it) for it in package.entities if it in after or it in functions]
    shares_channels = any(
        (isinstance(it, Proc) and it.interface is None)
        or any("channel" in d.options for d in it.declarations)
        for it in entities
    )
    channels = package.channels if shares_channels else []
    result = replace(package, entities=entities, top=after[package.entity()], channels=channels)
    bits = (
        sum(cell.initial.type.width for it in side for cell in cells_of(it))
        for side in (before, [*after.values()])
    )
    return replace(
        optimizer.report(sum(len(it.nodes) for it in before), result),
        nodes_after=sum(len(it.nodes) for it in after.values()),
        state=StateReport(next(bits), next(bits), tuple(invariants)),
    )


def _needed(package: Package) -> list[Entity]:
    """Return the top and what it instantiates; for a proc without `<...>`, all that run with it."""
    top = package.entity()
    if isinstance(top, Proc) and top.interface is None:
        return [it for it in package.entities if isinstance(it, Proc) and it.interface is None]
    wanted, needed = {(top.keyword, top.name)}, []
    for entity in reversed(package.entities):
        if (entity.keyword, entity.name) in wanted:
            needed.append(entity)
            for options in (it.options for it in entity.declarations):
                wanted |= {
                    (kind, options[key]) for key, kind in _REFERENCES.items() if key in options
                }
    return needed[::-1]
