"""Examples of the ops with regions, with each choice of unused results."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress, product

from xopt.tensor import make
from xopt.tensor.graph import Region, Value
from xopt.tensor.make import elementwise
from xopt.tensor.proof.example import I8, I32, Example, anything
from xopt.tensor.semantics.tosa import neutral
from xopt.tensor.types import BOOL, Shape, TensorType, element

Body = Callable[..., Sequence[Value]]
_SCALAR = TensorType((), I8)


def _with_unused(results: Sequence[Value]) -> Iterator[Example]:
    for flags in product((False, True), repeat=len(results)):
        yield Example(results[0], list(compress(results, flags)))


def _reduce(
    inputs: Sequence[Value], initial: Sequence[Value], axes: Shape, body: Region
) -> list[Value]:
    shape = tuple(size for axis, size in enumerate(inputs[0].shape) if axis not in axes)
    return make.several(
        "reduce",
        [*inputs, *initial],
        [it.tensor.shaped(shape) for it in inputs],
        [body],
        dimensions=axes,
    )


def _applying(name: str, type_: TensorType) -> Region:
    return make.region([type_] * 2, lambda x, y: [elementwise(name, x, y)])


def _reductions() -> Iterator[Example]:
    outer = anything(())
    single: list[Body] = [
        lambda a, b: [outer],
        lambda a, b: [make.integers(I8, 42)],
        lambda a, b: [b],
        lambda a, b: [elementwise("add", a, outer)],
    ]
    double: list[Body] = [
        lambda a, b, c, d: [elementwise("add", a, c), elementwise("xor", b, d)],
        lambda a, b, c, d: [
            elementwise("maximum", a, c),
            elementwise("select", make.compare("GT", a, c), b, d),
        ],
    ]
    for shape, axes in product([(2, 3), (2, 0), (1, 1)], [(), (1,), (0, 1)]):
        for body in single:
            yield Example(
                _reduce([anything(shape)], [anything(())], axes, make.region([_SCALAR] * 2, body))[
                    0
                ]
            )
        for body in double:
            inputs, initial = ([anything(it), anything(it)] for it in (shape, ()))
            yield from _with_unused(
                _reduce(inputs, initial, axes, make.region([_SCALAR] * 4, body))
            )
        for name, first in product(("and", "or"), (0, 1)):
            for data in (0, 1, [it % 2 for it in range(shape[0] * shape[1])]):
                bits = make.constant(TensorType(shape, BOOL), data)
                yield Example(
                    _reduce(
                        [bits],
                        [make.integers(BOOL, first)],
                        axes,
                        _applying(name, TensorType((), BOOL)),
                    )[0]
                )
    for name, type_ in product(
        ("add", "multiply", "maximum", "minimum"), (I8, element("ui8"), element("f16"))
    ):
        scalar = TensorType((), type_)
        for first, axes in product((0, 2, neutral(name, type_)), [(), (0,)]):
            yield Example(
                _reduce(
                    [anything((2,), type_)],
                    [make.constant(scalar, first)],
                    axes,
                    _applying(name, scalar),
                )[0]
            )


def _sorts() -> Iterator[Example]:
    comparators: list[Body] = [
        lambda a, b, c, d: [make.compare("LT", a, b)],
        lambda a, b, c, d: [make.compare("GT", c, d)],
    ]
    for comparator, axis in product(comparators, (-2, -1, 0, 1)):
        operands, region = (
            [anything((2, 3)), anything((2, 3))],
            make.region([_SCALAR] * 4, comparator),
        )
        yield from _with_unused(
            make.several("sort", operands, [it.type for it in operands], [region], dimension=axis)
        )


def _branches() -> Iterator[Example]:
    def arms(count: int) -> list[Region]:
        return [
            make.region([], lambda: [elementwise("negate", anything(()))]) for _ in range(count)
        ]

    for bit in (anything((), BOOL), make.integers(BOOL, 0), make.integers(BOOL, 1)):
        yield Example(make.several("if", [bit], [_SCALAR], arms(2))[0])
    for index in (anything((), I32), *(make.integers(I32, it) for it in range(-1, 4))):
        yield Example(make.several("case", [index], [_SCALAR], arms(3))[0])


def _loops() -> Iterator[Example]:
    initial = [make.integers(I8, 0), anything(()), anything(())]

    def step(i: Value) -> Value:
        return elementwise("add", i, make.integers(I8, 1))

    conditions: list[Body] = [
        lambda i, a, b: [make.integers(BOOL, 0)],
        lambda i, a, b: [make.compare("LT", i, make.integers(I8, 3))],
        lambda i, a, b: [make.compare("LT", i, elementwise("and", b, make.integers(I8, 3)))],
    ]
    bodies: list[Body] = [
        lambda i, a, b: [step(i), elementwise("add", a, b), b],
        lambda i, a, b: [step(i), elementwise("xor", a, b), initial[2]],
        lambda i, a, b: [step(i), b, a],
        lambda i, a, b: [step(i), initial[2], step(b)],
    ]
    for pair in product(conditions, bodies):
        regions = [make.region([_SCALAR] * 3, it) for it in pair]
        yield from _with_unused(make.several("while", initial, [_SCALAR] * 3, regions))


FAMILIES = (_reductions, _sorts, _branches, _loops)
