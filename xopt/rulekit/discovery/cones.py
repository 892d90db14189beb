"""Small cones of a design's logic, each cut loose from its widths and constants.

in the design:  sel(busy, count, count + 5)     on 32 bits
as a cone:      sel(s, x, add(x, literal(k)))   on 3 bits, with k as one more variable
"""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.values import mask
from xopt.rewriting.forms import is_bits

SHIFTS = frozenset({"shll", "shrl", "shra"})
_OPS = SHIFTS | {
    "not", "and", "or", "xor", "neg", "add", "sub", "umul", "sel", "sign_ext",
    "eq", "ult", "slt", "or_reduce", "and_reduce",
}  # fmt: skip
_MOST_OPS, _MOST_CONES = 4, 40
_WORDS, _BITS, _CONSTANTS = "xyzw", "stuv", "kj"
_NARROWEST = 3


class Cone(NamedTuple):
    pattern: str
    root: Node
    """The same logic on narrow parameters. Words of one width in the design have one width here."""

    @property
    def params(self) -> list[Node]:
        return [it for it in postorder([self.root]) if it.op == "param"]


def is_constant(param: Node) -> bool:
    return param.name in _CONSTANTS


def cones_at(root: Node) -> Iterator[tuple[Cone, frozenset[Node]]]:
    """Yield each cone of a few ops that ends in this node, and the design's nodes in it."""
    for inside in islice(dict.fromkeys(_subgraphs(root, _MOST_OPS)), _MOST_CONES):
        if len(inside) > 1 and (cone := _cut_loose(root, inside)):
            yield cone, inside


def _can_open(node: Node) -> bool:
    if node.op not in _OPS or not all(is_bits(it) and it.width for it in (node, *node.operands)):
        return False
    if node.op in ("sel", "sign_ext"):
        return node.operands[0].width == 1 and not (node.op == "sel" and node.has_default)
    same = node.op != "umul" or all(it.width == node.width for it in node.operands)
    return same and len(node.operands) <= 2


def _subgraphs(node: Node, size: int) -> Iterator[frozenset[Node]]:
    if size and _can_open(node):
        choices = [[frozenset[Node](), *_subgraphs(it, size - 1)] for it in node.operands]
        for below in product(*choices):
            if len(inside := frozenset([node]).union(*below)) <= size:
                yield inside


def _cut_loose(root: Node, inside: frozenset[Node]) -> Cone | None:
    nodes = postorder([root], (), lambda it: it.operands if it in inside else ())
    sizes = dict.fromkeys(it.width for it in nodes if it.width > 1)
    widths = {1: 1} | {size: _NARROWEST + i for i, size in enumerate(sizes)}
    if not any(it.width > 1 for it in nodes):
        return None  # synthesis sees to single bits
    names = {kind: iter(kind) for kind in (_WORDS, _BITS, _CONSTANTS)}
    copies: dict[Node, Node] = {}
    texts: dict[Node, str] = {}
    for node in nodes:
        width, value = widths[node.width], node.value
        if node in inside:
            operands = [copies[it] for it in node.operands]
            attrs = (width,) if node.op == "sign_ext" else node.attrs
            copies[node] = Node(node.op, operands, attrs, b.as_type(width))
            texts[node] = f"{node.op}({', '.join(texts[it] for it in node.operands)})"
        elif value in (0, 1, mask(node.width)):
            number = value if value in (0, 1) else -1
            copies[node], texts[node] = b.literal(number, width), str(number)
        else:
            kind = _CONSTANTS if value is not None else _WORDS if width > 1 else _BITS
            if not (name := next(names[kind], "")):
                return None
            copies[node] = b.param(name, width)
            texts[node] = f"literal({name})" if value is not None else name
    return Cone(texts[root], copies[root])
