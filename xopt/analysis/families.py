"""The FPGA families: what their cells can do, and what Yosys makes of them."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from xopt.ir.node import Node

_ADDERS = ("add", "sub", "neg")


class Dsp(NamedTuple):
    """A block that multiplies."""

    wide: int
    narrow: int
    """The most bits of each factor."""
    least: int
    """Yosys leaves a product with fewer bits in LUTs."""
    worth: int
    """In LUTs: about as many as a small part of the family has for each block."""
    signed_only: bool = False
    adds: bool = False
    """Whether Yosys packs the adder after the product into the block."""
    registers: tuple[int, int] = (0, 0)
    """How many it packs before the product, and after it."""

    def takes(self, x: int, y: int, width: int) -> bool:
        """Whether a product of factors with these widths goes into such blocks."""
        return min(x, y) > 1 and min(x + y, width) >= self.least

    def cuts(self, x: int, y: int, *, signed: bool) -> tuple[range, range]:
        """Return the lowest bit of each piece of the two factors, so that any two fit a block."""
        spare, step = self.signed_only and not signed, self.narrow - self.signed_only
        limits = (self.wide, self.narrow) if x >= y else (self.narrow, self.wide)
        first, second = (
            range(0, max(width + spare - limit, 0) + step, step)
            for width, limit in zip((x, y), limits, strict=True)
        )
        return first, second


class Family(NamedTuple):
    title: str
    flow: str
    """The Yosys command."""
    packs: Literal["before", "after"] | None
    """Where a select or a gate must be, to share the LUTs of an adder."""
    dsp: Dsp | None


FAMILIES = {
    "ice40": Family("iCE40 HX", "synth_ice40 -nobram", "after", None),
    "ice40up": Family(
        "iCE40 UltraPlus",
        "synth_ice40 -dsp",
        "after",
        Dsp(16, 16, least=11, worth=660, adds=True, registers=(1, 1)),
    ),
    "ecp5": Family("ECP5", "synth_ecp5", None, Dsp(18, 18, least=1, worth=870)),
    "xilinx7": Family(
        "Xilinx 7-series",
        "synth_xilinx -flatten -noiopad -noclkbuf -nosrl",
        "before",
        Dsp(25, 18, least=9, worth=230, signed_only=True, adds=True, registers=(2, 2)),
    ),
}
USUAL = "ice40"


def family_of(delay_model: str | None) -> Family:
    """With a model that is not of an FPGA, the target `fpga` is the usual one."""
    return FAMILIES.get(delay_model or USUAL, FAMILIES[USUAL])


def adder_before(node: Node, shared: Callable[[Node], bool]) -> Node | None:
    """Return the adder whose LUTs have room for this node. On an iCE40, each has a spare input."""
    if _is_two_way(node):
        for total, other in (node.operands[1:], node.operands[:0:-1]):
            is_at_hand = other.op == "literal" or other in total.operands
            if total.op in _ADDERS and is_at_hand and not shared(total):
                return total
    elif _is_gate(node):
        words = (it for it in node.operands if it.type is node.type)  # not a narrower selector
        return next((it for it in words if it.op in _ADDERS and not shared(it)), None)
    return None


def logic_before(node: Node, shared: Callable[[Node], bool]) -> Node | None:
    """Return the operand that an adder's LUTs can compute too, as those of six inputs can."""
    operands = node.operands if node.op in ("add", "sub") else ()
    return next(
        (it for it in operands if (_is_two_way(it) or _is_gate(it)) and not shared(it)), None
    )


def _is_two_way(node: Node) -> bool:
    return node.op in ("sel", "priority_sel") and node.operands[0].width == 1


def _is_gate(node: Node) -> bool:
    return node.op in ("and", "or", "xor", "one_hot_sel") and len(node.operands) == 2
