"""From an MLIR module to the graph."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from xopt.tensor import make
from xopt.tensor.graph import Attribute, Op, Region, Value
from xopt.tensor.mlir import dense
from xopt.tensor.mlir.bindings import Parsed
from xopt.tensor.types import AnyType, OpaqueType, ShapeType, TensorType, TupleType, element

CONSTANTS = {
    "stablehlo.constant": "value",
    "tosa.const": "values",
    "tosa.const_shape": "values",
    "arith.constant": "value",
}
"""The ops that are constants, and the attribute that holds the elements."""
_ARITH = ("arith.addi", "arith.index_cast")
"""Shapes of type `index` are computed with these, since StableHLO's own ops refuse that type."""
_KNOWN = ("stablehlo.", "tosa.", "chlo.", "func.call", "shape.shape_of")


def read_functions(parsed: Parsed) -> dict[str, Region]:
    """Return the functions that have a body of one block."""
    with parsed.module.context:
        return {
            name: _Reader(parsed).region(op.regions[0])
            for name, op in functions_of(parsed.module.operation)
            if len(op.regions[0].blocks) == 1
        }


def functions_of(module: Any) -> list[tuple[str, Any]]:
    ops = (it.operation for it in module.regions[0].blocks[0].operations)
    return [(op.attributes["sym_name"].value, op) for op in ops if op.name == "func.func"]


def outer_uses(op: Any) -> Iterator[tuple[Any, int]]:
    """Yield the user and position of each use, by an op or within it, of a value from outside."""
    ops, inner = [op], set()
    for user in ops:
        for block in (block for region in user.regions for block in region.blocks):
            ops += [it.operation for it in block.operations]
            inner.update(block.arguments)
        inner.update(user.results)
    for user in ops:
        yield from ((user, i) for i, value in enumerate(user.operands) if value not in inner)


class _Reader:
    def __init__(self, parsed: Parsed) -> None:
        self.parsed = parsed
        self.ir = parsed.ir
        self.values: dict[Any, Value] = {}

    def region(self, region: Any) -> Region:
        (block,) = region.blocks
        arguments = [Value(self._type(it.type), name=self._name(it)) for it in block.arguments]
        self.values.update(zip(block.arguments, arguments, strict=True))
        *body, last = block.operations
        ops = [self._op(it.operation) for it in body]
        results = [self.values[it] for it in last.operands]
        return Region(arguments, ops, results, self.parsed.locate(region.owner.location))

    def _op(self, source: Any) -> Op:
        types = [self._type(it.type) for it in source.results]
        op = (
            self._constant(source, types[0])
            if source.name in CONSTANTS
            else self._known(source, types)
        )
        if op is None:
            operands = [self.values[user.operands[i]] for user, i in outer_uses(source)]
            op = Op(source.name, operands, types)
            op.foreign = source
        op.location, op.where = source.location, self.parsed.locate(source.location)
        self.values.update(zip(source.results, op.results, strict=True))
        return op

    def _constant(self, source: Any, type_: AnyType) -> Op | None:
        if not isinstance(type_, TensorType) or not type_.is_static or not type_.element.width:
            return None
        data = dense.read(self.ir, source, CONSTANTS[source.name], type_)
        return None if data is None else make.constant(type_, data, source.name).op

    def _known(self, source: Any, types: list[AnyType]) -> Op | None:
        is_known = source.name.startswith(_KNOWN) or source.name in _ARITH
        if not is_known or any(len(it.blocks) != 1 for it in source.regions):
            return None
        attributes = {name: self._attribute(source.attributes[name]) for name in source.attributes}
        regions = [self.region(it) for it in source.regions]
        return Op(
            source.name, [self.values[it] for it in source.operands], types, attributes, regions
        )

    def _attribute(self, it: Any) -> Attribute:
        ir, value = self.ir, None
        if isinstance(it, ir.BoolAttr | ir.IntegerAttr | ir.FloatAttr | ir.FlatSymbolRefAttr):
            value = it.value
        elif isinstance(it, ir.DenseI64ArrayAttr | ir.DenseI32ArrayAttr | ir.DenseBoolArrayAttr):
            value = tuple(it)
        elif isinstance(it, ir.DenseIntElementsAttr) and str(it.type.element_type) == "i64":
            value = tuple(it[i] for i in range(len(it)))
        return Attribute(str(it), value, it)

    def _type(self, it: Any) -> AnyType:
        ir, text = self.ir, str(it)
        if isinstance(it, ir.TupleType):
            return TupleType(tuple(self._type(it.get_type(i)) for i in range(it.num_types)))
        if isinstance(it, ir.RankedTensorType) and it.encoding is None:
            each = element(str(it.element_type))
            if each.width or "!" not in text:
                return TensorType(tuple(max(size, -1) for size in it.shape), each)
        if match := re.fullmatch(r"!tosa\.shape<(\d+)>", text):
            return ShapeType((int(match[1]),), element("index"))
        return OpaqueType(text)

    @cached_property
    def _lines(self) -> list[str]:
        return self.parsed.text.split("\n")

    def _name(self, argument: Any) -> str | None:
        """JAX names an argument in its location. MLIR forgets `%name`, but says where it stood."""
        location = str(argument.location)
        if match := re.fullmatch(r'loc\("-":(\d+):(\d+)\)', location):
            line = "".join(self._lines[int(match[1]) - 1 : int(match[1])])
            match = re.match(r"%(\w+)", line[int(match[2]) - 1 :])
        else:
            match = re.match(r'loc\("([^"]+)"[()]', location)
        return match[1] if match else None
