"""Operators as Yosys builds them in an FPGA: on carry chains and DSP blocks.

`benchmarks/calibrate_fpga.py` fits the prices of these kinds, which a model has beside its gates:

`carry`       a column of a carry chain; the delay is from one column to the next
`half_carry`  a column that needs no LUT of its own to combine two operands
`sum`         a bit that leaves a chain; the delay is that of the way in and the way out
`invert`      an inverter before a chain, where no logic is there to absorb it
`full_adder`  three bits to two, in LUTs
`merged`      what a column costs more when Yosys merges two adders into full adders and one chain
`dsp`         from the inputs of a DSP block to the register behind its multiplier
`dsp_out`     from there to its readers, through the block's own adder
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise

from xopt.analysis.families import Dsp, adder_before, logic_before
from xopt.circuits.circuit import Circuit, Register
from xopt.gates.network import FALSE, TRUE, GateNetwork, Signal, Word, inverted, resized
from xopt.gates.operators import Builder, divide, flip_sign
from xopt.ir.entities import Entity
from xopt.ir.node import Node
from xopt.timing.library import Library
from xopt.timing.products import PRODUCTS, fits_one_dsp

_ORDERS = [sign + it for sign in "us" for it in ("lt", "le", "gt", "ge")]
_FEW_BITS = 4
"""A comparison of so few unknown bits is one LUT."""


class Fabric:
    def __init__(self, network: GateNetwork, library: Library, entity: Entity) -> None:
        assert library.family
        self.network, self.library = network, library
        self.prices, self.family = library.prices, library.family
        self.dsps: list[Signal] = []
        self.registers: dict[Node, int] = {}
        """How many registers of a node the DSP block before or after it can hold."""
        self._uses = Counter(it for node in entity.nodes for it in node.operands)
        registers = entity.registers if isinstance(entity, Circuit) else ()
        self._stored = {it.current: it.data for it in registers}
        self._uses.update(self._stored.values())
        self._in_dsp: set[Node] = set()
        self._boxes: dict[tuple[object, ...], Signal] = {}
        self.operators: dict[str, Builder] = {
            "add": lambda net, n, _, x, y: self._chain(x, y),
            "sub": lambda net, n, _, x, y: self._chain(x, inverted(y), TRUE),
            "neg": lambda net, n, _, x: self._chain([FALSE] * n, inverted(x), TRUE),
            "umul": lambda net, n, _, x, y: self._product(x, y, n, signed=False),
            "smul": lambda net, n, _, x, y: self._product(x, y, n, signed=True),
            "udiv": lambda net, n, _, x, y: divide(net, x, y, self._difference)[0],
            "umod": lambda net, n, _, x, y: divide(net, x, y, self._difference)[1],
            **{op: partial(self._order, op) for op in _ORDERS},
        }

    def build(self, node: Node, bits: Mapping[Node, Word]) -> Word | None:
        """Return a node that depends on its neighbours, or None for one that is built as usual."""
        words = [bits[it] for it in node.operands]
        if node.op in _ORDERS and all(it.value is None for it in node.operands):
            return self._order(node.op, self.network, 1, (), *words)
        if node.op in PRODUCTS:
            return self._whole_product(node, *words)
        if node.op in ("add", "sub"):
            return self._adder(node, *words)
        adder = adder_before(node, self._is_shared) if self.family.packs == "after" else None
        if adder is None or adder in self._in_dsp:
            return None
        own = [bits[it] for it in node.operands if it is not adder and it not in adder.operands]
        late = self.prices["mux"].delay
        columns = ([it[i % len(it)] for it in own] for i in range(node.width))
        return [
            self.network.box([total, self.network.box(others, 0, late)], 0, 0)
            for total, others in zip(bits[adder], columns, strict=True)
        ]

    def time_registers(self, registers: Sequence[Register], bits: Mapping[Node, Word]) -> None:
        """Start each path at a register late. One inside a DSP block has the way out after it."""
        net, moved = self.network, dict[int, float]()
        for register in (it for it in registers if it.current in bits):
            for stored, data in zip(bits[register.current], bits[register.data], strict=False):
                way_out = net.drives.get(data >> 1, 0.0)
                net.times[stored >> 1] = self.prices["flop"].delay + way_out
                moved |= {data >> 1: 0.0} if way_out else {}
        net.drives |= moved

    def _is_shared(self, node: Node) -> bool:
        return self._uses[node] > 1

    def _box(self, kind: str, inputs: Word, *, is_hard: bool = False) -> Signal:
        """Equal boxes are made once. One that `is_hard` reaches its readers on wires of its own."""
        key = (kind, *inputs)
        if key not in self._boxes:
            read = dict.fromkeys(it for it in inputs if it > TRUE)
            self._boxes[key] = self.network.box(read, *self.prices[kind])
            if is_hard:
                self.network.drives[self._boxes[key] >> 1] = 0.0
        return self._boxes[key]

    # Carry chains

    def _adder(self, node: Node, x: Word, y: Word) -> Word:
        if node.op == "add" and any(map(self._is_lone_dsp, node.operands)):
            self._in_dsp.add(node)
            self.registers[node] = 1
            return self._add_in_dsp(*((x, y) if self._is_lone_dsp(node.operands[0]) else (y, x)))
        is_packed = self.family.packs == "before" and logic_before(node, self._is_shared)
        y, carry = (inverted(y), TRUE) if node.op == "sub" else (y, FALSE)
        total = self._chain(x, y, carry, "half_carry" if is_packed else "carry")
        inner = (it for it in node.operands if it.op in ("add", "sub") and it not in self._in_dsp)
        if all(map(self._is_shared, inner)):
            return total
        columns = zip(total, x, y, strict=True)
        return [self._box("merged", [it]) if min(both) > TRUE else it for it, *both in columns]

    def _chain(self, x: Word, y: Word, carry: Signal = FALSE, kind: str = "carry") -> Word:
        """Return `x + y + carry`, in as many bits as `x` has."""
        total = []
        for bits in zip(x, y, strict=True):
            unknown = [it for it in (*bits, carry) if it > TRUE]
            fixed = sum(it for it in (*bits, carry) if it <= TRUE)
            if not unknown or (len(unknown) == 1 and fixed != 1):
                passed = self._box("sum", [FALSE, carry]) if carry > TRUE else sum(unknown)
                total.append(passed ^ fixed & 1)
                carry = fixed >> 1
                continue
            own = kind if min(bits) > TRUE else "half_carry"
            carry = self._box(own, [*map(self._upright, bits), carry], is_hard=True)
            total.append(self._box("sum", [carry]))
        return total

    def _upright(self, bit: Signal) -> Signal:
        needs_lut = bit & 1 and self.network.kinds[bit >> 1] == "input"
        return self._box("invert", [bit]) if needs_lut else bit

    def _difference(self, _: GateNetwork, x: Word, y: Word) -> Word:
        return self._chain([*x, FALSE], inverted(resized(y, len(x) + 1)), TRUE)

    def _order(self, op: str, net: GateNetwork, width: int, _: object, *words: Word) -> Word:
        x, y = map(flip_sign, words) if op[0] == "s" else words
        x, y = (y, x) if op[1:] in ("gt", "le") else (x, y)
        unknown = {it >> 1 for it in (*x, *y)} - {0}
        if 0 < len(unknown) <= _FEW_BITS:
            return [self._box("mux", [*x, *y]) ^ (op[2] == "e")]
        return [self._difference(net, x, y)[-1] ^ (op[2] == "e")]

    # Products

    def _whole_product(self, node: Node, x: Word, y: Word) -> Word:
        before = len(self.dsps)
        product = self._product(x, y, node.width, signed=node.op == "smul")
        if len(self.dsps) > before and (dsp := self.family.dsp):
            lone = (it for it in node.operands if not self._is_shared(it))
            self.registers |= dict.fromkeys(lone, dsp.registers[0])
            if len(self.dsps) == before + 1:
                self.registers[node] = dsp.registers[1]
        return product

    def _is_lone_dsp(self, node: Node) -> bool:
        """Whether the node is just a product in a DSP block whose adder is free."""
        may_cross = True  # a register, which is then the block's own
        while self.family.dsp and self.family.dsp.adds and not self._is_shared(node):
            is_padded = node.op == "concat" and all(it.value == 0 for it in node.operands[:-1])
            if is_padded or node.op in ("sign_ext", "zero_ext"):
                node = node.operands[-1]
            elif may_cross and node in self._stored:
                node, may_cross = self._stored[node], False
            else:
                return fits_one_dsp(node, self.library)
        return False

    def _add_in_dsp(self, product: Word, other: Word) -> Word:
        """The way out of the block already leads through its adder."""
        net, out = self.network, self.prices["dsp_out"].delay
        both = net.box([product[0], net.box(dict.fromkeys(other), 0, out)], 0, 0)
        net.drives[both >> 1] = 0.0
        return [net.box([both], 0, 0) for _ in other]

    def _product(self, x: Word, y: Word, width: int, *, signed: bool) -> Word:
        y, x = sorted((_significant(it[:width], signed) for it in (x, y)), key=len)
        size = min(width, len(x) + len(y))
        dsp = self.family.dsp
        is_shift = any(max(it) <= TRUE and sum(it) <= 1 for it in (x, y))
        if dsp and dsp.takes(len(x), len(y), width) and not is_shift:
            return resized(self._tiles(dsp, x, y, size, signed), width, signed=signed)
        x, y = (y, x) if max(x) <= TRUE else (x, y)
        # Logic synthesis removes most copies of a sign, but not the rows of a negative constant.
        x = resized(resized(x, len(x) + 2 * signed, signed=signed), size)
        y = resized(y, size, signed=signed and y[-1] == TRUE)
        rows: list[Word] = [
            [FALSE] * i + [self.network.and_(bit, it) for it in x[: size - i]]
            for i, bit in enumerate(y)
            if bit != FALSE
        ]
        return resized(self._total(rows, size), width, signed=signed)

    def _total(self, rows: list[Word], width: int) -> Word:
        """Full adders take three rows at a time, and a chain adds the last two."""
        while len(rows) > 2:
            sums, carries = [], [FALSE]
            for column in zip(*rows[:3], strict=True):
                bits = [it for it in column if it != FALSE]
                adds = len(bits) > 1
                sums.append(self._box("full_adder", bits, is_hard=True) if adds else sum(bits))
                carries.append(sums[-1] if adds else FALSE)
            rows = [*rows[3:], sums, carries[:-1]]
        rows += [[FALSE] * width] * 2
        return self._chain(rows[0], rows[1])

    def _tiles(self, dsp: Dsp, x: Word, y: Word, width: int, signed: bool) -> Word:
        """Yosys adds up the tiles of each piece of `x` in a row, and then those sums."""
        x_cuts, y_cuts = dsp.cuts(len(x), len(y), signed=signed)
        total: Word = []
        for i, piece in _pieces(x, x_cuts):
            row: Word = []
            for j, other in (it for it in _pieces(y, y_cuts) if i + it[0] < width):
                size = min(len(piece) + len(other), width - i - j)
                tile = self._tile(dsp, [*piece, *other], size)
                row = self._plus(row, tile, j, in_dsp=dsp.adds)
            if row:
                total = self._plus(total, row, i, in_dsp=dsp.adds and i + len(y) >= width)
        return total

    def _tile(self, dsp: Dsp, inputs: Word, width: int) -> Word:
        net = self.network
        self.dsps.append(net.box(dict.fromkeys(inputs), dsp.worth, self.prices["dsp"].delay))
        bits = [net.box(self.dsps[-1:], 0, 0) for _ in range(width)]
        net.drives |= {it >> 1: self.prices["dsp_out"].delay for it in bits}
        net.drives[self.dsps[-1] >> 1] = 0.0
        return bits

    def _plus(self, low: Word, high: Word, shift: int, *, in_dsp: bool) -> Word:
        if not low:
            return high
        upper = resized(low[shift:], len(high))
        return [*low[:shift], *(self._add_in_dsp if in_dsp else self._chain)(high, upper)]


def _pieces(word: Word, cuts: Sequence[int]) -> list[tuple[int, Word]]:
    return [(low, word[low:high]) for low, high in pairwise([*cuts, len(word)])]


def _significant(word: Word, signed: bool) -> Word:
    """Return the word without the bits that only extend it."""
    size = len(word)
    while size > 1 and word[size - 1] == (word[size - 2] if signed else FALSE):
        size -= 1
    return word[:size]
