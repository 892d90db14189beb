"""Nodes as SMT-LIB bit-vector terms.

Tuples and arrays are flattened as on a port, except that a token takes one bit, which stands for
"has waited for this effect". `after_all` is then an OR, and two tokens are equal exactly when they
wait for the same effects. SMT-LIB has no empty bit-vector, so a value of no bits is `#b0`.
"""

from collections.abc import Callable, Sequence
from functools import cache

from xopt.ir.node import Node
from xopt.ir.types import TOKEN, ArrayType, Type, dimensions
from xopt.ir.values import Value, binary, mask

EMPTY = "#b0"
Encoder = Callable[..., str]
"""Takes the node and its operands' terms."""


@cache
def size(type_: Type) -> int:
    """Return the number of bits that encode a value of this type."""
    if not type_.has_token:
        return type_.width
    return 1 if type_ is TOKEN else sum(map(size, type_.elements))


def sort(type_: Type) -> str:
    return f"(_ BitVec {size(type_) or 1})"


def constant(value: int, width: int) -> str:
    width = width or 1
    if width % 4:
        return f"#b{value & mask(width):0{width}b}"
    return f"#x{value & mask(width):0{width // 4}x}"


def encode(node: Node, operands: Sequence[str]) -> str:
    """Return the term of a pure op. `smulp` and `umulp` take their free half as a third operand."""
    return ENCODERS[node.op](node, *operands) if size(node.type) else EMPTY


def _literal(value: Value) -> str:
    if not value.type.has_token or value.type is TOKEN:
        return constant(value.bits, size(value.type))
    parts = [_literal(element) for element in value.elements if size(element.type)]
    return _join(parts[::-1] if isinstance(value.type, ArrayType) else parts)


def _apply(operator: str, terms: Sequence[str]) -> str:
    return terms[0] if len(terms) == 1 else f"({operator} {' '.join(terms)})"


def _join(terms: Sequence[str]) -> str:
    """Concatenate, as a tree: Z3 is quadratic in the length of a flat list."""
    if len(terms) <= 2:
        return _apply("concat", terms)
    half = len(terms) // 2
    return f"(concat {_join(terms[:half])} {_join(terms[half:])})"


def _nonempty(node: Node, terms: Sequence[str]) -> list[str]:
    return [term for it, term in zip(node.operands, terms, strict=True) if size(it.type)]


def _extract(term: str, start: int, width: int) -> str:
    return f"((_ extract {start + width - 1} {start}) {term})"


def _resize(term: str, width: int, wanted: int, extension: str = "zero_extend") -> str:
    width = width or 1
    if width >= wanted:
        return term if width == wanted else _extract(term, 0, wanted)
    return f"((_ {extension} {wanted - width}) {term})"


def _is_set(term: str, bit: int) -> str:
    return f"(= {_extract(term, bit, 1)} #b1)"


def _bit(condition: str) -> str:
    return f"(ite {condition} #b1 #b0)"


def _zero(node: Node) -> str:
    return constant(0, size(node.type))


def _compare(operator: str) -> Encoder:
    return lambda n, x, y: _bit(f"({operator} {x} {y})")


def _product(node: Node, x: str, y: str, width: int) -> str:
    extension = "sign_extend" if node.op.startswith("s") else "zero_extend"
    left = _resize(x, node.operands[0].width, width, extension)
    return f"(bvmul {left} {_resize(y, node.operands[1].width, width, extension)})"


def _sdiv(node: Node, x: str, y: str) -> str:
    largest = mask(node.width) >> 1
    extremes = f"{constant(largest + 1, node.width)} {constant(largest, node.width)}"
    by_zero = f"(ite {_is_set(x, node.width - 1)} {extremes})"
    return f"(ite (= {y} {_zero(node)}) {by_zero} (bvsdiv {x} {y}))"


def _shift(operator: str, x: str, width: int, by: str, by_width: int) -> str:
    amount = _resize(by, by_width, width)
    if by_width > width:
        amount = f"(ite (bvult {by} {constant(width, by_width)}) {amount} {constant(-1, width)})"
    return f"({operator} {x} {amount})"


def _shifter(operator: str) -> Encoder:
    return lambda n, x, by: _shift(operator, x, n.operands[0].width, by, n.operands[1].width)


def _bit_slice_update(node: Node, x: str, start: str, update: str) -> str:
    width, (_, start_width, update_width) = node.width, (it.width for it in node.operands)
    window = _shift("bvshl", constant(mask(update_width), width), width, start, start_width)
    placed = _shift("bvshl", _resize(update, update_width, width), width, start, start_width)
    return f"(bvor (bvand {x} (bvnot {window})) {placed})"


def _first_match(cases: Sequence[tuple[str, str]], otherwise: str) -> str:
    return "".join(f"(ite {test} {term} " for test, term in cases) + otherwise + ")" * len(cases)


def _any_of(node: Node, selector: str, terms: Sequence[str]) -> str:
    masked = [f"(ite {_is_set(selector, i)} {term} {_zero(node)})" for i, term in enumerate(terms)]
    return _apply("bvor", masked)


def _one_hot(node: Node, x: str) -> str:
    positions = range(node.width - 1) if node.lsb_prio else range(node.width - 2, -1, -1)
    cases = [(_is_set(x, i), constant(1 << i, node.width)) for i in positions]
    return _first_match(cases, constant(1 << node.width - 1, node.width))


def _choose(index: Node, term: str, count: int, choice: Callable[[int], str]) -> str:
    """Return `choice(index)`, with the index clamped to the last of `count` choices."""
    if index.value is not None:
        return choice(min(index.value, count - 1))
    last = min(count - 1, mask(min(index.width, 64)))
    cases = [(f"(= {term} {constant(i, index.width)})", choice(i)) for i in range(last)]
    return _first_match(cases, choice(last))


def _element(array: str, type_: ArrayType, index: Node, term: str, offset: int = 0) -> str:
    width = size(type_.element)
    count = max(type_.size - offset, 1)
    first = type_.size - count
    return _choose(index, term, count, lambda i: _extract(array, (first + i) * width, width))


def _array_index(node: Node, x: str, *indices: str) -> str:
    levels = dimensions(node.operands[0].type, len(indices))
    for level, index, term in zip(levels, node.operands[1:], indices, strict=True):
        x = f"(let ((row {x})) {_element('row', level, index, term)})"
    return x


def _array_slice(node: Node, x: str, start: str) -> str:
    (source,) = dimensions(node.operands[0].type, 1)
    return _join(
        [_element(x, source, node.operands[1], start, i) for i in range(node.slice_size)][::-1]
    )


def _array_update(node: Node, x: str, update: str, *indices: str) -> str:
    width = size(node.operands[1].type)
    paths: list[list[str]] = [["true"]]
    levels = dimensions(node.type, len(indices))
    for level, index, term in zip(levels, node.operands[2:], indices, strict=True):
        hits = [
            "false" if i >> index.width else f"(= {term} {constant(i, index.width)})"
            for i in range(level.size)
        ]
        paths = [[*path, hit] for path in paths for hit in hits]
    elements = [
        f"(ite {_apply('and', path)} {update} {_extract(x, i * width, width)})"
        for i, path in enumerate(paths)
    ]
    return _join(elements[::-1])


def _tuple_index(node: Node, x: str) -> str:
    later = node.operands[0].type.elements[node.index + 1 :]
    return _extract(x, sum(map(size, later)), size(node.type))


def _parity(node: Node, x: str) -> str:
    return _apply("bvxor", [_extract(x, i, 1) for i in range(node.operands[0].width or 1)])


ENCODERS: dict[str, Encoder] = {
    "literal": lambda n: _literal(Value(n.type, n.constant)),
    "identity": lambda n, x: x,
    "not": lambda n, x: f"(bvnot {x})",
    "neg": lambda n, x: f"(bvneg {x})",
    "reverse": lambda n, x: _join([_extract(x, i, 1) for i in range(n.width)]),
    "and": lambda n, *xs: _apply("bvand", xs),
    "or": lambda n, *xs: _apply("bvor", xs),
    "xor": lambda n, *xs: _apply("bvxor", xs),
    "nand": lambda n, *xs: f"(bvnot {_apply('bvand', xs)})",
    "nor": lambda n, *xs: f"(bvnot {_apply('bvor', xs)})",
    "and_reduce": lambda n, x: _bit(f"(= {x} #b{binary(mask(n.operands[0].width), 1)})"),
    "or_reduce": lambda n, x: _bit(f"(distinct {x} {constant(0, n.operands[0].width)})"),
    "xor_reduce": _parity,
    "add": lambda n, x, y: f"(bvadd {x} {y})",
    "sub": lambda n, x, y: f"(bvsub {x} {y})",
    "udiv": lambda n, x, y: f"(bvudiv {x} {y})",
    "sdiv": _sdiv,
    "umod": lambda n, x, y: f"(ite (= {y} {_zero(n)}) {y} (bvurem {x} {y}))",
    "smod": lambda n, x, y: f"(ite (= {y} {_zero(n)}) {y} (bvsrem {x} {y}))",
    **dict.fromkeys(("umul", "smul"), lambda n, x, y: _product(n, x, y, n.width)),
    **dict.fromkeys(
        ("umulp", "smulp"),
        lambda n, x, y, free: f"(concat {free} (bvsub {_product(n, x, y, n.width // 2)} {free}))",
    ),
    "eq": _compare("="),
    "ne": _compare("distinct"),
    **{op: _compare(f"bv{op}") for op in ("ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")},
    "shll": _shifter("bvshl"),
    "shrl": _shifter("bvlshr"),
    "shra": _shifter("bvashr"),
    "concat": lambda n, *xs: _join(_nonempty(n, xs)),
    "bit_slice": lambda n, x: _extract(x, n.start, n.width),
    "dynamic_bit_slice": lambda n, x, start: _extract(_shifter("bvlshr")(n, x, start), 0, n.width),
    "bit_slice_update": _bit_slice_update,
    "zero_ext": lambda n, x: _resize(x, n.operands[0].width, n.width),
    "sign_ext": lambda n, x: _resize(x, n.operands[0].width, n.width, "sign_extend"),
    "decode": lambda n, x: _shift("bvshl", constant(1, n.width), n.width, x, n.operands[0].width),
    "encode": lambda n, x: _any_of(
        n, x, [constant(i, n.width) for i in range(n.operands[0].width)]
    ),
    "one_hot": _one_hot,
    "sel": lambda n, s, *arms: _choose(n.operands[0], s, len(arms), arms.__getitem__),
    "one_hot_sel": lambda n, s, *arms: _any_of(n, s, arms),
    "priority_sel": lambda n, s, *arms: _first_match(
        [(_is_set(s, i), arm) for i, arm in enumerate(arms[:-1])], arms[-1]
    ),
    "gate": lambda n, condition, x: f"(ite {_is_set(condition, 0)} {x} {_zero(n)})",
    "tuple": lambda n, *xs: _join(_nonempty(n, xs)),
    "tuple_index": _tuple_index,
    "array": lambda n, *xs: _join(xs[::-1]),
    "array_index": _array_index,
    "array_update": _array_update,
    "array_slice": _array_slice,
    "array_concat": lambda n, *xs: _join(_nonempty(n, xs)[::-1]),
    "after_all": lambda n, *tokens: _apply("bvor", ["#b0", *tokens]),
}
