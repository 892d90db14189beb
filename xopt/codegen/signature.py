"""XLS's description of a module: a `ModuleSignatureProto` in protobuf's text format."""

from collections.abc import Iterator

from xopt.codegen.interface import ChannelPorts, Elaborated, RamPorts
from xopt.codegen.textproto import Field, Message, textproto
from xopt.codegen.verilog.file import VerilogModule
from xopt.ir.spelling import quote
from xopt.ir.types import TOKEN, ArrayType, BitsType, TupleType, Type


def signature(module: VerilogModule, design: Elaborated) -> str:
    circuit, ports = module.circuit, module.ports
    control = {circuit.reset and circuit.reset.port, design.valid_in, design.valid_out}

    def name(port: str | None) -> str | None:
        return quote(ports[port][0].name) if port and len(ports[port]) == 1 else None

    fields: list[Field] = [("module_name", quote(module.name))]
    for direction, nodes in ("INPUT", circuit.inputs), ("OUTPUT", circuit.outputs):
        for port in (it for it in nodes if it not in control):
            types = list(_leaves(nodes[port].type)) if len(ports[port]) > 1 else [nodes[port].type]
            for text, type_ in zip([it.name for it in ports[port]] or [port], types, strict=True):
                fields.append(("data_ports", _port(direction, text, type_)))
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
    elif design.schedules:
        throughput = max(schedule.throughput for schedule in design.schedules.values())
        fields.append(
            ("pipeline", [("latency", _latency(design)), ("initiation_interval", throughput)])
        )
    else:
        fields.append(("unknown", []))
    for it in design.channels:
        fields.append(
            ("channel_interfaces", _channel(it, *map(name, (it.data, it.valid, it.ready))))
        )
    fields += [("rams", _ram(it, module)) for it in design.rams]
    return textproto(fields)


def _latency(design: Elaborated) -> int:
    """As XLS counts it for a proc: the top's own stages, and the flops on the way in and out."""
    flopped = {it.channel.direction for it in design.channels if it.flop in ("flop", "skid")}
    top = design.schedules.get(design.circuit.name)
    return (top.stages - 1 if top else 0) + len(flopped)


def _port(direction: str, name: str, type_: Type) -> Message:
    facts = [("direction", f"PORT_DIRECTION_{direction}"), ("name", quote(name))]
    return [*facts, ("width", type_.width), ("type", _type(type_))]


def _ram(made: RamPorts, module: VerilogModule) -> Message:
    ram = made.ram

    def channel(name: str, **roles: str) -> Message:
        fields: list[Field] = [("name", quote(name))]
        for key, role in roles.items():
            if port := made.ports.get(role):
                text = pins[0].name if len(pins := module.ports[port]) == 1 else port
                direction = "INPUT" if role == "rd_data" else "OUTPUT"
                fields.append((key, _port(direction, text, made.types[role])))
        return fields

    if ram.kind == "1RW":
        request = channel(
            ram.read_request,
            address="addr",
            read_enable="re",
            write_enable="we",
            write_data="wr_data",
            write_mask="wr_mask",
            read_mask="rd_mask",
        )
        port = [("request", request), ("response", channel(ram.response, read_data="rd_data"))]
        return [("name", quote(ram.name)), ("ram_1rw", [("rw_port", port)])]
    read = channel(ram.read_request, address="rd_addr", enable="rd_en", mask="rd_mask")
    write = channel(
        ram.write_request, address="wr_addr", data="wr_data", enable="wr_en", mask="wr_mask"
    )
    r_port = [("request", read), ("response", channel(ram.response, data="rd_data"))]
    ports = [("r_port", r_port), ("w_port", [("request", write)])]
    return [("name", quote(ram.name)), ("ram_1r1w", ports)]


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
