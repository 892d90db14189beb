"""A Verilog memory as an array, which each write port updates in turn."""

from xopt.ir.node import Node
from xopt.ir.types import array_of, bits
from xopt.ir.values import mask
from xopt.verilog import rtlil
from xopt.verilog.cells import merge
from xopt.verilog.logic import Logic
from xopt.verilog.signals import Cell, constant_bits, number


class Memory:
    def __init__(self, logic: Logic, declared: rtlil.Memory, cells: list[Cell]) -> None:
        self.logic = logic
        self.declared = declared
        self.type = array_of(bits(declared.width), declared.size)
        self.writes = [it for it in cells if it.type == "$memwr_v2"]
        self.writes.sort(key=lambda cell: int(cell.parameters["PORTID"]))
        contents = self._contents([it for it in cells if it.type == "$meminit_v2"])
        self.initial, self.initialized = number(contents), number(contents, "01")
        if self.writes:
            self.value = Node("param", (), (declared.name[1:],), self.type)
        elif self.initialized == mask(self.type.width):
            self.value = logic.literal(self.initial, self.type)
        else:
            starts = range(0, len(contents), declared.width)
            words = [logic.constant(contents[it : it + declared.width]) for it in starts]
            self.value = logic.make("array", *words)

    def read(self, address: Node) -> Node:
        index, inside = self._index(address)
        word = self.logic.make("array_index", self.value, index, attrs=(False,))
        if inside.value == 1:
            return word
        return self.logic.mux(inside, word, self.logic.unknown(word.width))

    def write(self, array: Node, address: Node, data: Node, enables: Node) -> Node:
        """Return the array after a write. Past its end, nothing changes: in XLS as in Verilog."""
        logic, (index, _) = self.logic, self._index(address)
        enabled, runs = logic.literal(1, 1), logic.runs(enables)
        if enables.op == "sel" and len(enables.operands) == 3 and enables.operands[1].value == 0:
            enabled, _, enables = enables.operands
            enabled = logic.any(enabled)
        elif len(runs) == 1:
            enabled, enables = runs[0][1], logic.literal(-1, data.width)
        old = logic.make("array_index", array, index, attrs=(False,))
        word = merge(logic, enables, data, old)
        updated = logic.make("array_update", array, word, index, attrs=(False,))
        return logic.mux(enabled, updated, array)

    def _index(self, address: Node) -> tuple[Node, Node]:
        """Return the address counted from the first word, and whether it is within the memory."""
        logic, size = self.logic, self.declared.size
        index = logic.trimmed(address)
        if offset := self.declared.offset:
            width = max(address.width, (abs(offset) + size).bit_length()) + 1
            index = logic.resize(address, width, signed=offset < 0)
            index = logic.make("sub", index, logic.literal(offset, width))
        if logic.known(index)[1] < size:
            return index, logic.literal(1, 1)
        return index, logic.compare("lt", index, logic.literal(size, index.width))

    def _contents(self, cells: list[Cell]) -> str:
        """Return the bits at power-up, lowest first."""
        width = self.declared.width
        contents = bytearray(b"x" * self.type.width)
        for cell in sorted(cells, key=lambda cell: int(cell.parameters["PRIORITY"])):
            address, data, enables = (
                constant_bits(cell.ports[port]) or "" for port in ("ADDR", "DATA", "EN")
            )
            start = (number(address) - self.declared.offset & mask(len(address))) * width
            if "0" not in enables:
                contents[start : start + len(data)] = data.encode()
                continue
            for i, bit in enumerate(data.encode()):
                if enables[i % width] == "1":
                    contents[start + i] = bit
        return contents[: self.type.width].decode()
