# amaranth: UnusedElaboratable=no
"""A circuit as an Amaranth component.

Amaranth does not share expressions and recurses on their depth, so each node gets a signal. Only
`Mux` is used for choices: `Switch` becomes an `always @*`, which starts as x in some simulators.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from amaranth.hdl import Cat, ClockDomain, ClockSignal, Const, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring

from xopt.circuits.circuit import Circuit
from xopt.codegen.identifiers import identifier
from xopt.codegen.lowering.circuit import Lowered, Memory, signal_width
from xopt.codegen.ports import Pinout
from xopt.expansion.parts import tree
from xopt.ir.entities import callee
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node
from xopt.ir.values import mask

_LONGEST_CAT = 256
"""Amaranth's simulator overflows its compiler on a few thousand parts."""


def _choose(index: Value, arms: Sequence[Value]) -> Value:
    """Return `arms[index]`, or the last arm for a larger index."""
    last, used = arms[-1], (len(arms) - 1).bit_length()
    level = [*arms, *[last] * ((1 << used) - len(arms))]
    for bit in index[:used]:
        pairs = zip(level[::2], level[1::2], strict=True)
        level = [x if x is y else Mux(bit, y, x) for x, y in pairs]
    return Mux(index[used:].any(), last, level[0]) if used < len(index) else level[0]


def _plain(op: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    return lambda n, *xs: tree(op, xs)


def _signed(op: Callable[[Value, Value], Value]) -> Callable[..., Value]:
    return lambda n, x, y: op(x.as_signed(), y.as_signed())


_ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}
OPERATORS: dict[str, Callable[..., Value]] = {
    "literal": lambda n: Const(n.constant, n.width),
    "identity": lambda n, x: x,
    "bit_slice": lambda n, x: x[n.start : n.start + n.width],
    "concat": lambda n, *xs: Cat(*reversed(xs)),
    "sign_ext": lambda n, x: x.as_signed(),
    "not": lambda n, x: ~x,
    "neg": lambda n, x: -x,
    "and": _plain(operator.and_),
    "or": _plain(operator.or_),
    "xor": _plain(operator.xor),
    "and_reduce": lambda n, x: x.all(),
    "or_reduce": lambda n, x: x.any(),
    "xor_reduce": lambda n, x: x.xor(),
    "add": _plain(operator.add),
    "sub": _plain(operator.sub),
    "umul": _plain(operator.mul),
    "smul": _signed(operator.mul),
    "udiv": lambda n, x, y: Mux(y.any(), x // y, mask(n.width)),
    "umod": _plain(operator.mod),  # Amaranth's remainder by zero is 0, like XLS's
    "eq": _plain(operator.eq),
    "ne": _plain(operator.ne),
    **{f"u{name}": _plain(op) for name, op in _ORDERS.items()},
    **{f"s{name}": _signed(op) for name, op in _ORDERS.items()},
    "shll": _plain(operator.lshift),
    "shrl": _plain(operator.rshift),
    "shra": lambda n, x, by: x.as_signed() >> by,
    "sel": lambda n, index, *arms: _choose(index, arms),
}
"""Each core op but calls and reads of memories. The signal cuts or extends the value."""


class CircuitComponent(wiring.Component):  # type: ignore[misc]
    """Its own attributes start with `ir_`, to stay clear of the members.

    Its registers are in the domain `sync`. With `standalone`, that is a domain of its own. The
    circuit must have the bodies of its foreign functions in place.
    """

    def __init__(self, circuit: Circuit, target: str, *, split: bool, standalone: bool) -> None:
        self.ir_circuit, self.ir_target = circuit, target
        self.ir_domain: Any = ClockDomain("sync", reset_less=True) if standalone else None
        self.ir_pinout = pinout = Pinout(
            circuit if standalone else replace(circuit, clock=None), split=split
        )
        self.ir_pins = {
            pin.name: Signal(pin.width, name=pin.name) for pin in (*pinout.inputs, *pinout.outputs)
        }
        self.ir_effects = [Signal(signal_width(it), name=it.op) for it in circuit.effects]
        """For each effect, whether it fires in bit 0, and then its data."""
        member = Uniquifier(dir(self))
        flows = [(pinout.outputs, wiring.Out), (pinout.inputs, wiring.In)]
        members = {
            member(member_name(pin.name)): (self.ir_pins[pin.name], flow)
            for pins, flow in flows
            for pin in pins
        }
        ordered = sorted(members.items(), key=lambda item: item[1][1] is wiring.Out)
        super().__init__({name: flow(len(signal)) for name, (signal, flow) in ordered})
        for name, (signal, _) in ordered:
            setattr(self, name, signal)

    def elaborate(self, platform: Any) -> Module:
        module, circuit = Module(), self.ir_circuit
        if self.ir_domain:
            module.domains.sync = self.ir_domain
        lowered = Lowered(circuit, self.ir_target, self.ir_pinout)
        pins = self.ir_pins
        values = _Builder(module, lowered).build({it: pins[n] for it, n in lowered.pins.items()})
        for name, node in lowered.outputs.items():
            module.d.comb += pins[name].eq(values[node])
        for signal, effect in zip(self.ir_effects, circuit.effects, strict=True):
            module.d.comb += signal.eq(values[lowered.effects[effect]])
        return module


def member_name(port: str) -> str:
    name = port.lstrip("_")
    return name if name[:1].isalpha() else f"arg{name}"


class _Builder:
    def __init__(self, module: Module, lowered: Lowered) -> None:
        self.module, self.lowered = module, lowered
        self.stores = {it.array: self._store(it) for it in lowered.memories}
        self.domains: dict[Node, str] = {}

    def build(self, inputs: Mapping[Node, Value]) -> dict[Node, Value]:
        lowered, values = self.lowered, dict(inputs)
        for it in lowered.registers:
            name = identifier(it.current.name)
            values[it.current] = Signal(it.current.width, name=name, init=it.initial)
        self._logic([it for it in lowered.nodes if it not in self.stores], values)
        for it in lowered.registers:
            current, data = values[it.current], values[it.data]
            data = Mux(values[it.enable], data, current) if it.enable else data
            self._load(current, data, it.reset, it.asynchronous, values)
        for store in lowered.memories:
            self._write(store, values)
        return values

    def _wire(self, value: Value, width: int, name: str = "") -> Value:
        signal = Signal(width, name=name and identifier(name))
        self.module.d.comb += signal.eq(value)
        return signal

    def _logic(self, nodes: Sequence[Node], values: dict[Node, Value]) -> None:
        for node in (it for it in nodes if it.op != "param"):
            operands = [values[it] for it in node.operands if it not in self.stores]
            while node.op == "concat" and len(operands) > _LONGEST_CAT:
                starts = range(0, len(operands), _LONGEST_CAT)
                runs = (Cat(*operands[i : i + _LONGEST_CAT][::-1]) for i in starts)
                operands = [self._wire(it, len(it)) for it in runs]
            if node.op == "invoke":
                inner = dict(zip(callee(node).params, operands, strict=True))
                self._logic(callee(node).nodes, inner)
                value = inner[callee(node).result]
            elif node.op == "array_index":
                value = self._read(self.stores[node.operands[0]], operands[0])
            else:
                value = OPERATORS[node.op](node, *operands)
            name = self.lowered.core.names.get(node, "")
            is_free = node.op == "literal" or (node.op in ("bit_slice", "invoke") and not name)
            values[node] = value if is_free else self._wire(value, node.width, name)

    def _load(
        self,
        register: Signal,
        data: Value,
        reset: Node | None,
        asynchronous: bool,
        values: Mapping[Node, Value],
    ) -> None:
        """A synchronous reset is a `Mux`: Amaranth's own is an `always @*`."""
        module, domain = self.module, "sync"
        if reset and not asynchronous:
            data = Mux(values[reset], register.init, data)
        elif reset:
            if reset not in self.domains:
                self.domains[reset] = name = f"cleared{len(self.domains)}"
                module.domains += (cleared := ClockDomain(name, async_reset=True, local=True))
                module.d.comb += [cleared.clk.eq(ClockSignal()), cleared.rst.eq(values[reset])]
            domain = self.domains[reset]
        module.d[domain] += register.eq(data)

    def _store(self, it: Memory) -> memory.Memory | list[Signal]:
        """Amaranth's memories have no reset, so one that needs it is a register for each entry."""
        width = it.array.width // len(it.contents)
        if it.reset:
            return [Signal(width, name=f"entry{i}", init=v) for i, v in enumerate(it.contents)]
        store = memory.Memory(shape=width, depth=len(it.contents), init=it.contents)
        self.module.submodules += store
        return store

    def _read(self, store: memory.Memory | list[Signal], address: Value) -> Value:
        if isinstance(store, list):
            return _choose(address, store)
        port = store.read_port(domain="comb")
        self.module.d.comb += port.addr.eq(address)
        return port.data

    def _write(self, it: Memory, values: Mapping[Node, Value]) -> None:
        store = self.stores[it.array]
        writes = [[values[node] for node in write] for write in it.writes]
        if isinstance(store, list):
            for i, entry in enumerate(store):
                value = entry
                for enable, address, data in writes:
                    value = self._wire(Mux(enable & (address == i), data, value), len(entry))
                self._load(entry, value, it.reset, it.asynchronous, values)
            return
        for i, (enable, address, data) in enumerate(writes):
            # Amaranth does not say which of two writes to one entry wins.
            is_overwritten = Cat(on & (at == address) for on, at, _ in writes[i + 1 :]).any()
            port = store.write_port()
            self.module.d.comb += [port.addr.eq(address), port.data.eq(data)]
            self.module.d.comb += port.en.eq(enable & ~is_overwritten)
