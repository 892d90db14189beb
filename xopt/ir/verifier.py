"""What a node's own typing cannot see: names, channels, state, ports and instantiations."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from xopt.errors import XoptError
from xopt.ir.entities import Block, Declaration, Entity, Proc
from xopt.ir.node import Node
from xopt.ir.package import Package
from xopt.ir.types import BIT, TOKEN, Type, tuple_of

T = TypeVar("T")
ChannelEnds = dict[tuple[str, str], Type | None]
"""The type of each channel, by its name and `send` or `receive`."""
_END_OF_PORT = {"in": "receive", "out": "send"}
_WRITES = ("next_value", "output_port", "register_write")
_FIFO_NEEDS = ("data_type", "depth", "bypass", "register_push_outputs", "register_pop_outputs")


def verify(package: Package) -> None:
    """Raise `XoptError` for the first fault in a package."""
    shared = _channel_ends(_by_name(package.channels, "chan").values())
    defined: dict[tuple[str, str], Entity] = {}
    for entity in package.entities:
        try:
            if (entity.keyword, entity.name) in defined:
                raise XoptError(f"{entity.keyword} `{entity.name}` is already defined")
            if isinstance(entity, Proc):
                _verify_proc(entity, shared, defined)
            elif isinstance(entity, Block):
                _verify_block(entity, defined)
        except XoptError as error:
            raise XoptError(error.cause, error.where or entity.locate()) from None
        defined[entity.keyword, entity.name] = entity


def _fault(declaration: Declaration, cause: str) -> XoptError:
    message = f"{declaration.keyword} `{declaration.name}` {cause}"
    return XoptError(message, declaration.locate())


def _by_name(declarations: Iterable[Declaration], keyword: str) -> dict[str, Declaration]:
    found: dict[str, Declaration] = {}
    for it in declarations:
        if it.keyword == keyword and found.setdefault(it.name, it) is not it:
            raise _fault(it, "is already declared")
    return found


def _unique(pairs: Iterable[tuple[str, T]], what: str) -> dict[str, T]:
    found: dict[str, T] = {}
    for name, value in pairs:
        if name in found:
            raise XoptError(f"there are two {what}s named `{name}`")
        found[name] = value
    return found


def _check_use(
    entity: Entity, node: Node, what: str, declared: Type | None, used: Type | None = None
) -> None:
    """Check that `what` exists, and has the type of the value that the node reads or writes."""
    if declared is None:
        raise XoptError(f"{node.op}: there is no {what}", entity.locate(node))
    used = used or (node.operands[0].type if node.op in _WRITES else node.type)
    if declared is not used:
        raise XoptError(f"{node.op}: {what} needs {declared}, not {used}", entity.locate(node))


def _channel_ends(channels: Iterable[Declaration]) -> ChannelEnds:
    return {
        (channel.name, end): channel.type
        for channel in channels
        for end in ("send", "receive")
        if end in channel.options["ops"]
    }


def _verify_proc(proc: Proc, ends: ChannelEnds, defined: Mapping[tuple[str, str], Entity]) -> None:
    if proc.interface is not None:
        ends = _verify_scoped_channels(proc, defined)
    elif proc.declarations:
        raise _fault(proc.declarations[0], "needs a proc with `<...>` in its signature")
    state = _unique(((it.name, it.initial.type) for it in proc.state), "state element")
    for node in proc.nodes:
        if node.op in ("state_read", "next_value"):
            _check_use(proc, node, f"state element `{node.name}`", state.get(node.name))
        elif node.op in ("send", "receive"):
            what = f"channel `{node.channel}` to {node.op} on"
            data = ends.get((node.channel, node.op))
            if node.op == "send" or data is None:
                _check_use(proc, node, what, data, data and node.operands[1].type)
            else:
                valid = [] if node.blocking else [BIT]
                _check_use(proc, node, what, tuple_of(TOKEN, data, *valid))


def _verify_scoped_channels(proc: Proc, defined: Mapping[tuple[str, str], Entity]) -> ChannelEnds:
    ports, local = proc.interface or [], _by_name(proc.declarations, "chan")
    _unique([(name, None) for name in (*(port.name for port in ports), *local)], "channel")
    ends: ChannelEnds = {(p.name, _END_OF_PORT[p.direction or ""]): p.type for p in ports}
    ends |= {(it.name, end): it.type for it in local.values() for end in ("send", "receive")}
    missing = dict(ends)
    for it in proc.declarations:
        if it.keyword == "chan_interface" and not missing.pop(
            (it.name, it.options["direction"]), None
        ):
            raise _fault(it, "matches no channel of this proc, or is repeated")
    for name, end in missing:
        raise XoptError(f"channel `{name}` has no `chan_interface` with direction={end}")
    for it in _by_name(proc.declarations, "proc_instantiation").values():
        child = defined.get(("proc", it.options["proc"]))
        if not isinstance(child, Proc) or child.interface is None:
            raise _fault(it, "needs a proc above it with `<...>` in its signature")
        if len(it.arguments) != len(child.interface):
            raise _fault(it, f"needs {len(child.interface)} channels, not {len(it.arguments)}")
        for name, port in zip(it.arguments, child.interface, strict=True):
            end = _END_OF_PORT[port.direction or ""]
            if ends.get((name, end)) is not port.type:
                raise _fault(it, f"needs a channel to {end} {port.type} on, which `{name}` is not")
    return ends


def _verify_block(block: Block, defined: Mapping[tuple[str, str], Entity]) -> None:
    ports = _unique(((port.name, port.type) for port in block.ports), "port")
    registers = _by_name(block.declarations, "reg")
    instances = _by_name(block.declarations, "instantiation")
    pins = {name: _instance_ports(it, defined) for name, it in instances.items()}
    clocks = [name for name, type_ in ports.items() if type_ is None]
    if len(clocks) > 1 or (registers and not clocks):
        raise XoptError("a block has at most one clock, and needs it for its registers")
    unconnected = {name: type_ for name, type_ in ports.items() if type_}
    for node in block.nodes:
        if node.op in ("input_port", "output_port"):
            name = node.name
            _check_use(block, node, f"unconnected port `{name}`", unconnected.pop(name, None))
        elif node.op in ("register_read", "register_write"):
            register = registers.get(node.name)
            _check_use(block, node, f"register `{node.name}`", register.type if register else None)
            resets = register is not None and "reset_value" in register.options
            if node.op == "register_write" and node.has_reset != resets:
                cause = "a register is written with `reset=` exactly when it has a `reset_value`"
                raise XoptError(cause, block.locate(node))
        elif node.op in ("instantiation_input", "instantiation_output"):
            (name, port), direction = node.attrs, node.op.removeprefix("instantiation_")
            if name not in instances or instances[name].options["kind"] != "extern":
                type_ = pins.get(name, {}).get((port, direction))
                what = f"{direction} `{port}` of instantiation `{name}`"
                # XLS accepts any type on an input, and its own test files rely on that.
                _check_use(block, node, what, type_, type_ if direction == "input" else None)
    for name in unconnected:
        raise XoptError(f"port `{name}` has no input_port or output_port node")


def _instance_ports(
    instance: Declaration, defined: Mapping[tuple[str, str], Entity]
) -> dict[tuple[str, str], Type]:
    """Return the type of each port, by name and direction. Only its template knows an extern's."""
    options = instance.options
    if options["kind"] == "fifo":
        if missing := [key for key in _FIFO_NEEDS if key not in options]:
            raise _fault(instance, f"needs `{missing[0]}=`")
        inputs = {
            "rst": BIT,
            "push_data": options["data_type"],
            "push_valid": BIT,
            "pop_ready": BIT,
        }
        outputs = {"pop_data": options["data_type"], "pop_valid": BIT, "push_ready": BIT}
        sides = {"input": inputs, "output": outputs}
        return {(name, side): it[name] for side, it in sides.items() for name in it}
    kind, key = ("block", "block") if options["kind"] == "block" else ("fn", "foreign_function")
    child = defined.get((kind, options.get(key, "")))
    if child is None:
        raise _fault(instance, f"needs `{key}=` to name a {kind} above it")
    return {
        (node.name, node.op.removesuffix("_port")): (*node.operands, node)[0].type
        for node in child.nodes
        if node.op in ("input_port", "output_port")
    }
