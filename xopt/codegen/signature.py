"""XLS's description of a module: a `ModuleSignatureProto` in protobuf's text format."""

from collections.abc import Iterator, Sequence

from xopt.codegen.interface import ChannelPorts, Elaborated
from xopt.codegen.verilog.file import VerilogModule
from xopt.ir.spelling import quote
from xopt.ir.types import TOKEN, ArrayType, BitsType, TupleType, Type

Message = Sequence[tuple[str, "str | int | Message | None"]]
"""Fields in order. A string stands as it is, so text must be quoted. None is left out."""


def signature(module: VerilogModule, design: Elaborated) -> str:
    circuit, ports = module.circuit, module.ports
    control = {circuit.reset and circuit.reset.port, design.valid_in, design.valid_out}

    def name(port: str | None) -> str | None:
        return quote(ports[port][0].name) if port and len(ports[port]) == 1 else None

    fields: list[tuple[str, str | Message | None]] = [("module_name", quote(module.name))]
    for direction, nodes in ("INPUT", circuit.inputs), ("OUTPUT", circuit.outputs):
        for port in (it for it in nodes if it not in control):
            types = list(_leaves(nodes[port].type)) if len(ports[port]) > 1 else [nodes[port].type]
            for text, type_ in zip([it.name for it in ports[port]] or [port], types, strict=True):
                facts = [("direction", f"PORT_DIRECTION_{direction}"), ("name", quote(text))]
                fields.append(
                    ("data_ports", [*facts, ("width", type_.width), ("type", _type(type_))])
                )
    fields.append(("clock_name", module.clock and quote(module.clock)))
    if reset := circuit.reset:
        kind = [("asynchronous", reset.asynchronous), ("active_low", reset.active_low)]
        data_path = ("reset_data_path", module.options.reset_data_path)
        fields.append(("reset", [("name", name(reset.port)), *kind, data_path]))
    if not circuit.clock:
        fields.append(("combinational", []))
    elif design.schedules and design.timing is None:
        valid = [("input_name", name(design.valid_in)), ("output_name", name(design.valid_out))]
        handshake = ("pipeline_control", [("valid", valid)] if design.valid_in else None)
        fields.append(
            ("pipeline", [("latency", design.latency), ("initiation_interval", 1), handshake])
        )
    else:
        fields.append(("unknown", []))
    for it in design.channels:
        fields.append(
            ("channel_interfaces", _channel(it, *map(name, (it.data, it.valid, it.ready))))
        )
    return "".join(f"{line}\n" for line in _lines(fields))


def _channel(
    ports: ChannelPorts, data: str | None, valid: str | None, ready: str | None
) -> Message:
    channel = ports.channel
    kind = "single_value" if channel.single_value else "streaming"
    flow = valid and f"CHANNEL_FLOW_CONTROL_{'READY_VALID' if ready else 'VALID_DATA'}"
    names = [("data_port_name", data), ("ready_port_name", ready), ("valid_port_name", valid)]
    return [
        ("channel_name", quote(channel.name)),
        ("direction", f"CHANNEL_DIRECTION_{'RECEIVE' if channel.direction == 'in' else 'SEND'}"),
        ("type", _type(channel.type)),
        ("kind", f"CHANNEL_KIND_{kind.upper()}"),
        (kind, [("flow_control", flow), *names]),
        ("flop_kind", f"FLOP_KIND_{ports.flop.upper()}"),
    ]


def _leaves(type_: Type) -> Iterator[Type]:
    if isinstance(type_, TupleType):
        yield from (leaf for element in type_.elements for leaf in _leaves(element))
    elif type_.width:
        yield type_


def _type(type_: Type) -> Message:
    if isinstance(type_, BitsType):
        return [("type_enum", "BITS"), ("bit_count", type_.width)]
    if isinstance(type_, ArrayType):
        element = ("array_element", _type(type_.element))
        return [("type_enum", "ARRAY"), ("array_size", type_.size), element]
    elements = [("tuple_elements", _type(element)) for element in type_.elements]
    return [("type_enum", "TOKEN" if type_ is TOKEN else "TUPLE"), *elements]


def _lines(message: Message) -> Iterator[str]:
    for key, value in message:
        if isinstance(value, str | int):
            yield f"{key}: {str(value).lower() if isinstance(value, bool) else value}"
        elif value is not None:
            yield from (f"{key} {{", *(f"  {line}" for line in _lines(value)), "}")
