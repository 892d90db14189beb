"""Optimizes each proc or block that the top needs."""

from dataclasses import replace

from xopt.ir.entities import Block, Proc
from xopt.ir.inline import inline_body
from xopt.ir.package import Package
from xopt.ir.storage import cells_of
from xopt.passes.optimizer import Optimizer
from xopt.passes.report import Optimized, StateReport
from xopt.passes.state.body import BodyOptimizer
from xopt.passes.state.callees import callees_of, shared_callees
from xopt.proof.forms import needed
from xopt.proof.transcript import Open


def optimize_clocked(optimizer: Optimizer, package: Package) -> Optimized:
    before, after, invariants = [], [], []
    entities = [it for it in needed(package) if isinstance(it, Proc | Block)]
    shared = shared_callees(entities) if optimizer.may_work_on_callees else []
    for function in shared:
        optimizer.optimize_callee(function)
    for entity in entities:
        bodies = [it for it in callees_of(entity) if it in shared]
        optimizer.take(Open(entity, bodies=bodies))
        body = BodyOptimizer(optimizer)
        before.append(inline_body(entity) if bodies else body.entity)
        body.run(sum(len(optimizer.kernel.forms[it].nodes) for it in bodies))
        after.append(body.entity)
        where = "" if entity is package.top else f" in `{entity.name}`"
        invariants += [it + where for it in body.invariants()]
    bits = (
        sum(cell.initial.type.width for it in side for cell in cells_of(it))
        for side in (before, after)
    )
    return replace(
        optimizer.report(sum(len(it.nodes) for it in before), package),
        nodes_after=sum(len(it.nodes) for it in after),
        state=StateReport(next(bits), next(bits), tuple(invariants)),
    )
