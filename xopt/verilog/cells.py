"""What each of Yosys's combinational cells computes. The reference is Yosys's `simlib.v`."""

from collections.abc import Callable, Mapping

from xopt.ir.node import Node
from xopt.ir.types import bits
from xopt.verilog.logic import Logic
from xopt.verilog.signals import Cell


class Operands:
    """A cell's inputs, and the width of its output."""

    def __init__(self, logic: Logic, cell: Cell, inputs: Mapping[str, Node], width: int) -> None:
        self.logic = logic
        self.kind = cell.type[1:]
        self.inputs = inputs
        self.width = width
        self.a_signed, self.b_signed = cell.flag("A_SIGNED"), cell.flag("B_SIGNED")
        self.signed = self.a_signed and self.b_signed

    def __getitem__(self, port: str) -> Node:
        return self.inputs[port]

    def a(self, width: int) -> Node:
        return self.logic.resize(self["A"], width, self.a_signed)

    def pair(self, width: int = 0) -> tuple[Node, Node]:
        """Return A and B at one width, by default the greater of theirs."""
        width = width or max(self["A"].width, self["B"].width)
        x, y = (self.logic.resize(self[port], width, self.signed) for port in "AB")
        return x, y


def compute(logic: Logic, cell: Cell, inputs: Mapping[str, Node], width: int) -> Node:
    operands = Operands(logic, cell, inputs, width)
    return logic.resize(MEANINGS[operands.kind](logic, operands), width)


def _same_op(logic: Logic, cell: Operands) -> Node:
    return logic.make(cell.kind, *cell.pair(cell.width))


def _gate(logic: Logic, cell: Operands) -> Node:
    return logic.gate(cell.kind, *cell.pair(cell.width))


def _logical(logic: Logic, cell: Operands) -> Node:
    return logic.gate(cell.kind.removeprefix("logic_"), logic.any(cell["A"]), logic.any(cell["B"]))


def _equality(logic: Logic, cell: Operands) -> Node:
    return logic.equal(cell.kind[:2], *cell.pair())


def _order(logic: Logic, cell: Operands) -> Node:
    return logic.compare(cell.kind, *cell.pair(), cell.signed)


def _multiply(logic: Logic, cell: Operands) -> Node:
    """At the product's own width, both signs give the same bits. Take the narrower multiplier."""
    unsigned, signed = (
        [logic.trimmed(it, sign) for it in cell.pair(cell.width)] for sign in (False, True)
    )
    if sum(it.width for it in signed) < sum(it.width for it in unsigned):
        return logic.make("smul", *signed, type_=bits(cell.width))
    return logic.make("umul", *unsigned, type_=bits(cell.width))


def _divide(logic: Logic, cell: Operands) -> Node:
    x, y = cell.pair(max(cell["A"].width, cell["B"].width, cell.width))
    result = logic.make("us"[cell.signed] + cell.kind, x, y)
    if logic.known(y)[0]:
        return result
    return logic.mux(
        logic.equal("eq", y, logic.literal(0, y.width)), logic.unknown(x.width), result
    )


def _power(logic: Logic, cell: Operands) -> Node:
    base, exponent = cell.a(max(cell["A"].width, cell.width)), logic.trimmed(cell["B"])
    zero, one, minus_one = (logic.literal(it, base.width) for it in (0, 1, -1))
    if base.value == 2:
        result = shifted(logic, "shll", one, exponent)
    else:
        result, square = one, base
        for i in range(exponent.width):
            product = (
                square if result is one else logic.make("umul", result, square, type_=one.type)
            )
            result = logic.mux(logic.slice(exponent, i, 1), product, result)
            square = logic.make("umul", square, square, type_=one.type)
    if not cell.b_signed or logic.is_negative(cell["B"]).value == 0:
        return result
    inverse = logic.mux(logic.equal("eq", base, zero), logic.unknown(base.width), zero)
    for unit in (one, minus_one) if cell.a_signed else (one,):
        inverse = logic.mux(logic.equal("eq", base, unit), result, inverse)
    return logic.mux(logic.is_negative(cell["B"]), inverse, result)


def shifted(logic: Logic, op: str, value: Node, amount: Node) -> Node:
    if amount.value is None:
        return logic.make(op, value, logic.trimmed(amount))
    by, width = min(amount.value, value.width), value.width
    if op == "shll":
        return logic.resize(logic.concat([logic.literal(0, by), value]), width)
    return logic.slice(logic.resize(value, width + by, signed=op == "shra"), by, width)


def _shift(logic: Logic, cell: Operands) -> Node:
    arithmetic = cell.kind == "sshr" and cell.a_signed
    op = "shll" if cell.kind.endswith("l") else "shra" if arithmetic else "shrl"
    return shifted(logic, op, cell.a(max(cell["A"].width, cell.width)), cell["B"])


def _leftward(logic: Logic, cell: Operands) -> Node | None:
    """Return `n` if the amount is `-n` for an `n` that is never negative, as in `r[n +: 4] = d`."""
    amount = cell["B"]
    if cell.b_signed and amount.op == "neg" and logic.is_negative(amount.operands[0]).value == 0:
        return amount.operands[0]
    return None


def _shift_either_way(logic: Logic, cell: Operands) -> Node:
    value, amount = cell.a(max(cell["A"].width, cell.width)), cell["B"]
    if left := _leftward(logic, cell):
        return shifted(logic, "shll", value, left)
    right = shifted(logic, "shrl", value, amount)
    if not cell.b_signed:
        return right
    left = shifted(logic, "shll", value, logic.make("neg", amount))
    return logic.mux(logic.is_negative(amount), left, right)


def _part_select(logic: Logic, cell: Operands) -> Node:
    """`A[B +: width]`. Bits outside of A are `x`."""
    value, start, width = cell["A"], cell["B"], cell.width
    if left := _leftward(logic, cell):
        inside, covered = (
            shifted(logic, "shll", logic.resize(it, width), left)
            for it in (value, logic.literal(-1, value.width))
        )
        outside = logic.gate("and", logic.unknown(width), logic.invert(covered))
        return logic.gate("or", inside, outside)
    if cell.b_signed and logic.is_negative(start).value != 0:
        # Count from `width` bits below A. What is still negative then reads as too large.
        value = logic.concat([logic.unknown(width), value])
        wide = max(start.width, value.width.bit_length()) + 2
        start = logic.make("add", logic.resize(start, wide, True), logic.literal(width, wide))
    start, end = logic.trimmed(start), value.width
    if (excess := logic.known(start)[1] + width - end) > 0 and width > 1:
        value = logic.concat([value, logic.unknown(min(excess, width - 1))])
    found = logic.make("dynamic_bit_slice", value, start, attrs=(width,))
    if logic.known(start)[1] < end:
        return found
    past_end = logic.compare("ge", start, logic.literal(end, start.width))
    return logic.mux(past_end, logic.unknown(width), found)


def _pick(logic: Logic, cell: Operands) -> Node:
    """Word S of A. slang inverts the index of an array that is declared `[0:n]`."""
    index, width = cell["S"], cell.width
    words = [logic.slice(cell["A"], i * width, width) for i in range(1 << index.width)]
    source, low, _, _ = logic.pieces(index)[0]
    if source.op == "not":
        plain = logic.slice(source.operands[0], low, min(index.width, source.width - low))
        ones = logic.literal(-1, index.width - plain.width)
        if index is logic.concat([logic.slice(source, low, plain.width), ones]):
            index, words = plain, words[::-1]
    return logic.select(index, words)


def _spread(logic: Logic, cell: Operands) -> Node:
    """A in word S, and zero in all others."""
    value, index = cell["A"], cell["S"]
    runs, parts = logic.runs(value), []
    for i in range(1 << index.width):
        here = logic.equal("eq", index, logic.literal(i, index.width))
        parts += [logic.resize(logic.gate("and", bit, here), length, True) for length, bit in runs]
    return logic.concat(parts)


def merge(logic: Logic, mask: Node, new: Node, old: Node) -> Node:
    """Return the bits of `new` where the mask has ones, and else those of `old`."""
    if any(it.width > 1 and it.node.op != "literal" for it in logic.pieces(mask)):
        kept = logic.gate("and", old, logic.invert(mask))
        return logic.gate("or", kept, logic.gate("and", new, mask))
    low, parts = 0, []
    for length, bit in logic.runs(mask):
        parts.append(logic.mux(bit, logic.slice(new, low, length), logic.slice(old, low, length)))
        low += length
    return logic.concat(parts)


MEANINGS: dict[str, Callable[[Logic, Operands], Node]] = {
    "pos": lambda logic, cell: cell.a(cell.width),
    "neg": lambda logic, cell: logic.make("neg", cell.a(cell.width)),
    "not": lambda logic, cell: logic.invert(cell.a(cell.width)),
    **dict.fromkeys(("and", "or"), _gate),
    **dict.fromkeys(("xor", "add", "sub"), _same_op),
    "xnor": lambda logic, cell: logic.invert(logic.make("xor", *cell.pair(cell.width))),
    **dict.fromkeys(("reduce_or", "reduce_bool"), lambda logic, cell: logic.any(cell["A"])),
    "reduce_and": lambda logic, cell: logic.make("and_reduce", cell["A"]),
    "reduce_xor": lambda logic, cell: logic.make("xor_reduce", cell["A"]),
    "reduce_xnor": lambda logic, cell: logic.invert(logic.make("xor_reduce", cell["A"])),
    "logic_not": lambda logic, cell: logic.invert(logic.any(cell["A"])),
    **dict.fromkeys(("logic_and", "logic_or"), _logical),
    **dict.fromkeys(("eq", "ne", "eqx", "nex"), _equality),
    **dict.fromkeys(("lt", "le", "gt", "ge"), _order),
    "mul": _multiply,
    **dict.fromkeys(("div", "mod"), _divide),
    "pow": _power,
    **dict.fromkeys(("shl", "sshl", "shr", "sshr"), _shift),
    "shift": _shift_either_way,
    "shiftx": _part_select,
    "mux": lambda logic, cell: logic.mux(cell["S"], cell["B"], cell["A"]),
    "bwmux": lambda logic, cell: merge(logic, cell["S"], cell["B"], cell["A"]),
    "bmux": _pick,
    "demux": _spread,
}
