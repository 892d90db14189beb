"""Reads Verilog into a `Module`: finds its ports, registers and clock, and the logic between."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.verilog import rtlil
from xopt.verilog.drivers import Drivers
from xopt.verilog.logic import Logic
from xopt.verilog.memories import Memory
from xopt.verilog.module import AsyncReset, Check, Instance, Module, Register
from xopt.verilog.signals import Cell, Chunk, Signal, number, part_of, width_of
from xopt.verilog.slang import Sources, elaborate
from xopt.verilog.values import Values, output_of

_FLIP_FLOPS = ("$dff", "$dffe", "$aldff", "$aldffe")
_WITHOUT_OUTPUT = ("$memwr_v2", "$meminit_v2", "$check", "$print", "$scopeinfo")


def read_module(
    text: str,
    top: str | None = None,
    file: str = "<verilog>",
    black_boxes: Sequence[str] = (),
    defines: Sequence[str] = ("SYNTHESIS",),
) -> Module:
    """Read one self-contained text. Modules in `black_boxes` stay instances."""
    return read(Sources(name=file, text=text, top=top, black_boxes=black_boxes, defines=defines))


def read(sources: Sources) -> Module:
    modules = rtlil.parse(elaborate(sources))
    tops = [it for it in modules.values() if "blackbox" not in it.attributes]
    if len(tops) != 1:
        names = ", ".join(sorted(it.name[1:] for it in tops))
        cause = f"choose one of {names} with --top" if tops else "there is no module"
        raise XoptError(cause, sources.name)
    return _Reader(sources, tops[0], modules).module()


class _Reader:
    def __init__(
        self, sources: Sources, top: rtlil.Netlist, modules: Mapping[str, rtlil.Netlist]
    ) -> None:
        self.top = top
        self.modules = modules
        self.locate = sources.locate
        self.logic = Logic()
        self.clock: Node | None = None
        self.outputs: list[tuple[Cell, Signal]] = []
        self.given: dict[Cell, Node] = {}
        self.inputs = {
            name[1:]: self._source(name[1:], (Chunk(name, 0, wire.width),), wire.place)
            for name, wire in top.wires.items()
            if wire.direction == "input"
        }
        self.states: dict[tuple[Cell, Chunk], Node] = {}
        self.box_outputs: dict[Cell, dict[str, Node]] = {}
        memory_cells = defaultdict(list)
        for cell in top.cells:
            self._add_outputs(cell)
            memory_cells[cell.parameters.get("MEMID")].append(cell)
        self.memories = {
            name: self._memory(it, memory_cells[name]) for name, it in top.memories.items()
        }
        self.values = Values(self.logic, sources, Drivers(self.outputs), self.given, self.memories)

    def module(self) -> Module:
        top, values = self.top, self.values
        ports = {name[1:]: wire for name, wire in top.wires.items() if wire.direction}
        for name, wire in ports.items():
            if wire.direction == "inout":
                cause = f"`{name}` is a tri-state port; use separate in, out and enable ports"
                raise values.error(cause, wire.place)
        wires = _Wires(top, values)
        module = Module(
            name=top.name[1:],
            location=self.locate(top.attributes.get("src")),
            ports=list(ports),
            clock=None,
            inputs=self.inputs,
            outputs={name: wires[name] for name, it in ports.items() if it.direction == "output"},
            registers={it.value.name: it for it in self._registers()},
            instances={cell.name[1:]: self._instance(cell) for cell in self.box_outputs},
            checks=[self._check(cell) for cell in top.cells if cell.type == "$check"],
            unknowns=self.logic.unknowns,
            wires=wires,
            locations=values.locations,
        )
        self._refuse_several_drivers(module)
        if self.clock:
            module.clock = self.clock.name
            del module.inputs[self.clock.name]
            self._refuse_clock_as_data(module, self.clock)
        return module

    def _memory(self, declared: rtlil.Memory, cells: list[Cell]) -> Memory:
        try:
            return Memory(self.logic, declared, cells)
        except XoptError as too_large:
            raise XoptError(too_large.cause, self.locate(declared.place)) from None

    def _source(self, name: str, signal: Signal, place: str | None) -> Node:
        """Return a new `param`, which drives the signal."""
        cell = Cell("source", name, place)
        self.outputs.append((cell, signal))
        self.given[cell] = b.param(name, width_of(signal))
        return self.given[cell]

    def _add_outputs(self, cell: Cell) -> None:
        if cell.type in _FLIP_FLOPS:
            for chunk in cell.ports["Q"]:
                whole = chunk.width == self.top.wires[chunk.wire].width
                bits = "" if whole else f"[{chunk.low + chunk.width - 1}:{chunk.low}]"
                self.states[cell, chunk] = self._source(chunk.wire[1:] + bits, (chunk,), cell.place)
        elif box := self.modules.get(cell.type):
            self.box_outputs[cell] = {
                port: self._source(f"{cell.name[1:]}.{port}", signal, cell.place)
                for port, signal in cell.ports.items()
                if box.wires["\\" + port].direction != "input"
            }
        elif cell.type not in _WITHOUT_OUTPUT and {"Y", "Q", "DATA"} & cell.ports.keys():
            self.outputs.append((cell, output_of(cell) if any(cell.ports.values()) else ()))

    def _port(self, cell: Cell, port: str) -> Node:
        return self.values.of(cell.ports[port], cell.place)

    def _active(self, cell: Cell, port: str) -> Node:
        level = self._port(cell, port)
        return level if cell.flag(f"{port}_POLARITY") else self.logic.invert(level)

    def _registers(self) -> Iterator[Register]:
        for cell in (it for it in self.top.cells if it.type in _FLIP_FLOPS):
            self._take_clock(cell)
            offset = 0
            for chunk in cell.ports["Q"]:
                if chunk.wire not in self.values.drivers.conflicts:
                    yield self._register(cell, chunk, offset)
                offset += chunk.width
        for memory in (it for it in self.memories.values() if it.writes):
            after = memory.value
            for cell in memory.writes:
                self._take_clock(cell)
                after = memory.write(
                    after, *[self._port(cell, it) for it in ("ADDR", "DATA", "EN")]
                )
            yield Register(memory.value, after, memory.initial, memory.initialized)

    def _register(self, cell: Cell, chunk: Chunk, offset: int) -> Register:
        def bits_of(port: str) -> Node:
            return self.values.of(part_of(cell.ports[port], offset, chunk.width), cell.place)

        value, after, reset = self.states[cell, chunk], bits_of("D"), None
        if "EN" in cell.ports:
            after = self.logic.mux(self._active(cell, "EN"), after, value)
        if "ALOAD" in cell.ports and (active := self._active(cell, "ALOAD")).value != 0:
            if (loaded := bits_of("AD").value) is None:
                cause = f"the asynchronous reset of `{value.name}` must load a constant"
                raise self.values.error(cause, cell.place)
            reset = AsyncReset(active, loaded)
        self.values.locate(value, cell.place)
        initial = (self.top.wires[chunk.wire].initial or "")[chunk.low : chunk.low + chunk.width]
        return Register(value, after, number(initial), number(initial, "01"), reset)

    def _take_clock(self, cell: Cell) -> None:
        clock = self._active(cell, "CLK")
        if clock is self.clock:
            return
        if clock.op == "not":
            cause = "this takes the falling edge of a clock; only the rising edge can be read"
        elif clock not in self.inputs.values():
            cause = (
                "this clock is not a one-bit input; turn a gated or divided clock into an enable"
            )
        elif self.clock:
            names = f"`{self.clock.name}` and `{clock.name}`"
            cause = f"there are several clocks, {names}; only one can be read"
        else:
            self.clock = clock
            return
        raise self.values.error(cause, cell.place)

    def _refuse_several_drivers(self, module: Module) -> None:
        """Only a wire that is read counts: each call of a static function drives its variables."""
        roots = [*module.outputs.values()]
        roots += [node for it in module.checks for node in (it.enabled, it.condition)]
        roots += [node for it in module.instances.values() for node in it.inputs.values()]
        live = module.cone(roots) if self.values.contested else set()
        for wire in (wire for node, wire in self.values.contested.items() if node in live):
            cell = self.values.drivers.conflicts[wire]
            cause = f"`{wire[1:]}` has more than one driver, as a tri-state bus has"
            raise self.values.error(cause, (cell and cell.place) or self.top.wires[wire].place)

    def _refuse_clock_as_data(self, module: Module, clock: Node) -> None:
        roots = [*module.outputs.values()]
        roots += [node for it in module.checks for node in (it.enabled, it.condition)]
        for it in module.registers.values():
            roots += [it.next, it.reset.active] if it.reset else [it.next]
        nodes = postorder(roots)
        if clock in nodes:
            users = (module.locations.get(it) for it in nodes if clock in it.operands)
            where = next(filter(None, users), None) or module.location
            raise XoptError(f"the clock `{module.clock}` is also used as data", where)

    def _instance(self, cell: Cell) -> Instance:
        outputs = self.box_outputs[cell]
        inputs = {port: self._port(cell, port) for port in cell.ports if port not in outputs}
        return Instance(cell.type[1:], cell.parameters, inputs, outputs, self.locate(cell.place))

    def _check(self, cell: Cell) -> Check:
        label = cell.name[1:] if cell.name[0] == "\\" else None
        enabled, condition = self._port(cell, "EN"), self._port(cell, "A")
        return Check(cell.parameters["FLAVOR"], enabled, condition, label, self.locate(cell.place))


class _Wires(Mapping[str, Node]):
    """The named wires, each built when it is first looked up."""

    def __init__(self, top: rtlil.Netlist, values: Values) -> None:
        self._declared = {name[1:]: it for name, it in top.wires.items() if name[0] == "\\"}
        self._values = values

    def __getitem__(self, name: str) -> Node:
        wire = self._declared[name]
        return self._values.of((Chunk("\\" + name, 0, wire.width),), wire.place)

    def __contains__(self, name: object) -> bool:
        return name in self._declared

    def __iter__(self) -> Iterator[str]:
        return iter(self._declared)

    def __len__(self) -> int:
        return len(self._declared)
