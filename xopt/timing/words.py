"""The timing of a design's nodes, from that of their bits: what a scheduler needs."""

from math import inf
from typing import NamedTuple

from xopt.ir.node import Node
from xopt.ir.ops import PURE
from xopt.timing.sketch import Sketch


class Delays(NamedTuple):
    alone: int
    """From the start of a stage to a node's last bit, if all its operands are in registers."""
    after: dict[Node, int]
    """From each operand's last bit to the node's.

    It is short where the two overlap, as two adders in a row do, and negative for a slice of bits
    that come early. An operand that no bit depends on is left out.
    """


def last_bit(sketch: Sketch, node: Node) -> float:
    """Return when the node is ready, from the start of the design, if a register takes it."""
    arrival, load = sketch.timing.arrival, sketch.timing.load
    gates = (it >> 1 for it in sketch.bits.get(node, ()))
    return max([0.0, *(arrival[it] - load[it] for it in gates)])


def node_delays(sketch: Sketch) -> dict[Node, Delays]:
    timing, inputs = sketch.timing, sketch.network.inputs
    overhead = sketch.library.prices["flop"].delay
    ready = {node: last_bit(sketch, node) for node in sketch.bits}
    gates = {
        node: {it >> 1 for it in bits if it > 1 and timing.fanout[it >> 1]}
        for node, bits in sketch.bits.items()
    }
    found = {}
    for node, own in gates.items():
        if node.op not in PURE and node.op != "invoke":
            found[node] = Delays(0, dict.fromkeys(node.operands, 0))
            continue
        sources = [gates[it] for it in node.operands]
        given = sources[0] if len(sources) == 1 else set[int]().union(*sources)
        # The longest way from each gate to a bit of the node, within the node. Driving the
        # readers counts for them, since a stage may end in between.
        way = {it: -timing.load[it] for it in own}
        inner, pending = own - given, list(own - given)
        for gate in pending:
            for source in (it >> 1 for it in inputs[gate]):
                if source not in inner and source not in given:
                    inner.add(source)
                    pending.append(source)
        for gate in sorted(inner, reverse=True):
            length = way[gate] + timing.load[gate] + timing.own[gate]
            for signal in inputs[gate]:
                way[signal >> 1] = max(way.get(signal >> 1, 0.0), length)
        alone, after = 0.0, {}
        for operand, its in zip(node.operands, sources, strict=True):
            reached = its & way.keys()
            alone = max([alone, *(timing.load[it] + way[it] for it in reached)])
            last = max((timing.arrival[it] + way[it] for it in reached), default=-inf)
            if reached:
                after[operand] = round(last) - round(ready[operand])
        found[node] = Delays(round(alone + overhead * (alone > 0)), after)
    return found
