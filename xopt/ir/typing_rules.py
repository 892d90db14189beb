"""How each family of ops derives its result type from its operands.

A rule takes the operand types, the attributes and the declared type, which only ops with a free
result type read. It raises `XoptError` for operands that XLS's verifier rejects.
"""

from collections.abc import Callable, Sequence
from typing import Any

from xopt.errors import XoptError
from xopt.ir import formats
from xopt.ir.types import (
    BIT,
    TOKEN,
    UNIT,
    ArrayType,
    BitsType,
    TupleType,
    Type,
    array_of,
    bits,
    dimensions,
    tuple_of,
)

Types = Sequence[Type]
Attrs = tuple[Any, ...]
TypingRule = Callable[[Types, Attrs, Type | None], Type]


def _require(holds: object, cause: str) -> None:
    if not holds:
        raise XoptError(cause)


def _expect(what: str, found: Type, wanted: Type) -> None:
    if found is not wanted:
        raise XoptError(f"{what} must be {wanted}, not {found}")


def _all_bits(types: Types) -> None:
    for type_ in types:
        if not isinstance(type_, BitsType):
            raise XoptError(f"needs bits, not {type_}")


def _same(types: Types) -> Type:
    _require(types, "needs at least one operand")
    for type_ in types:
        if type_ is not types[0]:
            raise XoptError(f"needs values of one type, not {types[0]} and {type_}")
    return types[0]


def _array(type_: Type) -> ArrayType:
    if not isinstance(type_, ArrayType):
        raise XoptError(f"needs an array, not {type_}")
    return type_


def _tokenless(type_: Type) -> Type:
    _require(not type_.has_token, "cannot take tokens")
    return type_


def _predicates(types: Types) -> None:
    for type_ in types:
        _expect("a condition", type_, BIT)


def declared(types: Types, attrs: Attrs, given: Type | None) -> Type:
    if given is None:
        raise XoptError("needs a result type")
    return given


def same_bits(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _all_bits(types)
    return _same(types)


def identity(types: Types, attrs: Attrs, given: Type | None) -> Type:
    return types[0]


def bit_of_bits(types: Types, attrs: Attrs, given: Type | None) -> Type:
    same_bits(types, attrs, given)
    return BIT


def equality(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _tokenless(_same(types))
    return BIT


def first_of_bits(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _all_bits(types)
    return types[0]


def product(types: Types, attrs: Attrs, given: Type | None) -> Type:
    result = declared(types, attrs, given)
    _all_bits([*types, result])
    return result


def partial_product(types: Types, attrs: Attrs, given: Type | None) -> Type:
    result = declared(types, attrs, given)
    _require(isinstance(result, TupleType) and len(result.elements) == 2, "gives a pair")
    _all_bits([*types, _same(result.elements)])
    return result


def concat(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _all_bits(types)
    return bits(sum(type_.width for type_ in types))


def bit_slice(types: Types, attrs: Attrs, given: Type | None) -> Type:
    """A dynamic slice is checked as one that starts at 0."""
    _all_bits(types)
    start, width = attrs if len(attrs) == 2 else (0, attrs[0])
    if not 0 <= start <= start + width <= types[0].width:
        raise XoptError(f"{width} bits from bit {start} do not lie within {types[0]}")
    return bits(width)


def zero_ext(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _all_bits(types)
    if attrs[0] < types[0].width:
        raise XoptError(f"cannot narrow {types[0]} to {attrs[0]} bits")
    return bits(attrs[0])


def sign_ext(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _require(types[0].width, "needs a sign bit to extend")
    return zero_ext(types, attrs, given)


def decode(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _all_bits(types)
    if attrs[0] > 1 << min(types[0].width, 64):
        raise XoptError(f"{types[0]} cannot address {attrs[0]} bits")
    return bits(attrs[0])


def encode(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _all_bits(types)
    return bits(max(types[0].width - 1, 0).bit_length())


def one_hot(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _all_bits(types)
    return bits(types[0].width + 1)


def sel(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _all_bits(types[:1])
    has_default = attrs[0]
    cases, choices = len(types) - 1 - has_default, 1 << min(types[0].width, 64)
    _require(cases > 0, "needs at least one case")
    if cases > choices:
        raise XoptError(f"a selector of {types[0]} cannot choose among {cases} cases")
    if has_default != (cases < choices):
        verdict = "takes no default" if has_default else "needs a default"
        raise XoptError(f"with {cases} cases and a selector of {types[0]}, it {verdict}")
    return _same(types[1:])


def _bit_per_case(selector: Type, cases: int) -> None:
    _require(cases > 0, "needs at least one case")
    _expect("the selector, with one bit for each case,", selector, bits(cases))


def one_hot_sel(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _bit_per_case(types[0], len(types) - 1)
    return _tokenless(_same(types[1:]))


def priority_sel(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _bit_per_case(types[0], len(types) - 2)
    return _same(types[1:])


def gate(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _predicates(types[:1])
    return types[1]


def tuple_(types: Types, attrs: Attrs, given: Type | None) -> Type:
    return tuple_of(*types)


def tuple_index(types: Types, attrs: Attrs, given: Type | None) -> Type:
    if not (isinstance(types[0], TupleType) and 0 <= attrs[0] < len(types[0].elements)):
        raise XoptError(f"{types[0]} is not a tuple with an element {attrs[0]}")
    return types[0].elements[attrs[0]]


def array(types: Types, attrs: Attrs, given: Type | None) -> Type:
    element = _same(types) if types else _array(declared(types, attrs, given)).element
    return array_of(element, len(types))


def _indexed(type_: Type, indices: Types) -> Type:
    _all_bits(indices)
    return dimensions(type_, len(indices))[-1].element if indices else type_


def array_index(types: Types, attrs: Attrs, given: Type | None) -> Type:
    sizes = [level.size for level in dimensions(types[0], len(types) - 1)]
    _require(all(sizes), "cannot index an empty array")
    return _tokenless(_indexed(types[0], types[1:]))


def array_update(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _expect("the new element", types[1], _indexed(types[0], types[2:]))
    return types[0]


def array_slice(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _require(attrs[0] > 0, "needs a positive width")
    return array_of(array_index(types, attrs, given), attrs[0])


def array_concat(types: Types, attrs: Attrs, given: Type | None) -> Type:
    arrays = [_array(type_) for type_ in types]
    return array_of(_same([a.element for a in arrays]), sum(a.size for a in arrays))


def _call(callee: Any, arguments: Types) -> Type:
    if len(arguments) != len(callee.params):
        count = len(callee.params)
        raise XoptError(f"`{callee.name}` takes {count} arguments, not {len(arguments)}")
    for param, argument in zip(callee.params, arguments, strict=True):
        _expect(f"argument `{param.name}` of `{callee.name}`", argument, param.type)
    result: Type = callee.result.type
    return result


def invoke(types: Types, attrs: Attrs, given: Type | None) -> Type:
    return _call(attrs[0], types)


def map_(types: Types, attrs: Attrs, given: Type | None) -> Type:
    source = _array(types[0])
    return array_of(_call(attrs[0], [source.element]), source.size)


def _loop_index(body: Any, carried: Types) -> Type:
    _require(body.params, "its body needs an index parameter")
    index: Type = body.params[0].type
    _all_bits([index])
    _expect(f"the result of `{body.name}`", _call(body, [index, *carried]), carried[0])
    return index


def counted_for(types: Types, attrs: Attrs, given: Type | None) -> Type:
    trips, stride, body = attrs
    _require(trips >= 0, "needs a trip count of 0 or more")
    index, last = _loop_index(body, types), stride * max(trips - 1, 0)
    if index.width < max(1, (last % 2**64).bit_length()):
        raise XoptError(f"its index, of {index}, cannot count to {last}")
    return types[0]


def dynamic_counted_for(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _all_bits(types[1:3])
    index = _loop_index(attrs[0], [types[0], *types[3:]])
    _require(types[1].width < index.width, "its trip count must be narrower than its index")
    _require(types[2].width <= index.width, "its stride cannot be wider than its index")
    return types[0]


def tokens(types: Types, attrs: Attrs, given: Type | None) -> Type:
    for type_ in types:
        _expect("the operand that orders it", type_, TOKEN)
    return TOKEN


def min_delay(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _require(attrs[0] >= 0, "needs a delay of 0 or more")
    return tokens(types, attrs, given)


def assert_(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _predicates(types[1:2])
    return tokens(types[:1], attrs, given)


def trace(types: Types, attrs: Attrs, given: Type | None) -> Type:
    if (fields := formats.count_fields(attrs[0])) != len(types) - 2:
        raise XoptError(f"its format has {fields} fields for {len(types) - 2} values")
    _require(attrs[1] >= 0, "needs a verbosity of 0 or more")
    return assert_(types, attrs, given)


def cover(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _predicates(types)
    return UNIT


def send(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _predicates(types[2:])
    return tokens(types[:1], attrs, given)


def receive(types: Types, attrs: Attrs, given: Type | None) -> Type:
    assert_(types, attrs, given)
    return declared(types, attrs, given)


def state_read(types: Types, attrs: Attrs, given: Type | None) -> Type:
    _predicates(types)
    return declared(types, attrs, given)


def write(types: Types, attrs: Attrs, given: Type | None) -> Type:
    """A value, then the conditions under which it is stored."""
    _predicates(types[1:])
    return UNIT
