"""What a proof of a design's Verilog shows, and on what conditions, in words."""

from collections.abc import Iterator

from xopt.codegen.hardware import Hardware
from xopt.ir.entities import Function, Proc


def claim(hardware: Hardware) -> str:
    text = ", ".join([_behavior(hardware), *_conditions(hardware)])
    if hardware.elaborated.circuit.effects:
        text += "; asserts, traces and covers are not part of the proof"
    return text


def _behavior(hardware: Hardware) -> str:
    made, name = hardware.elaborated, hardware.top.name
    if isinstance(hardware.top, Proc):
        return "under any stalls, what each channel carries is the IR's values, once each, in order"
    if not isinstance(hardware.top, Function):
        return f"in every cycle, each output is that of the block `{name}`"
    text = f"for all inputs, `{next(iter(made.circuit.outputs))}` is the result of `{name}`"
    if made.latency:
        text += f" {made.latency} cycle{'s' * (made.latency > 1)} after the call"
    return text + f", and `{made.valid_out}` is 1 just then" * bool(made.valid_out)


def _conditions(hardware: Hardware) -> Iterator[str]:
    made, top = hardware.elaborated, hardware.top
    depends_on_start = made.valid_out if isinstance(top, Function) else True
    if made.circuit.registers and depends_on_start and not hardware.options.initial_values:
        resets = made.circuit.reset and isinstance(top, Function | Proc)
        yield "after a reset" if resets else "once its registers have their starting values"
    streams = [ports for ports in made.channels if ports.channel.direction == "in" and ports.valid]
    if any(ports.ready for ports in streams):
        yield "if each input holds its offer until it is taken"
    for port in (ports.data for ports in streams if not ports.ready):
        yield f"if `{port}` comes only when it can be taken"
    if made.steady_inputs and any(it.ready in made.circuit.inputs for it in made.channels):
        yield "if each single-value input holds still while an output waits"
    for port in (ports.data for ports in made.channels if ports.is_wire):
        yield f"if `{port}` is read only as it is sent"
    for ram in made.rams:
        yield f"if the RAM `{ram.ram.name}` answers a read in the next cycle"
    if any(node.op == "invoke" for node in made.circuit.nodes):
        yield "if your own modules compute their functions' bodies"
