"""An estimate of each node's area, in transistors of static CMOS."""

from xopt.analysis.transfer import Analysis
from xopt.ir.node import Node
from xopt.ir.types import dimensions

_GATE, _XOR, _MUX, _ADDER, _COMPARATOR, _PARTIAL_PRODUCT = 5.0, 12.0, 11.0, 40.0, 20.0, 42.0


class CostModel:
    """Prices only the bits that are not known: synthesis removes the rest."""

    def __init__(self, facts: Analysis) -> None:
        self._facts = facts

    def _live(self, node: Node) -> int:
        return self._facts(node).unknown.bit_count()

    def area(self, node: Node) -> float:
        live = [self._live(operand) for operand in node.operands]
        width = self._live(node)
        match node.op:
            case "not":
                return 1.0 * width
            case "and" | "or" | "nand" | "nor":
                return _GATE * max(sum(live) - width, 0)
            case "xor":
                return _XOR * max(sum(live) - width, 0)
            case "and_reduce" | "or_reduce" | "encode" | "decode":
                return _GATE * (max(live[0], width) - 1) * (1 if width == 1 else 1.6)
            case "xor_reduce":
                return _XOR * (live[0] - 1)
            case "one_hot" | "neg":
                return (_GATE + _XOR) * width
            case "add" | "sub":
                return _ADDER * min(live) + (_GATE + _XOR) * (width - min(live))
            case "eq" | "ne":
                return _XOR * min(live) + _GATE * max(live)
            case "ult" | "ule" | "ugt" | "uge" | "slt" | "sle" | "sgt" | "sge":
                return _COMPARATOR * min(live) + _GATE * abs(live[0] - live[1])
            case "umul" | "smul" | "umulp" | "smulp":
                return self._multiplier(node)
            case "udiv" | "sdiv" | "umod" | "smod":
                return _PARTIAL_PRODUCT * live[0] * max(live[1], 4)
            case "shll" | "shrl" | "shra" | "dynamic_bit_slice" | "bit_slice_update":
                stages = min(live[1], node.operands[0].width.bit_length())
                return _MUX * stages * max((width + live[0]) / 2, 1)
            case "sel" | "priority_sel":
                arms = set(node.operands[1:])
                variable = sum(map(self._live, arms))
                return _MUX * variable * (1 - 1 / len(arms)) + _GATE * (len(arms) + width / 4)
            case "one_hot_sel":
                return _GATE * max(2 * sum(live[1:]) - width, width)
            case "gate":
                return _GATE * width
            case "array_index" | "array_slice":
                levels = dimensions(node.operands[0].type, len(live) - 1)
                choices = 1
                for level, index in zip(levels, live[1:], strict=True):
                    choices *= min(level.size, 1 << min(index, 32))
                return (_MUX if live[0] else 2.0) * width * (choices - 1)
            case "array_update":
                return _MUX * width if any(live[2:]) else 0.0
            case _:
                return 0.0

    def _multiplier(self, node: Node) -> float:
        x, y = (self._facts(operand) for operand in node.operands)
        if x.value is not None:
            x, y = y, x
        rows = [i for i in range(min(y.width, node.width)) if y.maybe >> i & 1]
        cells = [min(x.unknown.bit_count(), node.width - i) for i in rows]
        return _PARTIAL_PRODUCT * sum(cells[1:]) + _GATE * sum(cells[:1]) * (y.value is None)
