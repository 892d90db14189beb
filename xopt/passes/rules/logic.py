"""Bitwise logic and reductions."""

from collections import Counter

from xopt.ir import builder as b
from xopt.ir import scalar
from xopt.ir.node import Node
from xopt.ir.values import mask
from xopt.passes.engine import rule
from xopt.passes.query import Query
from xopt.rewriting.forms import ones_like, resize, zero_like

Nodes = tuple[Node, ...]


def _neutral(node: Node) -> Node:
    return ones_like(node) if node.op == "and" else zero_like(node)


@rule("nand|nor(*xs)")
def inverted_gate(node: Node, xs: Nodes) -> Node:
    """One form for each gate lets the other rules see it."""
    return ~Node(node.op[1:], xs)


@rule("not(not(x))", "and|or|xor(x)")
def same_bits(x: Node) -> Node:
    """Two inversions cancel, and a gate of one operand is a wire."""
    return x


@rule("and|or|xor(*xs)")
def repeated_operand(node: Node, xs: Nodes) -> Node | None:
    """x & x and x | x are x, and x ^ x is 0."""
    if len(set(xs)) == len(xs):
        return None
    kept = [x for x, count in Counter(xs).items() if node.op != "xor" or count % 2]
    return Node(node.op, kept) if kept else zero_like(node)


@rule("and|or|xor(*xs)")
def opposite_operands(known: Query, node: Node, xs: Nodes) -> Node | None:
    """x & ~x is 0, and x | ~x and x ^ ~x are all ones."""
    for x in xs:
        if x.op == "not" and x.operands[0] in xs:
            pair = (x, *known.unfold(x))
            constant = zero_like(x) if node.op == "and" else ones_like(x)
            others = list(xs)
            for each in pair:
                others.remove(each)
            return Node(node.op, [*others, constant])
    return None


@rule("and|or|xor(*xs)")
def literal_operands(node: Node, xs: Nodes) -> Node | None:
    """Literals combine into one, which goes if it changes nothing and inverts if it flips all."""
    if xs[-1].value is None:
        return None
    variables = [x for x in xs if x.value is None]
    value = scalar.evaluate(node, [x.value for x in xs if x.value is not None])
    if variables and value == _neutral(node).value:
        return Node(node.op, variables)
    if variables and node.op == "xor" and value == mask(node.width):
        return ~b.xor(*variables)
    combined = Node(node.op, [*variables, b.literal(value, node.width)])
    return combined if len(variables) + 1 < len(xs) else None


@rule("and|or|xor(inner@and|or|xor(x, literal(j)), literal(k))")
def nested_literals(node: Node, inner: Node, x: Node, j: int, k: int) -> Node | None:
    """(x op j) op k is x op (j op k)."""
    if inner.op != node.op:
        return None
    return Node(node.op, [x, b.literal(scalar.evaluate(node, [j, k]), x.width)])


@rule("and(x, or(x, _))", "or(x, and(x, _))")
def absorption(x: Node) -> Node:
    """The inner gate can change only bits that the outer one decides."""
    return x


@rule("and(x, or(y, not(x)))", "or(x, and(y, not(x)))")
def needless_exclusion(node: Node, x: Node, y: Node) -> Node:
    """x | y & ~x is x | y: where x is set, the rest does not matter."""
    return node.copy((x, y))


@rule("and_reduce|or_reduce|xor_reduce(x)")
def reduce_one_bit(x: Node) -> Node | None:
    """One bit reduces to itself."""
    return x if x.width == 1 else None


@rule("and_reduce|or_reduce|xor_reduce(reverse(x))")
def reduce_reversed(node: Node, x: Node) -> Node:
    """The order of the bits does not matter."""
    return Node(node.op, [x])


@rule("or_reduce|xor_reduce|and_reduce(concat(*parts))")
def reduce_literal_parts(node: Node, parts: Nodes) -> Node | None:
    """Parts that cannot change the result go."""
    kept = [it for it in parts if it.value != (mask(it.width) if node.op == "and_reduce" else 0)]
    return Node(node.op, [b.concat(*kept)]) if len(kept) < len(parts) else None


@rule(
    "or_reduce(sign_ext|neg(x))",
    "or_reduce(sel(_, x, neg(x)))",
    "or_reduce(sel(_, neg(x), x))",
)
def nonzero_either_way(x: Node) -> Node:
    """Extension and negation keep zero and nonzero apart."""
    return b.or_reduce(x)


@rule("or_reduce(sub(x, y))")
def nonzero_difference(x: Node, y: Node) -> Node:
    """It takes no carry chain to see that they differ."""
    return ~b.eq(x, y)


@rule("one_hot(x)")
def already_one_hot(known: Query, x: Node) -> Node | None:
    """With at most one bit set, there is no priority to settle."""
    return b.concat(~b.or_reduce(x), x) if known.never_multi_hot(x, ()) else None


@rule("encode(decode(x))")
def encode_of_decode(known: Query, node: Node, x: Node) -> Node | None:
    """It gives the index back, if the decoder reaches it."""
    return resize(x, node.width) if known.below(x, node.operands[0].width) else None
