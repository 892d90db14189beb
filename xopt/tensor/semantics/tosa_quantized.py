"""TOSA's quantized arithmetic. Zero points are subtracted first, so padding adds nothing."""

from xopt.tensor.graph import Op
from xopt.tensor.scalars.algebra import UnsupportedError, same
from xopt.tensor.semantics.contraction import Window, convolve, dot
from xopt.tensor.semantics.indexing import clamped, fetch
from xopt.tensor.semantics.machine import Machine
from xopt.tensor.semantics.reduction import fold_with
from xopt.tensor.semantics.tensors import Tensor, each
from xopt.tensor.semantics.tosa import pooled, tosa
from xopt.tensor.types import Element, element, signed, unsigned

_WIDE = signed(64)


def _centered(x: Tensor, zero_point: Tensor, type_: Element) -> Tensor:
    x = x.convert(type_)
    return x if same(zero_point.splat, 0) else x - zero_point.reshape(()).convert(type_)


def _saturated(x: Tensor, zero_point: Tensor, type_: Element) -> Tensor:
    x += zero_point.reshape(()).convert(x.element)
    return x.apply("maximum", type_.least).apply("minimum", type_.greatest).convert(type_)


def _scaled(x: Tensor, multiplier: Tensor, shift: Tensor, *, twice: bool = False) -> Tensor:
    """The specification's `apply_scale`, on 64 bits."""
    half = shift.constant(1) << shift - 1
    if twice:
        nudge = x.apply("LT", 0).select(x.constant(-1 << 30), x.constant(1 << 30))
        half = shift.apply("LE", 31).select(half, half + nudge)
    return x * multiplier + half >> shift


@tosa("rescale")
def _rescale(
    m: Machine, op: Op, x: Tensor, multiplier: Tensor, shift: Tensor, before: Tensor, after: Tensor
) -> Tensor:
    target = op.result.element
    if op.get("input_unsigned"):
        x, before = x.bits(), before.bits()
    if op.get("output_unsigned"):
        target, after = unsigned(target.width), after.bits()
    scale = (
        it.convert(_WIDE) if op.get("per_channel") else it.convert(_WIDE).reshape(())
        for it in (multiplier, shift)
    )
    scaled = _scaled(
        _centered(x, before, _WIDE), *scale, twice=op.word("rounding_mode") == "DOUBLE_ROUND"
    )
    return _saturated(scaled, after, target).as_type(op.result.element)


@tosa("negate")
def _negate(m: Machine, op: Op, x: Tensor, before: Tensor, after: Tensor) -> Tensor:
    if x.element.is_float:
        return x.apply("negate")
    return _saturated(
        _centered(x, before, signed(x.element.width + 2)).apply("negate"), after, x.element
    )


@tosa("table")
def _table(m: Machine, op: Op, x: Tensor, table: Tensor) -> Tensor:
    """An 8-bit input picks an entry. A 16-bit one interpolates between two, by its low 7 bits."""
    x.need_numbers()
    biased = x.bits().apply("xor", x.element.sign_bit)
    if table.size != {8: 256, 16: 513}.get(x.element.width):
        raise UnsupportedError("a table has 256 entries for i8, or 513 for i16")
    rows = clamped(biased, 255) if x.element.width == 8 else clamped(biased >> 7, 511)

    def entry(offset: int) -> Tensor:
        return fetch(table, x.shape, lambda _: [rows + offset]).convert(op.result.element)

    if x.element.width == 8:
        return entry(0)
    base = entry(0)
    return (base << 7) + (entry(1) - base) * (biased & 127).convert(base.element)


@tosa("matmul")
def _matmul(m: Machine, op: Op, x: Tensor, y: Tensor, *zero_points: Tensor) -> Tensor:
    x, y = (
        _centered(it, zero, op.result.element) for it, zero in zip((x, y), zero_points, strict=True)
    )
    if len(x.shape) != 3 or len(y.shape) != 3 or x.shape[0] != y.shape[0]:
        raise UnsupportedError("its operands must have rank 3 and the same batch size")
    return dot(x, y, ((0,), (0,)), ((2,), (1,)))


def _accumulator(op: Op) -> Element:
    return element(op.attributes["acc_type"].text)


@tosa("conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d")
def _convolution(
    m: Machine, op: Op, x: Tensor, kernel: Tensor, bias: Tensor, *zero_points: Tensor
) -> Tensor:
    x, kernel = (
        _centered(it, zero, _accumulator(op))
        for it, zero in zip((x, kernel), zero_points, strict=True)
    )
    ones, groups = (1,) * (len(x.shape) - 2), 1
    if op.name == "tosa.transpose_conv2d":
        edges = tuple(it + kernel.shape[1 + i // 2] - 1 for i, it in enumerate(op.get("out_pad")))
        window, kernel = Window(ones, edges, op.get("stride"), ones), kernel.reverse([1, 2])
    else:
        window = Window(op.get("stride"), op.get("pad"), ones, op.get("dilation"))
    if op.name == "tosa.depthwise_conv2d":
        height, width, groups, each_group = kernel.shape
        kernel = kernel.transpose([2, 3, 0, 1]).reshape((groups * each_group, height, width, 1))
    return convolve(x, kernel, window, groups).convert(op.result.element) + bias.convert(
        op.result.element
    )


@tosa("avg_pool2d")
def _average_pool(m: Machine, op: Op, x: Tensor, before: Tensor, after: Tensor) -> Tensor:
    """Padding does not count. Integers are divided by multiplying with a reciprocal."""
    total = fold_with("add", pooled(op, _centered(x, before, _accumulator(op)), 0), 0)
    counts = fold_with("add", pooled(op, Tensor.full(m.algebra, _WIDE, x.shape, 1), 0), 0)
    if x.element.is_float:
        return total.apply("divide", counts.convert(total.element)).convert(x.element)
    known = each(m.algebra.known, counts.array)
    shift = each(lambda it: 30 + (it - 1).bit_length(), known)
    multiplier = each(lambda it, by: ((1 << 30) + 1 << by - 30) // max(it, 1), known, shift)
    return _saturated(
        _scaled(total.convert(_WIDE), counts.holding(multiplier), counts.holding(shift)),
        after,
        x.element,
    )
