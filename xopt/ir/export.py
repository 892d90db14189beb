"""The dataflow graph, for networkx's algorithms."""

import networkx as nx

from xopt.ir.entities import UNKNOWN, Entity
from xopt.ir.naming import node_names
from xopt.ir.package import Package


def to_networkx(entity: Entity | Package) -> "nx.MultiDiGraph[str]":
    """Return a graph of node names, with an edge from each operand, keyed by its position.

    Each vertex has the attributes `op`, `type`, `width`, `pos` and `node`.
    """
    entity = entity.entity() if isinstance(entity, Package) else entity
    names = node_names(entity)
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(name=entity.name)
    for node, name in names.items():
        pos = entity.origins.get(node, UNKNOWN).pos
        graph.add_node(name, op=node.op, type=node.type, width=node.width, pos=pos, node=node)
        for position, operand in enumerate(node.operands):
            graph.add_edge(names[operand], name, key=position)
    return graph
