"""Slices, concatenations and extensions."""

from itertools import pairwise

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.engine import rule
from xopt.passes.query import Query
from xopt.rewriting.forms import resize

Nodes = tuple[Node, ...]


@rule("bit_slice|sign_ext|concat(x)", "reverse(reverse(x))")
def same_wires(node: Node, x: Node) -> Node | None:
    """Every bit stays where it is."""
    return x if node.width == x.width else None


@rule("zero_ext(x)")
def zero_ext_as_concat(node: Node, x: Node) -> Node:
    """The rules for `concat` then serve both."""
    return resize(x, node.width)


@rule("sign_ext(sign_ext(x))")
def extend_twice(node: Node, x: Node) -> Node:
    """The sign is the same."""
    return b.sign_ext(x, node.width)


@rule("sign_ext(x)")
def extend_known_sign(known: Query, node: Node, x: Node) -> Node | None:
    """A sign that is always 0 extends as zeros."""
    return resize(x, node.width) if known.below(x, 1 << x.width - 1) else None


@rule("bit_slice(inner@bit_slice(x))")
def slice_of_slice(node: Node, inner: Node, x: Node) -> Node:
    """The starts add up."""
    start = node.start + inner.start
    return x[start : start + node.width]


@rule("bit_slice(concat(*parts))")
def slice_of_concat(node: Node, parts: Nodes) -> Node:
    """Take from each part what lies in the slice."""
    pieces, start = [], node.start
    for part in reversed(parts):
        low, high = max(start, 0), min(start + node.width, part.width)
        if low < high:
            pieces.append(part if high - low == part.width else part[low:high])
        start -= part.width
    return pieces[0] if len(pieces) == 1 else b.concat(*reversed(pieces))


@rule("bit_slice(sign_ext(x))")
def slice_of_sign_ext(node: Node, x: Node) -> Node:
    """Slice first, and extend only as far as the slice reaches."""
    return resize(x[min(node.start, x.width - 1) :], node.width, signed=True)


@rule("bit_slice(reverse(x))")
def slice_of_reverse(node: Node, x: Node) -> Node:
    """Slice from the other end, and reverse only that."""
    end = x.width - node.start
    return b.reverse(x[end - node.width : end])


@rule("reverse(x)")
def reverse_one_bit(x: Node) -> Node | None:
    """There is nothing to swap."""
    return x if x.width == 1 else None


@rule("concat(*parts)")
def flatten_concat(known: Query, parts: Nodes) -> Node | None:
    """Inner concatenations join the outer one, and empty parts go."""
    if all(part.width and part.op != "concat" for part in parts):
        return None
    inner = (known.unfold(part) if part.op == "concat" else (part,) for part in parts)
    return b.concat(*[piece for pieces in inner for piece in pieces if piece.width])


def _adjoin(high: Node, low: Node) -> bool:
    if high.op == "bit_slice" == low.op:
        return high.operands == low.operands and high.start == low.start + low.width
    return high.op == "literal" == low.op


@rule("concat(*parts)")
def merge_neighbours(known: Query, parts: Nodes) -> Node | None:
    """Neighbouring literals are one literal, and neighbouring slices of one node are one slice."""
    if not any(_adjoin(high, low) for high, low in pairwise(parts)):
        return None
    merged = [parts[0]]
    for low in parts[1:]:
        high = merged[-1]
        if not _adjoin(high, low):
            merged.append(low)
        elif low.op == "literal":
            merged[-1] = b.literal(
                high.constant << low.width | low.constant, high.width + low.width
            )
        else:
            (source,), _ = known.unfold(low), known.unfold(high)
            merged[-1] = source[low.start : high.start + high.width]
    return b.concat(*merged)


@rule("dynamic_bit_slice(x, literal(start))")
def slice_at_literal(node: Node, x: Node, start: int) -> Node:
    """It is a plain slice, with zeros past the end."""
    return resize(x[min(start, x.width) :], node.width)


@rule("bit_slice_update(x, literal(start), update)")
def update_at_literal(x: Node, start: int, update: Node) -> Node:
    """It is wiring; what falls past the end is dropped."""
    start = min(start, x.width)
    return b.concat(x[start + update.width :], update[: x.width - start], x[:start])
