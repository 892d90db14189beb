"""A design's Verilog, read back and given the ports and register names of its circuit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from xopt.circuits.circuit import Circuit, Register, State
from xopt.codegen import foreign
from xopt.codegen.verilog.file import VerilogModule
from xopt.ir import builder as b
from xopt.ir.entities import Function
from xopt.ir.node import Node
from xopt.ir.values import mask
from xopt.signoff.logic import Logic
from xopt.signoff.verdict import refuted
from xopt.verilog.module import Instance, Module
from xopt.verilog.reader import read_module


def read_back(written: VerilogModule, text: str, wanted: Logic) -> Logic:
    """Only the wires that have a namesake in `wanted` are looked up."""
    functions = {wrapper: function for function, wrapper in written.foreign.items()}
    for name, function in functions.items():  # slang would look for the user's modules in it
        header, body = foreign.wrapper(function, name).split("\n", 1)
        text = text.replace(f"{header}\n{body}", f"{header} endmodule\n" + "\n" * body.count("\n"))
    module = read_module(text, written.name, f"{written.name}.v", black_boxes=[*functions])
    _check_ports(written, module, wanted)
    named = (name for name in wanted.wires if name not in wanted.state)
    logic = _logic_of(module, [name for name in named if name in module.wires])
    state, drivers = _named_state(module, logic, wanted, written.options.initial_values)
    inputs = {port: b.param(port, node.width) for port, node in wanted.inputs.items()}
    for port, node in inputs.items():
        drivers |= _slices(node, [module.inputs[pin.name] for pin in reversed(written.ports[port])])
    for instance in module.instances.values():
        if instance.module in functions:  # the outputs of any other black box may be anything
            drivers.update(_foreign_call(instance, functions[instance.module]))
    outputs = {
        port: b.concat(*[logic.outputs[pin.name] for pin in written.ports[port]])
        for port in wanted.outputs
    }
    cleared = dict(logic.cleared)
    for name, (current, _, _) in state.items():
        if len(words := _words_of(module, name)) > 1:
            cleared[current] = b.array(*[cleared.get(word, word) for word in words])
    return Logic(inputs, outputs, state, logic.wires, drivers, cleared)


def _logic_of(module: Module, wires: Sequence[str]) -> Logic:
    """An asynchronous reset takes effect within the cycle, as it does in a circuit."""
    registers = [
        Register(value, after, None, reset.active, reset.value, asynchronous=True)
        if reset
        else Register(value, after)
        for value, after, _, _, reset in module.registers.values()
    ]
    circuit = Circuit(
        name=module.name, inputs=module.inputs, outputs=module.outputs, registers=registers
    )
    machine, count = circuit.machine(module.wires[name] for name in wires), len(module.outputs)
    pairs = zip(module.registers.items(), machine.state, strict=True)
    return Logic(
        module.inputs,
        dict(zip(module.outputs, machine.outputs[:count], strict=True)),
        {name: state._replace(initial=register.initial) for (name, register), state in pairs},
        dict(zip(wires, machine.outputs[count:], strict=True)),
        cleared=circuit.cleared(),
    )


def _check_ports(written: VerilogModule, module: Module, wanted: Logic) -> None:
    def pins(ports: Iterable[str]) -> dict[str, int]:
        return {name: width for port in ports for name, width in written.ports[port]}

    inputs = {name: node.width for name, node in module.inputs.items()}
    outputs = {name: node.width for name, node in module.outputs.items()}
    if module.clock not in (None, written.clock):
        raise refuted(f"its registers are clocked by `{module.clock}`")
    if written.clock and not module.clock:
        inputs.pop(written.clock, None)
    for given, right in (inputs, pins(wanted.inputs)), (outputs, pins(wanted.outputs)):
        for name in given | right:
            if (has := given.get(name, "no")) != (should := right.get(name, "none")):
                raise refuted(f"its port `{name}` has {has} bits, and should have {should}")


def _named_state(
    module: Module, logic: Logic, wanted: Logic, has_initial_values: bool
) -> tuple[dict[str, State], dict[Node, Node]]:
    """Return the registers under the circuit's names, and drivers for those that were joined."""
    unnamed = {register.value: name for name, register in module.registers.items()}
    state: dict[str, State] = {}
    drivers: dict[Node, Node] = {}
    for name, promised in wanted.state.items():
        words = _words_of(module, name)
        if len(words) == 1 and (constant := words[0].value) is not None:  # it is never loaded
            state[name] = State(words[0], words[0], constant)
        if not words or len(unnamed.keys() & words) < len(words):
            continue
        parts = [unnamed.pop(word) for word in words]
        current, after = words[0], logic.state[parts[0]].next
        if len(words) > 1:
            after = b.array(*[logic.state[part].next for part in parts])
            current = b.param(name, after.type)
            drivers |= {it: b.array_index(current, b.literal(i, 32)) for i, it in enumerate(words)}
        initial = initialized = 0
        for register in (module.registers[part] for part in reversed(parts)):
            initial = initial << register.value.width | register.initial
            initialized = initialized << register.value.width | register.initialized
        # A bit with no initial value may start as anything. If it needs one, take the wrong one.
        filler = ~promised.initial if has_initial_values else promised.initial
        initial = initial & initialized | filler & ~initialized & mask(current.width)
        state[name] = State(current, after, initial)
    return {f"other {name}": logic.state[name] for name in unnamed.values()} | state, drivers


def _words_of(module: Module, name: str) -> Sequence[Node]:
    """A memory with an asynchronous reset is read as a register for each word, word 0 first."""
    if name in module.registers:
        return [module.registers[name].value]
    if wire := module.wires.get(name):
        return wire.operands if wire.op == "concat" else [wire]
    return []


def _slices(whole: Node, parts: Iterable[Node]) -> Mapping[Node, Node]:
    """Return the bits of the whole that each part stands for, the first part lowest."""
    low, slices = 0, {}
    for part in parts:
        slices[part] = whole[low : low + part.width]
        low += part.width
    return slices


def _foreign_call(instance: Instance, function: Function) -> Iterator[tuple[Node, Node]]:
    """Yield wires and their drivers, which make the instance a call of its function."""
    *ports, result = foreign.port_names(function)
    pairs = zip(ports, function.params, strict=True)
    arguments = {port: b.param(port, param.type) for port, param in pairs}
    for port, argument in arguments.items():
        if port in instance.inputs and instance.inputs[port].width == argument.width:
            yield argument, instance.inputs[port]
    if result in instance.outputs and instance.outputs[result].width == function.result.width:
        yield instance.outputs[result], b.invoke(function, *arguments.values())
