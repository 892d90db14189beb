"""One module: its ports, its functions, and its logic and registers, stage by stage."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from xopt.circuits.circuit import Circuit
from xopt.codegen import foreign
from xopt.codegen.identifiers import identifier, unqualified
from xopt.codegen.lowering.circuit import Lowered
from xopt.codegen.options import CodegenOptions
from xopt.codegen.ports import Pinout
from xopt.codegen.verilog import registers
from xopt.codegen.verilog.expressions import GAP, Text, literal, range_of, statement
from xopt.codegen.verilog.layout import Layout
from xopt.codegen.verilog.logic import Logic, function_lines
from xopt.codegen.verilog.monitors import monitors
from xopt.codegen.verilog.operators import with_modules
from xopt.ir.entities import UNKNOWN, Function, Origin, callee
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node

_FEWEST_PACKED, _LONGEST_PACKED = 32, 90


class Written(NamedTuple):
    """A module that is already in the file."""

    name: str
    pinout: Pinout
    signals: frozenset[str]
    """All the names that it declares."""
    names: Mapping[Node, str]
    """The signal that holds each node, in it or below it, if there is one."""


class FileContext(NamedTuple):
    """What a module needs from the file around it."""

    target: str
    options: CodegenOptions
    child: Callable[[Circuit], Written]
    wrapper: Callable[[Function], str]
    source_line: Callable[[Origin], str]
    reset: str | None


class _Placed(NamedTuple):
    module: str
    name: str
    pins: Mapping[str, Node | None]
    """The core node on each pin; None on the clock."""
    results: Sequence[Node] = ()
    """Only a built operator lists them."""


class ModuleWriter:
    def __init__(self, circuit: Circuit, name: str, pinout: Pinout, context: FileContext) -> None:
        circuit, copies = with_modules(circuit)
        self.circuit, self.pinout, self.context = circuit, pinout, context
        self.signals = {name, *pinout.names}
        self._unique = Uniquifier(self.signals)
        self.lowered = lowered = Lowered(circuit, context.target, pinout)
        self.names: dict[Node, str] = {}
        self._leaves = dict(lowered.pins)
        stored = [it.current for it in lowered.registers] + [it.array for it in lowered.memories]
        self._leaves |= {it: self._take(lowered.name_of(it)) for it in stored}
        self._placed = [*self._instances(), *map(self._foreign, lowered.calls)]
        driven = {it: pin for pin, it in lowered.outputs.items()}
        self._results = [it for it in lowered.results if it not in driven]
        self._operators = {it: placed for placed in self._placed for it in placed.results}
        """The instance behind each result of a built operator."""
        self._leaves |= {
            it: driven.get(it) or self._take(lowered.name_of(it)) for it in lowered.results
        }
        # The IR's names come first, so that none of them has to give way to one that is made up.
        named = (it for it in lowered.nodes if it in lowered.core.names and it not in self._leaves)
        self._wire_names = {
            it: pin for pin, it in lowered.outputs.items() if self._is_port(it, pin)
        }
        self._ports = set(self._wire_names)
        for node in (it for it in named if it.operands and it not in self._ports):
            self._wire_names[node] = self._take(lowered.name_of(node))
        self._functions = {
            it: self._take(lowered.core.functions[it].name) for it in lowered.functions
        }
        self.logic = Logic(
            lowered.nodes,
            lowered.roots,
            self._leaves,
            [*self._wire_names, *registers.edge_wires(lowered)],
            lambda it: self._wire_names.get(it) or self._take(lowered.name_of(it)),
            self._functions,
            lambda it: lowered.values.get(lowered.sources.get(it, it)) is not it,
        )
        for node in circuit.nodes:
            value = lowered.effects.get(node) or lowered.values.get(node)
            if value and (value in self._leaves or value in self.logic.wires):
                self.names[node] = self.logic.texts[value].code
        self._effects = {it: self.names[it] for it in circuit.effects}
        self.names |= {node: self.names[it] for node, it in copies.items() if it in self.names}

    def _take(self, wanted: str) -> str:
        self.signals.add(name := self._unique(identifier(wanted)))
        return name

    def _is_port(self, node: Node, pin: str) -> bool:
        """Whether a node can do without a wire of its own, since an output can be read too."""
        return bool(node.operands) and identifier(self.lowered.core.names.get(node, pin)) == pin

    def _instances(self) -> Iterator[_Placed]:
        for instance in self.circuit.instances:
            child = self.context.child(instance.module)
            wanted = f"u_{unqualified(instance.name).lstrip('_')}"
            while (name := self._take(wanted)) in child.signals:
                pass  # a signal in the child would hide it
            self.names |= {node: f"{name}.{it}" for node, it in child.names.items()}
            pins: dict[str, Node | None] = dict.fromkeys(filter(None, [child.pinout.clock]))
            for port, node in (*instance.inputs.items(), *instance.outputs.items()):
                pins |= {it.name: self.lowered.values[node] for it in child.pinout.ports[port]}
            results = [self.lowered.values[it] for it in instance.outputs.values()]
            yield _Placed(child.name, name, pins, results * instance.is_operator)

    def _foreign(self, call: Node) -> _Placed:
        ports = zip(foreign.port_names(callee(call)), (*call.operands, call), strict=True)
        pins = {port: self.lowered.values[it] for port, it in ports if it.width}
        return _Placed(
            self.context.wrapper(callee(call)), self._take(f"u_{self.lowered.labels[call]}"), pins
        )

    def text(self) -> str:
        """Return all of the module that follows its name."""
        lowered, pinout = self.lowered, self.pinout
        ports = [f"  input wire {pinout.clock}"] * bool(pinout.clock)
        for direction, pins in ("input", pinout.inputs), ("output", pinout.outputs):
            ports += [f"  {direction} wire {range_of(it.width)}{it.name}" for it in pins]
        driven = (it for it in lowered.nodes if it in self.logic.wires or it in self._operators)
        layout = Layout(lowered, dict.fromkeys(driven))
        counter = self._take("i") if any(map(registers.is_uniform, lowered.memories)) else ""
        reset = next((it.name for it in pinout.ports.get(self.context.reset or "", ())), None)
        signals = {"clk": pinout.clock, "rst": reset}
        body = [
            list(self._declarations(layout, counter)),
            *(list(self._stage(layout, at, counter)) for at in layout.stages),
            *(list(self._instance(it)) for it in self._placed if not it.results),
            list(self._outputs()),
            list(self._initial(layout, counter)),
            monitors(self._effects, signals, self.context.options, self._take),
        ]
        functions = [
            list(function_lines(lowered.core, it, self._functions, self.signals))
            for it in lowered.functions
        ]
        paragraphs = "\n".join("\n".join(lines) + "\n" for lines in (*functions, *body) if lines)
        header = ",\n".join(ports)
        return (
            f"(\n{header}\n);\n{paragraphs}endmodule\n" if ports else f";\n{paragraphs}endmodule\n"
        )

    def _declared(self, keyword: str, node: Node) -> str:
        return f"{keyword} {range_of(node.width)}{self.logic.texts[node].code}"

    def _declarations(self, layout: Layout, counter: str) -> Iterator[str]:
        lowered = self.lowered
        for it in (it.current for it in lowered.registers if it.current in layout.early):
            yield f"  {self._declared('reg', it)};"
        for memory in lowered.memories:
            yield registers.declaration(memory, self._leaves[memory.array])
        if counter:
            yield f"  integer {counter};"
        results = (it for it in self._results if it not in self._operators or it in layout.early)
        early = (it for it in self.logic.wires if it in layout.early and it not in self._ports)
        yield from (f"  {self._declared('wire', it)};" for it in (*results, *early))

    def _stage(self, layout: Layout, at: int, counter: str) -> Iterator[str]:
        if len(layout.stages) > 1:
            yield f"  // ===== Stage {at}"
        yield from self._wires(layout.wires[at], layout.early | self._ports)
        loaded = layout.registers[at]
        yield from (
            f"  {self._declared('reg', it.current)};"
            for it in loaded
            if it.current not in layout.early
        )
        clocked = registers.Clocked(self.pinout.clock or "", self.logic.texts)
        yield from clocked.registers(loaded)
        for memory in layout.memories[at]:
            yield from clocked.memory(memory, counter)

    def _wires(self, nodes: Sequence[Node], declared: Container[Node]) -> Iterator[str]:
        """A source line is cited where it changes."""
        texts, wires, line = self.logic.texts, self.logic.wires, ""
        for are_xors, group in groupby(nodes, lambda it: _is_xor_bit(it) and it not in declared):
            if len(run := list(group)) >= _FEWEST_PACKED and are_xors:
                yield from self._xor_network(run)
                line = ""
                continue
            for node in run:
                if placed := self._operators.get(node):
                    yield from self._operator(placed, declared) if self._is_first(node) else ()
                    continue
                name = texts[node].code
                target = f"assign {name}" if node in declared else self._declared("wire", node)
                line, previous = self._line(node) or line, line
                yield statement(f"{target} = {wires[node]};", 2, line * (line != previous))

    def _is_first(self, result: Node) -> bool:
        return result is min(self._operators[result].results, key=lambda it: it.serial)

    def _operator(self, placed: _Placed, declared: Container[Node]) -> Iterator[str]:
        for it in placed.results:
            if it in self._results and it not in declared:
                yield statement(f"{self._declared('wire', it)};", 2, self._line(it))
        pins = (f".{pin}({self.logic.texts[it].nested})" for pin, it in placed.pins.items() if it)
        yield statement(f"{placed.module} {placed.name} ({f',{GAP}'.join(pins)});", 2)

    def _xor_network(self, nodes: Sequence[Node]) -> Iterator[str]:
        """The gates of a CRC or a hash mean nothing one by one, so they share lines."""
        cited = ", ".join(sorted({*filter(None, map(self._line, nodes))}))
        yield f"  // A network of XORs{cited and f', from {cited}'}."
        gates = (Text(f"{self.logic.texts[it].code} = {self.logic.wires[it]}") for it in nodes)
        packed = (it.flat if len(it.code) < _LONGEST_PACKED else it.nested for it in gates)
        yield statement(f"wire {f',{GAP}'.join(packed)};", 2)

    @property
    def origins(self) -> dict[str, Origin]:
        """Where the value of each wire and output comes from."""
        named = {self.logic.texts[node].code: node for node in self.logic.wires}
        return {name: self._origin(it) for name, it in {**self.lowered.outputs, **named}.items()}

    def _origin(self, node: Node) -> Origin:
        return self.circuit.origins.get(self.lowered.sources.get(node, node), UNKNOWN)

    def _line(self, node: Node) -> str:
        return self.context.source_line(self._origin(node))

    def _instance(self, placed: _Placed) -> Iterator[str]:
        texts = self.logic.texts
        pins = [
            f".{pin}({texts[it].nested if it else self.pinout.clock})"
            for pin, it in placed.pins.items()
        ]
        yield f"  {placed.module} {placed.name} ("
        yield from (statement(it + "," * (it is not pins[-1]), 4) for it in pins)
        yield "  );"

    def _outputs(self) -> Iterator[str]:
        for pin, node in self.lowered.outputs.items():
            if (code := self.logic.texts[node].code) != pin:
                yield statement(f"assign {pin} = {code};", 2)

    def _initial(self, layout: Layout, counter: str) -> Iterator[str]:
        """A table has its contents whatever the options say."""
        wanted, lines = self.context.options.initial_values, []
        for it in (it for at in layout.stages for it in layout.registers[at] if wanted):
            lines.append(f"{self._leaves[it.current]} = {literal(it.initial, it.data.width)};")
        for memory in (it for it in self.lowered.memories if wanted or not it.writes):
            lines += registers.fill(memory, self._leaves[memory.array], "=", counter)
        if lines:
            yield from ("  initial begin", *(statement(it, 4) for it in lines), "  end")


def _is_xor_bit(node: Node) -> bool:
    return node.width == 1 and node.op in ("xor", "bit_slice")
