"""Ops that need fewer bits than they have. Sums are narrowed by `passes/costed/sums`."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import SELECTS
from xopt.ir.values import mask
from xopt.passes.engine import rule
from xopt.passes.query import Query
from xopt.proof.bounds import without_mark
from xopt.rewriting.forms import (
    is_bits,
    parts_of,
    resize,
    shifted,
    sliced,
    split_at,
    trailing_zeros,
)

Nodes = tuple[Node, ...]


def _data(node: Node) -> Nodes:
    return node.operands[node.op in SELECTS :]


@rule("sel|priority_sel|one_hot_sel|and|or|not(*_operands)")
def known_ends(known: Query, node: Node) -> Node | None:
    """Bits that are known at either end need no logic."""
    unknown = known.hint(node).unknown
    low, high = trailing_zeros(unknown), unknown.bit_length()
    if not unknown or high - low == node.width:
        return None
    ones = known.bits(node).ones
    top, bottom = b.literal(ones >> high, node.width - high), b.literal(ones & mask(low), low)
    return b.concat(top, sliced(node, low, high), bottom)


@rule("and|or|xor(*xs)")
def gate_on_constant_field(node: Node, xs: Nodes) -> Node | None:
    """Where an operand has a field of all zeros or all ones, the gate is simpler there."""
    for x in xs:
        if x.op == "concat" and any(part.value in (0, mask(part.width)) for part in x.operands):
            fields = [(at, at + part.width) for at, part in parts_of(x) if part.op == "literal"]
            return split_at(node, [cut for field in fields for cut in field])
        edges = (x.value ^ x.value << 1) & mask(x.width) & ~1 if x.value is not None else 0
        if node.op != "xor" and 0 < edges.bit_count() <= 4:
            return split_at(node, [i for i in range(x.width) if edges >> i & 1])
    return None


@rule("sel|priority_sel|one_hot_sel|and|or|xor|not(*_operands)")
def common_sign_bits(known: Query, node: Node) -> Node | None:
    """If all its data is sign-extended, so is the result."""
    if not any(x.op == "sign_ext" for x in _data(node)):
        return None
    width = max(map(known.signed_width, _data(node)))
    return b.sign_ext(sliced(node, 0, width), node.width) if width < node.width else None


@rule("sel(sign@bit_slice(x), wide@sign_ext(x), neg(wide))")
def narrow_magnitude(node: Node, sign: Node, x: Node) -> Node | None:
    """Read as unsigned, a magnitude fits in the bits of its signed value."""
    return resize(b.sel(sign, [x, -x]), node.width) if sign.attrs == (x.width - 1, 1) else None


@rule("concat(sign_ext(x), *rest)")
def extend_last(node: Node, x: Node, rest: Nodes) -> Node:
    """With the extension outermost, the other rules can see it."""
    return b.sign_ext(b.concat(x, *rest), node.width)


@rule("eq|ult|slt(x, y)")
def narrow_comparison(known: Query, node: Node, x: Node, y: Node) -> Node | None:
    """Leading zeros and copies of the sign decide nothing."""
    if not is_bits(x) or x.width < 2:
        return None
    width = max(known.unsigned_width(x), known.unsigned_width(y), 1)
    if width < x.width:
        return Node("ult" if node.op == "slt" else node.op, [x[:width], y[:width]])
    known.reset()
    width = max(known.signed_width(x), known.signed_width(y))
    return Node(node.op, [x[:width], y[:width]]) if width < x.width else None


@rule("ult|slt(x, y)")
def compare_without_low_bits(known: Query, node: Node, x: Node, y: Node) -> Node | None:
    """Where y ends in zeros or x in ones, those bits cannot make x the smaller."""
    low = trailing_zeros(known.hint(y).maybe & ~known.hint(x).ones)
    if not 0 < low < x.width:
        return None
    known.assume(b.eq(y[:low] & ~x[:low], 0))
    return Node(node.op, [x[low:], y[low:]])


@rule("umul|smul(x, y)")
def narrow_product(known: Query, node: Node, x: Node, y: Node) -> Node | None:
    """Its operands need only their significant bits, and it needs no more than both together."""
    if not (x.width and y.width):
        return None
    if max(x.width, y.width) > node.width:
        return Node(node.op, [x[: node.width], y[: node.width]], (), node.type)

    def reads_as(op: str, it: Node) -> bool:
        return op == node.op or it.width == node.width or known.unsigned_width(it) < it.width

    forms = []
    for op, width_of in (("umul", known.unsigned_width), ("smul", known.signed_width)):
        # An unsigned operand is also a signed one that is one bit wider.
        widths = [
            max(width_of(it), 1) if reads_as(op, it) else it.width + 1 if op == "smul" else None
            for it in (x, y)
        ]
        if widths[0] and widths[1]:
            forms.append((widths[0] + widths[1], op != node.op, op, widths[0], widths[1]))
    total, _, op, x_width, y_width = min(forms)
    if total == x.width + y.width >= node.width:
        return None
    product = getattr(b, op)(resize(x, x_width), resize(y, y_width), min(total, node.width))
    return resize(product, node.width, signed=op == "smul")


@rule("umul|smul(concat(*parts), y)")
def product_of_shifted(node: Node, parts: Nodes, y: Node) -> Node | None:
    """Zeros at the end of an operand are zeros at the end of the product."""
    by = parts[-1].width
    if parts[-1].value != 0 or by >= node.width or len(parts) < 2:
        return None
    return shifted(getattr(b, node.op)(b.concat(*parts[:-1]), y, node.width - by), by)


@rule("udiv|umod|sdiv|smod(x, y)")
def narrow_division(known: Query, node: Node, x: Node, y: Node) -> Node | None:
    """Operands that have leading zeros divide unsigned, and narrower."""
    width = max(known.unsigned_width(x), known.unsigned_width(y), 1)
    if width >= x.width or (node.op.endswith("div") and not known.never_zero(y, (0,))):
        return None
    return resize(Node(f"u{node.op[1:]}", [x[:width], y[:width]]), x.width)


@rule("shll|shrl|shra|dynamic_bit_slice|array_index|array_slice(x, by)")
def narrow_amount(known: Query, node: Node, x: Node, by: Node) -> Node | None:
    """Leading zeros of an amount or an index do nothing."""
    if by.op == "literal":
        return None
    width = known.unsigned_width(by)
    if by.op == "sign_ext":  # a negative one is past the end, however wide it is
        reach = len(x.type.elements) or x.width
        width = max(known.signed_width(by), (reach - 1).bit_length() + 1)
    return without_mark(Node(node.op, [x, by[:width]], node.attrs)) if width < by.width else None


@rule("shrl|shra(x, by)")
def narrow_right_shift(known: Query, node: Node, x: Node, by: Node) -> Node | None:
    """What would be shifted in is there already."""
    if (width := known.unsigned_width(x)) < x.width:
        return resize(b.shrl(x[:width], by), x.width)
    if node.op == "shra" and (width := known.signed_width(x)) < x.width:
        return b.sign_ext(b.shra(x[:width], by), x.width)
    return None


@rule("shll(x, by)")
def narrow_left_shift(known: Query, node: Node, x: Node, by: Node) -> Node | None:
    """The data cannot reach the top bits."""
    width = known.unsigned_width(node)
    return resize(b.shll(x[:width], by), x.width) if width < x.width else None


@rule("encode|one_hot(concat(0, *parts))")
def encode_leading_zeros(node: Node, parts: Nodes) -> Node:
    """Bits that are never set are never found."""
    inner = Node(node.op, [b.concat(*parts)], node.attrs)
    if node.op == "encode":
        return resize(inner, node.width)
    return b.concat(inner[-1], resize(inner[:-1], node.width - 1))
