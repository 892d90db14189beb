"""Optimizes each proc or block that the top needs."""

from dataclasses import replace

from xopt.ir.inline import Body, inline_body
from xopt.ir.node import postorder
from xopt.ir.ops import OPS
from xopt.ir.package import Block, Entity, Package, Proc, has_effect
from xopt.passes.optimizer import Optimizer
from xopt.passes.report import Optimized


def optimize_clocked(optimizer: Optimizer, package: Package) -> Optimized:
    entities: list[Entity] = []
    for entity in package.entities:
        if isinstance(entity, Proc):
            entity = _optimize(optimizer, entity)
        if isinstance(entity, Block):
            entity = _optimize(optimizer, entity)
        entities.append(entity)
    top = entities[package.entities.index(package.entity())]
    result = replace(package, entities=entities, top=top)
    return optimizer.report(len(package.entity().nodes), result)


def _optimize(optimizer: Optimizer, entity: Body) -> Body:
    entity = inline_body(entity)
    optimizer.kernel.origins.update(entity.origins)
    roots = [node for node in entity.nodes if OPS[node.op].scope or has_effect(node)]
    nodes = postorder(optimizer.improve(roots, optimizer.passes))
    return replace(entity, nodes=nodes, origins=optimizer.kernel.origins)
