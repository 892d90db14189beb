"""From the graph back to MLIR, which the library verifies and prints."""

import re
from collections.abc import Mapping
from typing import Any

from xopt.tensor.graph import Op, Region, Value
from xopt.tensor.mlir import dense
from xopt.tensor.mlir.bindings import Parsed
from xopt.tensor.mlir.reader import CONSTANTS, functions_of, outer_uses


def write_module(parsed: Parsed, functions: Mapping[str, Region], keep: str | None = None) -> str:
    """Print the module with these bodies, less the private functions that nothing names."""
    with parsed.module.context, parsed.ir.Location.unknown():
        module = parsed.module.operation.clone(ip=False).operation
        for name, function in functions_of(module):
            if name in functions:
                (block,) = function.regions[0].blocks
                for old in reversed(list(block.operations)):
                    old.erase()
                _Writer(parsed.ir).fill(block, functions[name], "func.return")
        _drop_unused(module, keep)
        module.verify()
        # More releases read TOSA's generic form than its short form.
        text: str = module.get_asm(print_generic_op_form=parsed.is_tosa)
        return text.rstrip() + "\n"


def _drop_unused(module: Any, keep: str | None) -> None:
    private = {
        name: op
        for name, op in functions_of(module)
        if "sym_visibility" in op.attributes and op.attributes["sym_visibility"].value == "private"
    }
    private.pop(keep or "main", None)
    used = [it.operation for it in module.regions[0].blocks[0].operations]
    used = [op for op in used if op not in private.values()]
    for op in used:
        text = op.get_asm(large_elements_limit=0, print_generic_op_form=True, use_local_scope=True)
        names = {bare or quoted for bare, quoted in re.findall(r'@(?:([\w$.]+)|"([^"]*)")', text)}
        used += [private.pop(name) for name in names & private.keys()]
    for name, op in private.items():
        if name.isascii() and name.isprintable() and not set(name) & set('"\\'):  # no escapes
            op.erase()


class _Writer:
    def __init__(self, ir: Any) -> None:
        self.ir = ir
        self.values: dict[Value, Any] = {}

    def fill(self, block: Any, region: Region, terminator: str) -> None:
        self.values.update(zip(region.arguments, block.arguments, strict=True))
        with self.ir.InsertionPoint(block):
            for op in region.ops:
                made = self._clone(op) if op.foreign else self._create(op)
                self.values.update(zip(op.results, made.results, strict=True))
            self.ir.Operation.create(
                terminator, operands=[self.values[it] for it in region.results]
            )

    def _clone(self, op: Op) -> Any:
        made = op.foreign.clone().operation
        for (user, position), value in zip(list(outer_uses(made)), op.operands, strict=True):
            user.operands[position] = self.values[value]
        return made

    def _create(self, op: Op) -> Any:
        ir = self.ir
        if op.data is not None:
            attribute = f"{CONSTANTS[op.name]} = {dense.write(op.data, op.result.tensor)}"
            text = f'"{op.name}"() {{{attribute}}} : () -> {op.result.type}'
            return ir.Operation.parse(text).clone()
        attributes = {
            name: ir.Attribute.parse(it.text) if it.handle is None else it.handle
            for name, it in op.attributes.items()
        }
        types = [ir.Type.parse(str(it.type)) for it in op.results]
        operands = [self.values[it] for it in op.operands]
        made = ir.Operation.create(
            op.name, types, operands, attributes, None, len(op.regions), op.location
        )
        terminator = "tosa.yield" if op.name.startswith("tosa.") else "stablehlo.return"
        for target, region in zip(made.regions, op.regions, strict=True):
            block = target.blocks.append(*(ir.Type.parse(str(it.type)) for it in region.arguments))
            self.fill(block, region, terminator)
        return made
