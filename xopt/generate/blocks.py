"""Random hierarchies of blocks, with registers and FIFOs. None has a combinational loop."""

from collections.abc import Callable

from xopt.generate.logic import Dice, Logic, declared
from xopt.generate.state import random_cell
from xopt.ir import builder as b
from xopt.ir.entities import Attribute, Block, Declaration, Port
from xopt.ir.node import Node, postorder
from xopt.ir.package import Package
from xopt.ir.types import BIT, Type

_DEEPEST = 2


def random_blocks(dice: Dice, size: int) -> Package:
    hierarchy = _Hierarchy(dice)
    top = hierarchy.add(size, 0)
    return Package("fuzz", [*hierarchy.blocks], top)


class _Hierarchy:
    def __init__(self, dice: Dice) -> None:
        self.dice = dice
        self.blocks: list[Block] = []
        """Each comes after those that it instantiates."""
        self.active_low, self.asynchronous = dice.chance(0.3), dice.chance(0.3)

    def add(self, size: int, depth: int) -> Block:
        block = _BlockBody(self, depth).write(size)
        self.blocks.append(block)
        return block


class _BlockBody(Logic):
    def __init__(self, hierarchy: _Hierarchy, depth: int) -> None:
        super().__init__(hierarchy.dice)
        self.hierarchy, self.depth = hierarchy, depth
        self.ports = [Port("clk", None)]
        self.declarations: list[Declaration] = []
        self.reset = self._input("rst", BIT)
        self._last_steps: list[Callable[[], object]] = []

    def write(self, size: int) -> Block:
        dice, hierarchy = self.dice, self.hierarchy
        for _ in range(dice.randint(1, 3)):
            self.add(self._input(dice.name("in"), dice.word))
        steps: list[Callable[[], object]] = [self._register] * 3
        steps += [self.compute, self.compute, self._fifo, lambda: self.monitor(b.after_all())]
        steps += [lambda: self._output(self.value())]
        script = dice.choices(steps, k=dice.randint(0, size // 2 // (1 + 2 * self.depth)))
        if self.depth < _DEEPEST and dice.chance(0.2 if self.depth else 0.8):
            script.insert(dice.randint(0, len(script)), lambda: self._children(size))
        for step in script:
            step()
        for step in self._last_steps:
            step()
        self._output(self.summary())
        flags = f"asynchronous={hierarchy.asynchronous}, active_low={hierarchy.active_low}"
        return Block(
            name=dice.name("child") if self.depth else "main",
            nodes=postorder(self.roots),
            ports=self.ports,
            declarations=self.declarations,
            inner_attributes=[Attribute("reset", f'reset(port="rst", {flags.lower()})')],
        )

    def _input(self, name: str, type_: Type) -> Node:
        self.ports.append(Port(name, type_))
        self.roots.append(Node("input_port", (), (name, None), type_))
        return self.roots[-1]

    def _output(self, value: Node) -> None:
        self.ports.append(Port(name := self.dice.name("out"), value.type))
        self.roots.append(Node("output_port", (value,), (name, None)))

    def _register(self) -> None:
        """It may have no reset, or one that logic can also raise."""
        dice, cell, name = self.dice, random_cell(self), self.dice.name("r")
        resets = [self.reset] * dice.chance(0.8)
        value = f", reset_value={cell.initial.untyped()}" if resets else ""
        self._declare(f"reg {name}({cell.initial.type}{value})")
        self.roots.append(read := Node("register_read", (), (name,), cell.initial.type))
        cell.show(read)

        def write() -> None:
            enables = [self.flag()] if dice.chance(0.5) else []
            if resets and not self.hierarchy.asynchronous and dice.chance(0.1):
                resets[0] = (b.and_ if self.hierarchy.active_low else b.or_)(*resets, self.flag())
            attrs = (name, bool(enables), bool(resets))
            self.roots.append(Node("register_write", (cell.update(read), *enables, *resets), attrs))

        self._last_steps.append(write)

    def _children(self, size: int) -> None:
        """Feed one or two instances, and then read them. Operators stand on both sides."""
        dice, hierarchy, results = self.dice, self.hierarchy, []
        for _ in range(dice.randint(1, 2)):
            is_repeated = hierarchy.blocks and dice.chance(0.3)
            child = hierarchy.blocks[-1] if is_repeated else hierarchy.add(size, self.depth + 1)
            name = dice.name("u")
            self._declare(f"instantiation {name}(block={child.name}, kind=block)")
            inputs = [it.name for it in child.nodes if it.op == "input_port"]
            self._feed(name, "rst", self.reset)
            self._feed(name, inputs[1], self.shareable(self.word()))
            for port in inputs[2:]:
                self._feed(name, port, self.word())
            outputs = [it.name for it in child.nodes if it.op == "output_port"]
            results += [self._read(name, port, dice.word) for port in outputs]
        for word in dice.sample(results, len(results)):
            self.add(self.shareable(word))

    def _fifo(self) -> None:
        """Without a bypass, what it is fed may be computed from what it gives."""
        dice, name = self.dice, self.dice.name("fifo")
        bypass, push, pop = (dice.chance(0.5) for _ in range(3))
        options = f"bypass={bypass}, register_push_outputs={push}, register_pop_outputs={pop}"
        options = f"data_type={dice.word}, depth={dice.randint(1, 3)}, {options.lower()}, kind=fifo"
        self._declare(f"instantiation {name}({options})")
        self._feed(name, "rst", self.reset)
        self._feed(name, "push_valid", self.flag())
        self._feed(name, "pop_ready", self.flag())
        if bypass:
            self._feed(name, "push_data", self.value())
        else:
            self._last_steps.append(lambda: self._feed(name, "push_data", self.value()))
        self.flags += [self._read(name, port, BIT) for port in ("push_ready", "pop_valid")]
        self.add(b.gate(self.flags[-1], self._read(name, "pop_data", dice.word)))

    def _declare(self, text: str) -> None:
        self.declarations.append(declared(text))

    def _feed(self, instance: str, port: str, value: Node) -> None:
        self.roots.append(Node("instantiation_input", (value,), (instance, port)))

    def _read(self, instance: str, port: str, type_: Type) -> Node:
        self.roots.append(Node("instantiation_output", (), (instance, port), type_))
        return self.roots[-1]
