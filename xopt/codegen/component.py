# amaranth: UnusedElaboratable=no
"""A function as a combinational Amaranth component."""

from typing import Any

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import wiring

from xopt import limits
from xopt.analysis.cost import TARGETS
from xopt.codegen.identifiers import identifier
from xopt.codegen.lowering import NOTHING, Lowering
from xopt.errors import XoptError, check_choice
from xopt.interp.outcome import condition_of
from xopt.ir.inline import inline
from xopt.ir.naming import Uniquifier, node_names
from xopt.ir.node import Node, postorder
from xopt.ir.ops import CALLS, EFFECTS
from xopt.ir.package import Function, callee


def to_component(function: Function, *, target: str = "asic") -> "FunctionComponent":
    """Return the hardware of a function, as it is given, for use in an Amaranth design.

    Its signature has an input for each parameter and the output `out`, all flattened. A value of
    no bits has no member. Amaranth forbids leading underscores, so members go without them.
    """
    return FunctionComponent(function, target)


class FunctionComponent(wiring.Component):  # type: ignore[misc]
    """Its own attributes start with `ir_`, to stay clear of the members."""

    def __init__(self, function: Function, target: str) -> None:
        check_choice("target", target, TARGETS)
        self.ir_target = target
        self.ir_function = function = inline(function)
        self.ir_nodes = postorder([*function.params, *function.effects, function.result])
        refuse_unbuildable(function, self.ir_nodes)
        self.ir_signals: dict[Node, Signal] = {}
        """A wire for each node. An effect's has whether it fires in bit 0, and then its data."""
        names, unique = node_names(function), Uniquifier(["out"])
        for node in self.ir_nodes:
            if width := signal_width(node):
                self.ir_signals[node] = Signal(width, name=unique(identifier(names[node])))
        self.ir_inputs = [self.ir_signals[param] for param in function.params if param.width]

        member = Uniquifier(["out", *dir(self)])
        inputs = {member(_member_name(signal.name)): signal for signal in self.ir_inputs}
        outputs = {"out": wiring.Out(function.result.width)} if function.result.width else {}
        super().__init__({name: wiring.In(len(it)) for name, it in inputs.items()} | outputs)
        for name, signal in inputs.items():
            setattr(self, name, signal)
        self.ir_outputs: list[Signal] = [getattr(self, name) for name in outputs]

    def elaborate(self, platform: Any) -> Module:
        module = Module()
        lowering = Lowering(module, self.ir_target)
        values: dict[Node, Value] = {}
        for node in self.ir_nodes:  # operands first, or Amaranth's own walks recurse too deep
            operands = [values[operand] for operand in node.operands]
            values[node] = self.ir_signals.get(node, NOTHING)
            if node.op in EFFECTS:
                position, firing = condition_of(node)
                data = [values[it] for it in node.operands[2:] if it.width]
                fires = operands[position] if firing else ~operands[position]
                module.d.comb += values[node].eq(lowering.cat([fires, *data]))
                values[node] = NOTHING
            elif node.op == "literal" and node.width:
                values[node] = lowering.lower(node, operands)
            elif node.width and node.op != "param":
                module.d.comb += values[node].eq(lowering.lower(node, operands))
        for output in self.ir_outputs:
            module.d.comb += output.eq(values[self.ir_function.result])
        return module


def signal_width(node: Node) -> int:
    if node.op in EFFECTS:
        return 1 + sum(it.width for it in node.operands[2:])
    return 0 if node.op == "literal" else node.width


def _member_name(port: str) -> str:
    name = port.lstrip("_")
    return name if name[:1].isalpha() else f"arg{name}"


def refuse_unbuildable(function: Function, nodes: list[Node]) -> None:
    for node in nodes:
        # Amaranth computes these at up to three times their width before they are cut.
        growth = 3 if node.op in _WIDENING else 1
        if node.op == "invoke":
            cause = (
                f"`{callee(node).name}` is a foreign function (#[ffi_proto]), and xopt does not "
                "instantiate Verilog templates"
            )
        elif node.op in CALLS:
            cause = (
                f"this loop may run more than {limits.DYNAMIC_TRIPS} times, too many to unroll; "
                "narrow its trip count"
            )
        elif max(node.width, signal_width(node)) * growth > limits.HARDWARE_BITS:
            most = limits.HARDWARE_BITS // growth
            cause = f"as hardware, a value of {node.op} is limited to {most} bits"
        else:
            continue
        raise XoptError(cause, function.locate(node))


_WIDENING = frozenset({
    "add", "sub", "neg", "umul", "smul", "umulp", "smulp", "sdiv", "smod", "shll", "decode",
    "bit_slice_update",
})  # fmt: skip
