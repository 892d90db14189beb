"""TOSA as LLVM 20, 21 and 22 print it, brought up to the release that xopt reads with.

Those releases spell ops differently, and LLVM 20 has attributes where there are operands now:

    tosa.reshape %x {new_shape = array<i64: 6>}     becomes     tosa.reshape %x, %constant_shape

`respell` turns each op of the text into one of an unknown dialect, which MLIR parses without
checking it. `upgrade` then replaces each of those by today's op.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from xopt.tensor.types import element

_DIALECT = "older."
_STRING = r'"(?:\\.|[^"\\\n])*+"'
_ENTRIES = rf'(?:{_STRING}|[^{{}}"]++|\{{[^{{}}]*+\}})*+'
_OPERANDS = r"(?:\s*+%[\w$.#-]++\s*+,?)*+"
_NAME = r"tosa\.(?!cond_if|while_loop|yield|variable)(\w++)"
_SPELLINGS = re.compile(
    rf'"{_NAME}"\s*\(({_OPERANDS})\)(\s*<\{{{_ENTRIES}\}}>)?(\s*\{{{_ENTRIES}\}})?'
    rf"|(?<![\w.#!@%]){_NAME}({_OPERANDS})(\s*\{{{_ENTRIES}\}})?(?=\s*:\s*\()"
    rf"|(tosa\.cond_if\s+%[\w$.#-]++)(?=\s*(?:->|\{{))"
    rf"|{_STRING}|//.*"
)
_ENUMERATIONS = {"nan_mode": "nan_mode", "rounding_mode": "rounding_mode", "mode": "resize_mode"}
_RENAMED = {"int_div": "intdiv", "reduce_prod": "reduce_product"}


def respell(text: str) -> str:
    """Return the text with its TOSA ops in generic form. Each stays on its line."""

    def op(match: re.Match[str]) -> str:
        if match[8]:
            return f"{match[8]} : tensor<i1>"
        name, operands, *groups = match.group(1, 2, 3, 4) if match[1] else match.group(5, 6, 7)
        if not name:
            return match[0]
        entries = ", ".join(filter(None, (it.strip(" \t\n<>")[1:-1] for it in groups if it)))
        entries = re.sub(r"quantization_info = #tosa\.\w+<(.*?)>", r"\1", entries)
        entries = re.sub(
            rf'(?<![\w.])({"|".join(_ENUMERATIONS)})\s*=\s*"?([A-Z_]+)\b"?',
            lambda it: f"{it[1]} = #tosa.{_ENUMERATIONS[it[1]]}<{it[2]}>",
            entries,
        )
        new = f'"{_DIALECT}{name}"({operands}) {{{entries}}}'
        return new + "\n" * (match[0].count("\n") - new.count("\n"))

    return _SPELLINGS.sub(op, text)


class MalformedOpError(Exception):
    """An op that no release has in this form. Its arguments are the cause and MLIR's location."""


def upgrade(ir: Any, module: Any) -> None:
    """Replace the ops that `respell` made."""
    found: list[Any] = []

    def visit(op: Any) -> Any:
        found.extend([op] * op.name.startswith(_DIALECT))
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit)
    for old in found:
        with module.context, old.location, ir.InsertionPoint(old):
            op = _Op(ir, old)
            try:
                _UPGRADES.get(op.name, lambda _: None)(op)
                results = op.results or op.create(op.name, op.operands, op.types, **op.attributes)
            except (AttributeError, LookupError, TypeError, ValueError, ir.MLIRError):
                cause = f"`tosa.{op.name}` has these operands and attributes in no known release"
                raise MalformedOpError(cause, old.location) from None
        for before, after in zip(old.results, results, strict=True):
            before.replace_all_uses_with(after)
        old.erase()


class _Op:
    """The parts of an op, which an upgrade edits. One that builds other ops sets `results`."""

    def __init__(self, ir: Any, old: Any) -> None:
        name = old.name.removeprefix(_DIALECT)
        self.ir, self.name = ir, _RENAMED.get(name, name)
        self.operands, self.types = list(old.operands), [it.type for it in old.results]
        self.attributes = {key: old.attributes[key] for key in old.attributes}
        self.results: Sequence[Any] = ()

    def create(self, name: str, operands: Any, types: Any, /, **attributes: Any) -> list[Any]:
        """An attribute may be given as text."""
        parse = self.ir.Attribute.parse
        attributes = {k: parse(it) if isinstance(it, str) else it for k, it in attributes.items()}
        return list(self.ir.Operation.create(f"tosa.{name}", types, operands, attributes).results)

    def take(self, key: str, default: Any = None) -> Any:
        """Remove an attribute and return its number or truth value."""
        return self.attributes.pop(key).value if key in self.attributes else default

    def constant(self, numbers: Iterable[int], name: str) -> Any:
        words = [str(it) if element(name).is_integer else str(float(it)) for it in numbers]
        type_ = f"tensor<{len(words)}x{name}>"
        values = f"dense<[{', '.join(words)}]> : {type_}"
        return self.create("const", [], [self.ir.Type.parse(type_)], values=values)[0]

    def shape(self, numbers: Iterable[int]) -> Any:
        sizes = list(numbers)
        type_ = self.ir.Type.parse(f"!tosa.shape<{len(sizes)}>")
        values = f"dense<{sizes or ''}> : tensor<{len(sizes)}xindex>"
        return self.create("const_shape", [], [type_], values=values)[0]

    def reshape(self, x: Any, sizes: Sequence[int]) -> Any:
        type_ = self.ir.RankedTensorType.get(sizes, x.type.element_type)
        return self.create("reshape", [x, self.shape(max(it, -1) for it in sizes)], [type_])[0]

    def add_zero_points(self, **types: Any) -> None:
        """Turn the named attributes into operands, for tensors of these types."""
        for key, type_ in types.items():
            self.operands.append(self.constant([self.take(key, 0)], _stored_as(type_)))


def _stored_as(tensor: Any) -> str:
    return element(str(tensor.element_type)).storage.name


_UPGRADES: dict[str, Callable[[_Op], None]] = {}
"""From LLVM 20. Each leaves an op of a later release as it is."""


def _upgrades(*names: str) -> Callable[[Callable[[_Op], None]], Callable[[_Op], None]]:
    def register(function: Callable[[_Op], None]) -> Callable[[_Op], None]:
        _UPGRADES.update(dict.fromkeys(names, function))
        return function

    return register


@_upgrades("const", "const_shape")
def _constant(op: _Op) -> None:
    if "value" in op.attributes:
        op.attributes["values"] = op.attributes.pop("value")


@_upgrades("reshape", "slice", "resize")
def _shapes(op: _Op) -> None:
    for key in ("new_shape", "start", "size", "scale", "offset", "border"):
        if key in op.attributes:
            numbers = op.attributes.pop(key)
            is_size = key in ("new_shape", "size")  # of which -1 stands for "the rest"
            op.operands.append(op.shape(max(it, -1) if is_size else it for it in numbers))


@_upgrades("transpose")
def _transpose(op: _Op) -> None:
    if len(op.operands) == 2:
        attributes = op.operands.pop().owner.attributes
        order = attributes["values" if "values" in attributes else "value"]
        op.attributes["perms"] = op.ir.DenseI32ArrayAttr.get([order[i] for i in range(len(order))])


@_upgrades("mul")
def _mul(op: _Op) -> None:
    if len(op.operands) == 2:
        op.operands.append(op.constant([op.take("shift", 0)], "i8"))


@_upgrades("negate", "avg_pool2d")
def _unary(op: _Op) -> None:
    if len(op.operands) == 1:
        op.add_zero_points(input_zp=op.operands[0].type, output_zp=op.types[0])


@_upgrades("matmul")
def _matmul(op: _Op) -> None:
    if len(op.operands) == 2:
        op.add_zero_points(a_zp=op.operands[0].type, b_zp=op.operands[1].type)


@_upgrades("conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d")
def _convolution(op: _Op) -> None:
    if len(op.operands) == 3:
        op.add_zero_points(input_zp=op.operands[0].type, weight_zp=op.operands[1].type)
        op.attributes.pop("out_shape", None)


@_upgrades("fully_connected")
def _fully_connected(op: _Op) -> None:
    """It is a convolution of images and kernels of one pixel."""
    _convolution(op)
    (x, weights, *others), (result,) = op.operands, op.types
    images = [op.reshape(it, [it.type.shape[0], 1, 1, it.type.shape[1]]) for it in (x, weights)]
    batch, channels = result.shape
    total = _stored_as(result)
    (pixels,) = op.create(
        "conv2d",
        [*images, *others],
        [op.ir.RankedTensorType.get([batch, 1, 1, channels], result.element_type)],
        pad="array<i64: 0, 0, 0, 0>",
        stride="array<i64: 1, 1>",
        dilation="array<i64: 1, 1>",
        acc_type="f32" if total == "bf16" else total,
    )
    op.results = [op.reshape(pixels, result.shape)]


@_upgrades("pad")
def _pad(op: _Op) -> None:
    zero_point = op.take("input_zp", 0)
    if len(op.operands) == 2:
        op.operands.append(op.constant([zero_point], _stored_as(op.operands[0].type)))
    elif not op.operands[2].type.rank:
        op.operands[2] = op.reshape(op.operands[2], [1])


@_upgrades("clamp")
def _clamp(op: _Op) -> None:
    """It had bounds for integers and for floats, which could lie outside the type's range."""
    if "min_int" not in op.attributes:
        return
    name = _stored_as(op.types[0])
    form = element(name)
    for side in ("min", "max"):
        integer, real = op.take(f"{side}_int"), op.take(f"{side}_fp")
        if form.is_integer:
            bound = min(max(integer, form.least), form.greatest)
            op.attributes[f"{side}_val"] = f"{bound} : {name}"
        else:
            op.attributes[f"{side}_val"] = op.ir.FloatAttr.get(op.ir.Type.parse(name), real)


@_upgrades("rescale", "apply_scale")
def _rescale(op: _Op) -> None:
    if "double_round" not in op.attributes:
        return
    is_wide = op.name == "apply_scale" or op.attributes["scale32"].value
    mode = "DOUBLE_ROUND" if op.take("double_round") and is_wide else "SINGLE_ROUND"
    op.attributes["rounding_mode"] = f"#tosa.rounding_mode<{mode}>"
    if op.name == "rescale":
        sides = {"input": op.operands[0].type, "output": op.types[0]}
        op.operands.append(
            op.constant(op.attributes.pop("multiplier"), "i32" if is_wide else "i16")
        )
        op.operands.append(op.constant(op.attributes.pop("shift"), "i8"))
        op.add_zero_points(input_zp=sides["input"], output_zp=sides["output"])
        for side, type_ in sides.items():  # the type alone used to say so
            by_type = re.match(r"(!quant\.\w+<)?u", str(type_.element_type))
            is_unsigned = op.take(f"{side}_unsigned") or by_type
            op.attributes[f"{side}_unsigned"] = "true" if is_unsigned else "false"
