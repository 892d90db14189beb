"""Examples of the ops that move data, alone and in pairs, at static and dynamic shapes."""

import math
from collections.abc import Iterator, Sequence
from itertools import permutations, product

import numpy as np

from xopt.tensor import make
from xopt.tensor.graph import Attribute, Value
from xopt.tensor.proof.example import I8, I32, Example, anything, shapes
from xopt.tensor.types import DYNAMIC, Shape, TensorType, TupleType, element

_SHAPES = [(), (0,), (1,), (3,), (2, 0), (1, 3), (2, 2), (2, 3), (2, 1, 3), (2, 2, 2)]


def _counting(shape: Shape) -> Value:
    return make.integers(I8, np.arange(1, math.prod(shape) + 1).reshape(shape).astype(object))


def _sources(shape: Shape) -> list[Value]:
    return [anything(shape), _counting(shape), make.constant(TensorType(shape, I8), 7)]


def _spreads(shape: Shape) -> Iterator[tuple[Shape, Shape]]:
    """Yield the shapes that this one broadcasts to, and by which axes."""
    for rank in range(len(shape), min(len(shape) + 1, 3) + 1):
        for axes in permutations(range(rank), len(shape)):
            sizes = dict(zip(axes, shape, strict=True))
            for target in product(
                *([sizes[i]] if sizes.get(i, 1) != 1 else (1, 2) for i in range(rank))
            ):
                yield target, axes


def _moves(x: Value, name: str) -> Iterator[Value]:
    rank = len(x.shape)
    if name == "broadcast":
        yield from (make.broadcast(x, *it) for it in _spreads(x.shape))
    elif name == "transpose":
        yield from (make.transpose(x, it) for it in permutations(range(rank)))
    elif name == "reshape":
        targets = dict.fromkeys([*_SHAPES, (x.tensor.size,), x.shape[::-1]])
        yield from (make.reshape(x, it) for it in targets if math.prod(it) == x.tensor.size)
    elif name == "reverse":
        yield from (make.op("reverse", [x], x.type, dimensions=[it]) for it in range(rank))
    else:
        cuts = [dict.fromkeys(range(n)[it] for it in np.s_[:, 1:, :-1, ::2]) for n in x.shape]
        yield from (make.slice_(x, it) for it in product(*cuts))


def _moved() -> Iterator[Example]:
    for shape, name in product(_SHAPES, ("broadcast", "transpose", "reshape", "reverse", "slice")):
        for x in _sources(shape):
            for once in _moves(x, name):
                yield Example(once)
                if not x.op and (len(shape) < 3 or name == "transpose"):
                    yield from map(Example, _moves(once, name))
    for shape in _SHAPES[1:]:
        for axis, type_ in product(range(len(shape)), (I8, element("f16"))):
            yield Example(make.iota(TensorType(shape, type_), axis))
            yield Example(
                make.op(
                    "get_dimension_size", [anything(shape)], TensorType((), I32), dimension=axis
                )
            )


def _concatenations() -> Iterator[Example]:
    for axis, sizes in product((0, 1), [*shapes(1, (0, 2)), *shapes(2, (0, 1, 3)), (2, 1, 3)]):
        for parts in zip(*(_sources((size, 2)[:: 1 - 2 * axis]) for size in sizes), strict=True):
            whole = make.concatenate(parts, axis)
            yield Example(whole)
            if 0 not in sizes:
                yield Example(
                    make.op("tosa.concat", parts, whole.type, axis=Attribute(f"{axis} : i32", axis))
                )
            if whole.op and not parts[0].op:
                yield from (
                    Example(make.concatenate([whole, anything(whole.shape)], it)) for it in (0, 1)
                )
                for start, stop, step in product(range(3), range(1, sum(sizes) + 1), (1, 2, 3)):
                    if start < stop:
                        yield Example(
                            make.slice_(
                                whole, [range(start, stop, step), range(1, 2)][:: 1 - 2 * axis]
                            )
                        )


def _pads() -> Iterator[Example]:
    for size, low, high, gap in product((0, 3), (0, 2), (0, -1, 1), (0, 1)):
        if (total := low + size + max(size - 1, 0) * gap + high) >= 0:
            x, fill, type_ = anything((size,)), anything(()), TensorType((total,), I8)
            yield Example(
                make.op(
                    "pad",
                    [x, fill],
                    type_,
                    edge_padding_low=[low],
                    edge_padding_high=[high],
                    interior_padding=[gap],
                )
            )
            for first in (
                make.integers(I32, [low]),
                make.elementwise("abs", make.integers(I32, [low])),
            ):
                yield Example(
                    make.op(
                        "dynamic_pad",
                        [x, fill, first, make.integers(I32, [high]), make.integers(I32, [gap])],
                        type_,
                    )
                )


def _tuples() -> Iterator[Example]:
    scalar = TensorType((), I8)
    pair = TupleType((scalar, scalar))
    tuples = [Value(pair), Value(pair), make.op("tuple", [Value(scalar), Value(scalar)], pair)]
    members = [
        make.op("get_tuple_element", [it], scalar, index=Attribute(f"{i} : i32", i))
        for it in tuples
        for i in (0, 1)
    ]
    yield from map(Example, members)
    yield from (Example(make.op("tuple", it, pair)) for it in product(members, repeat=2))


def _lookups() -> Iterator[Example]:
    row = make.op(
        "reverse", [make.iota(TensorType((12,), I8), 0)], TensorType((12,), I8), dimensions=[0]
    )
    tables = [*_sources((3, 4)), make.transpose(make.reshape(row, (4, 3)), [1, 0])]
    for x, type_, sizes in product(tables, (I8, element("ui8")), [(1, 2), (3, 4)]):
        result = TensorType(sizes, I8)
        starts = [anything((), type_), *(make.integers(type_, it) for it in (-1, 1, 9))]
        for corner in product(starts, repeat=2):
            yield Example(make.op("dynamic_slice", [x, *corner], result, slice_sizes=sizes))
        for corner, shape in product(product(starts[:2], repeat=2), [sizes, (0, 2)] * (not x.op)):
            yield Example(make.op("dynamic_update_slice", [x, anything(shape), *corner], x.type))
        yield Example(make.slice_(x, list(map(range, sizes))))
    vectors = [
        anything((2,)),
        *(make.integers(I8, it) for it in ([1, 2], [-1, 9], [[2, 0]], [[0, 1], [2, 0]])),
    ]
    for x, vector, order in product(tables, vectors, ("0, 1", "1, 0")):
        batch = vector.shape[:-1]
        numbers = Attribute(
            f"#stablehlo.gather<offset_dims = [{len(batch)}], collapsed_slice_dims = [0], "
            f"start_index_map = [{order}], index_vector_dim = {len(batch)}>"
        )
        result, given = TensorType((*batch, 2), I8), make.integers(I32, [1, 2])
        yield Example(
            make.op("gather", [x, vector], result, dimension_numbers=numbers, slice_sizes=[1, 2])
        )
        for it in (given, make.elementwise("abs", given)):
            yield Example(
                make.op("dynamic_gather", [x, vector, it], result, dimension_numbers=numbers)
            )


def _real_slices() -> Iterator[Example]:
    x = anything((5,))
    for first, size, step in product((0, 1), (0, 2, 4), (1, 2)):
        start, moving, length, strides = (
            make.integers(I8, [first]),
            anything((1,)),
            make.integers(I8, [size]),
            make.integers(I8, [step]),
        )
        for bounds in (
            (start, make.integers(I8, [first + size])),
            (moving, make.elementwise("add", moving, length)),
        ):
            yield Example(
                make.op(
                    "real_dynamic_slice", [x, *bounds, strides], TensorType((-(-size // step),), I8)
                )
            )
    index = element("index")
    moving, length = anything((1,), index), make.integers(index, [2])
    for terms in ((moving, length), (length, moving), (moving, moving)):
        bounds = moving, make.elementwise("arith.addi", *terms)
        operands = [x, *bounds, make.integers(index, [1])]
        yield Example(make.op("real_dynamic_slice", operands, TensorType((2,), I8)))


def _dynamic() -> Iterator[Example]:
    """The sizes come from inputs of dynamic shape, so the rules cannot see them."""
    actual: dict[Value, TensorType] = {}

    def unsized(shape: Shape) -> Value:
        actual[value := anything((DYNAMIC,) * len(shape))] = TensorType(shape, I8)
        return value

    def shape_of(x: Value) -> Value:
        return make.op("shape.shape_of", [x], TensorType((len(x.shape),), element("index")))

    def sizes(shape: Shape) -> Value:
        return make.elementwise("abs", make.integers(I32, list(shape)))

    def sized(name: str, operands: Sequence[Value], shape: Value, **attributes: object) -> Value:
        return make.op(
            f"dynamic_{name}",
            [*operands, shape],
            TensorType((DYNAMIC,) * shape.shape[0], I8),
            **attributes,
        )

    found = []
    for shape in shapes(2):
        x, flat, given = unsized(shape), unsized((math.prod(shape),)), sizes(shape)
        reshaped = sized("reshape", [flat], given)
        found.append(sized("iota", [], sizes(shape[:1]), iota_dimension=0))
        found += [shape_of(x), shape_of(sized("reshape", [flat], shape_of(x)))]
        found.append(make.op("get_dimension_size", [x], TensorType((), I32), dimension=0))
        found += [
            sized("iota", [], it, iota_dimension=axis)
            for axis in (0, 1)
            for it in (given, shape_of(x), make.integers(I32, list(shape)))
        ]
        found.append(sized("reshape", [anything(shape[::-1])], make.integers(I32, list(shape))))
        for source, target in product(
            (reshaped, make.elementwise("negate", reshaped)), (given, sizes(shape[::-1]))
        ):
            found.append(sized("reshape", [source], target))
        for wider, axes in _spreads(shape):
            marks = [axis for axis, size in enumerate(shape) if wider[axes[axis]] == size]
            for source, target in [
                (x, sizes(wider)),
                (anything(shape), make.integers(I32, list(wider))),
                *[(x, shape_of(x)), (reshaped, given)] * (wider == shape),
            ]:
                once = sized(
                    "broadcast_in_dim",
                    [source],
                    target,
                    broadcast_dimensions=axes,
                    known_nonexpanding_dimensions=marks,
                )
                found.append(once)
                if len(wider) == 2:
                    found += [
                        sized("broadcast_in_dim", [once], sizes(it), broadcast_dimensions=by)
                        for it, by in list(_spreads(wider))[::5]
                    ]
    return (Example(it, actual=actual) for it in found)


FAMILIES = (_moved, _concatenations, _pads, _tuples, _lookups, _real_slices, _dynamic)
