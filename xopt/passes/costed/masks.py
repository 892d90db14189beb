"""A mux that only zeroes a value moves into the logic before it, which can often absorb it.

before:  y = on ? byte << n : 0, in 64 bits
after:   y = (on ? byte : 0) << n
"""

from collections.abc import Iterator

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.search import Option, Search
from xopt.passes.shapes import is_two_way
from xopt.rewriting.forms import is_bits, spread
from xopt.rewriting.step import Step

_DEPTHS = (4, 12)
_ZERO_FROM_ALL = ("concat", "sign_ext", "reverse", "bit_slice", "or", "xor", "add", "sub", "neg")
_ZERO_FROM_FIRST = ("shll", "shrl", "shra", "dynamic_bit_slice", "umul", "smul")


def sink_masks(search: Search) -> None:
    for node in search.outputs_first():
        if is_bits(node) and node.width > 1:
            search.take_best(_options(search, node))


def _options(search: Search, node: Node) -> Iterator[Option]:
    if node.op == "one_hot_sel" and len(node.operands) == 2:
        choices = [(node.operands[0], node.operands[1], node.operands[1] & 0)]
    elif is_two_way(node):
        selector, off, on = node.operands
        choices = [(selector, on, off), (~selector, off, on)]
    else:
        return
    for enable, value, otherwise in choices:
        sizes = set()
        for depth in _DEPTHS:
            sinker = _Sinker(search, enable)
            if otherwise.value == 0 or node.op == "one_hot_sel":
                steps = [Step("sink_mask", node, sinker.masked(value, depth)), *sinker.steps]
            elif path := sinker.path(value, otherwise, depth):
                new = sinker.mask_other_terms(path, depth)
                steps = [Step("sink_mask", node, new, path), *sinker.steps]
            else:
                continue
            if len(steps) > 1 and len(steps) not in sizes:
                sizes.add(len(steps))
                yield steps


class _Sinker:
    """Moves a mask down by one op at a time, with a step for each."""

    def __init__(self, search: Search, enable: Node) -> None:
        self.search = search
        self.enable = enable
        self.steps: list[Step] = []

    def masked(self, node: Node, depth: int) -> Node:
        mask, at = b.one_hot_sel(self.enable, [node]), len(self.steps)
        if depth and self.search.is_private(node) and (found := self._absorbed(node, depth - 1)):
            self.steps.insert(at, Step("sink_mask", mask, found[0], [node, *found[1]]))
        return mask

    def _absorbed(self, node: Node, depth: int) -> tuple[Node, list[Node]] | None:
        op, operands, enable = node.op, node.operands, self.enable
        if op in _ZERO_FROM_ALL and (op != "bit_slice" or operands[0].width <= 2 * node.width):
            return node.copy(tuple(self.masked(it, depth) for it in operands)), []
        if op in _ZERO_FROM_FIRST:
            return node.copy((self.masked(operands[0], depth), operands[1])), []
        if op == "one_hot_sel":
            return b.one_hot_sel(operands[0] & spread(enable, operands[0].width), operands[1:]), []
        if is_two_way(node):
            selector, *arms = operands
            for x, negated in (arms, arms[::-1]):
                if negated.op == "neg" and negated.operands[0] is x:
                    kept = self.masked(x, depth * (self.search.priced.uses[x] == 2))
                    return b.sel(selector, [kept if it is x else -kept for it in arms]), [negated]
            return b.one_hot_sel(b.concat(enable & selector, enable & ~selector), arms), []
        return None

    def path(self, total: Node, term: Node, depth: int) -> list[Node] | None:
        """Return the chain of one op that leads from a total down to one of its terms."""
        if depth and total.op in ("add", "or", "xor") and self.search.is_private(total):
            if term in total.operands:
                return [total, term]
            for operand in (it for it in total.operands if it.op == total.op):
                if rest := self.path(operand, term, depth - 1):
                    return [total, *rest]
        return None

    def mask_other_terms(self, path: list[Node], depth: int) -> Node:
        """`c ? x + y : x` is `x + (c ? y : 0)`."""
        new = below = path.pop()
        for link in reversed(path):
            at = link.operands.index(below)
            operands = [
                new if i == at else self.masked(it, depth) for i, it in enumerate(link.operands)
            ]
            new, below = link.copy(tuple(operands)), link
        return new
