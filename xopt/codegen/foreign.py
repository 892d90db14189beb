"""Foreign functions, which stand for the user's own Verilog."""

import re

from xopt.circuits.circuit import Circuit
from xopt.codegen.identifiers import identifier
from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.entities import Function
from xopt.ir.foreign import foreign_field
from xopt.ir.naming import Uniquifier
from xopt.ir.types import TupleType, Type
from xopt.reader.scanner import Scanner, Source


def port_names(function: Function) -> list[str]:
    """Return the wrapper's name for each parameter, and last for the result."""
    unique = Uniquifier()
    return [unique(identifier(name)) for name in (*function.param_names, "return")]


def model(function: Function) -> Circuit:
    """Return what stands in for the wrapper in a simulation: the function's own body."""
    *ports, result = port_names(function)
    params = [b.param(port, it.type) for port, it in zip(ports, function.params, strict=True)]
    inputs, outputs = dict(zip(ports, params, strict=True)), {result: b.invoke(function, *params)}
    return Circuit(name=function.name, inputs=inputs, outputs=outputs).with_models()


def wrapper(function: Function, module: str) -> str:
    """Return a module that holds nothing but the function's `code_template`, filled in."""
    quoted = foreign_field(function, "code_template", r'"(?:\\.|[^"\\\n])*"')
    if quoted is None:
        raise XoptError(f"`{function.name}` has no `code_template`", function.locate())
    values = {"fn": f"{module}_instance"}
    ports = []
    nodes = zip((*function.param_names, "return"), (*function.params, function.result), strict=True)
    for port, (name, node) in zip(port_names(function), nodes, strict=True):
        if node.width:
            ports.append(f"{'output' if name == 'return' else 'input'} [{node.width - 1}:0] {port}")
            values |= _slices(name, port, node.type, 0) | {name: port}

    def fill(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        if match[1] not in values:
            cause = f"the template of `{function.name}` has {match[0]}; use {', '.join(values)}"
            raise XoptError(cause, function.locate())
        return values[match[1]]

    template = Scanner(Source(quoted, "code_template")).string()
    body = re.sub(r"\{\{|\}\}|\{([^{}]*)\}", fill, template).strip().removesuffix(";")
    return f"module {module}({', '.join(ports)});\n  {body};\nendmodule\n"


def _slices(name: str, port: str, type_: Type, low: int) -> dict[str, str]:
    found = {name: f"{port}[{low + type_.width - 1}:{low}]"} if type_.width else {}
    if isinstance(type_, TupleType):
        for i, element in enumerate(type_.elements):
            found |= _slices(f"{name}.{i}", port, element, low + type_.offsets[i])
    return found
