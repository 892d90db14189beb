"""A function as a circuit: combinational, or a pipeline that takes a call in every cycle."""

from typing import cast

from xopt.circuits.circuit import Circuit
from xopt.circuits.netlist import ON, Netlist
from xopt.codegen.datapath import Datapath, handshake, reset_of
from xopt.codegen.interface import Elaborated, refuse_long_loops
from xopt.codegen.options import CodegenOptions
from xopt.codegen.pipelining import pipeline, with_operators
from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.entities import Function
from xopt.ir.inline import inline
from xopt.ir.naming import Uniquifier
from xopt.ir.node import postorder
from xopt.ir.ops import EFFECTS
from xopt.ir.types import BIT


def elaborate_function(function: Function, options: CodegenOptions, target: str) -> Elaborated:
    """The circuit's last inputs are the parameters, and its first output is the result."""
    function = inline(function)
    refuse_long_loops(function)
    if options.pipelined:
        return _pipeline(function, options, target)
    if options.input_valid_signal:
        raise XoptError("--input-valid-signal needs --pipeline-stages or --clock-period-ps")
    function = with_operators(function, options, target)
    unique = Uniquifier([options.output_port_name])
    circuit = Circuit(
        name=function.name,
        place=function.place,
        origins=function.origins,
        inputs={unique(param.name): param for param in function.params},
        outputs={options.output_port_name: function.result},
        effects=function.effects,
    )
    return Elaborated(circuit, scheduled=function)


def _pipeline(function: Function, options: CodegenOptions, target: str) -> Elaborated:
    problem, plan = pipeline(function, options, target)
    ends, result = problem.last, problem.last[-1]
    latency = plan.stages - 1 + options.flop_inputs + options.flop_outputs
    stage = {node: at + options.flop_inputs for node, at in plan.stage.items()}
    stage |= dict.fromkeys(function.params, 0) | dict.fromkeys(ends, latency)

    net = Netlist(function)
    net.add_clock(reset_of(options))
    out = net.port_name(options.output_port_name)
    valid_in, valid_out = (
        name and net.port_name(name)
        for name in (options.input_valid_signal, options.output_valid_signal)
    )
    valid = [net.input(valid_in, BIT) if valid_in else ON]
    for at in range(latency):
        valid.append(net.load(net.wire(f"p{at}_valid"), valid[-1]) if valid_in else ON)
        net.stages[valid[-1]] = at
    datapath = Datapath(net, problem.entity, stage, valid, options)
    for node in postorder([*function.params, *ends]):
        if node.op == "param":
            datapath.define(node, net.input(net.port_name(node.name), node.type))
        elif node is not result:
            datapath.define(node, copy := datapath.copy(node))
            if node.op in EFFECTS:
                net.add_effect(copy, valid[-1])
                datapath.define(node, b.flat_literal(0, node.type))
    net.outputs[out] = datapath.read(result.operands[0], result)
    datapath.close()
    if valid_out:
        net.outputs[valid_out] = handshake(net, valid[-1], options)
    schedules, scheduled = {function.name: plan}, cast(Function, problem.entity)
    circuit = net.finish()
    circuit.listed_first = valid_out if options.like_xls else None
    return Elaborated(circuit, schedules, latency, valid_in, valid_out, scheduled=scheduled)
