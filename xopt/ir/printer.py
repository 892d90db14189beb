"""Packages as text, in the form that XLS writes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from xopt.ir.entities import UNKNOWN, Block, Declaration, Entity, Function, Proc
from xopt.ir.naming import Label, label_nodes
from xopt.ir.node import Node
from xopt.ir.ops import OPS, Keyword
from xopt.ir.spelling import quote
from xopt.ir.values import Value

Labels = Mapping[Node, Label]


def format_package(
    name: str,
    files: Mapping[int, str],
    channels: Sequence[Declaration],
    entities: Sequence[Entity],
    top: Entity | None,
) -> str:
    sections = [
        [f"package {name}"],
        [f'file_number {number} "{path}"' for number, path in sorted(files.items())],
        [format_declaration(channel) for channel in channels],
    ]
    for entity, labels in zip(entities, label_nodes(*entities), strict=True):
        sections.append(list(_entity_lines(entity, labels, entity is top)))
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _entity_lines(entity: Entity, labels: Labels, is_top: bool) -> Iterator[str]:
    yield from (f"#[{attribute.text}]" for attribute in entity.attributes)
    yield f"{'top ' * is_top}{entity.keyword} {entity.name}{_signature(entity, labels)} {{"
    if isinstance(entity, Block):
        yield from (f"  #![{attribute.text}]" for attribute in entity.inner_attributes)
    yield from (f"  {format_declaration(it)}" for it in entity.declarations)
    result = entity.result if isinstance(entity, Function) else None
    for node in entity.nodes:
        if node.op == "param" and node is not result:
            continue
        name, number = labels[node]
        arguments = [*_arguments(node, labels), f"id={number}"]
        if pos := entity.origins.get(node, UNKNOWN).pos:
            arguments.append(f"pos=[{', '.join(f'({f},{line},{c})' for f, line, c in pos)}]")
        start = "  ret " if node is result else "  "
        yield f"{start}{name}: {node.type} = {node.op}({', '.join(arguments)})"
    yield "}"


def _signature(entity: Entity, labels: Labels) -> str:
    if isinstance(entity, Function):
        params = [f"{labels[p].name}: {p.type} id={labels[p].id}" for p in entity.params]
        return f"({', '.join(params)}) -> {entity.result.type}"
    if isinstance(entity, Block):
        ports = [f"{port.name}: {port.type or 'clock'}" for port in entity.ports]
        return f"({', '.join(ports)})"
    assert isinstance(entity, Proc)
    parts = [f"{element.name}: {element.initial.type}" for element in entity.state]
    if entity.state:
        parts.append(f"init={{{', '.join(it.initial.untyped() for it in entity.state)}}}")
    if simulated_only := [it.name for it in entity.state if not it.synthesizable]:
        parts.append(f"non_synth={{{', '.join(simulated_only)}}}")
    channels = ", ".join(f"{p.name}: {p.type} {p.direction}" for p in entity.interface or ())
    return f"{'' if entity.interface is None else f'<{channels}>'}({', '.join(parts)})"


def _arguments(node: Node, labels: Labels) -> Iterator[str]:
    spec = OPS[node.op]
    names = [labels[operand].name for operand in node.operands]
    taken = len(names) if spec.arity is None else spec.arity
    yield from names[:taken]
    stored = [k for k in spec.keywords if k.kind not in ("operand", "operands")]
    attrs = dict(zip(stored, node.attrs, strict=True))
    singles = [
        k
        for k in spec.keywords
        if k.kind == "operand" or (k.kind == "optional operand" and attrs[k])
    ]
    listed = len(names) - taken - len(singles)
    for keyword in spec.keywords:
        if keyword.kind == "operands":
            if listed or keyword.default != ():
                yield f"{keyword.name}=[{', '.join(names[taken : taken + listed])}]"
            taken += listed
        elif keyword in singles:
            yield f"{keyword.name}={names[taken]}"
            taken += 1
        elif keyword.always_printed or attrs[keyword] != keyword.default:
            yield f"{keyword.name}={_attribute(node, keyword, attrs[keyword])}"


def _attribute(node: Node, keyword: Keyword, value: Any) -> str:
    match keyword.kind:
        case "bool":
            return "true" if value else "false"
        case "string":
            return quote(value)
        case "function":
            return str(value.name)
        case "value":
            return Value(node.type, value).untyped()
        case _:
            return str(value)


def _format_option(value: object) -> str:
    if isinstance(value, list):
        return f"{{{', '.join(map(_format_option, value))}}}"
    if isinstance(value, Value):
        return value.untyped()
    return str(value).lower() if isinstance(value, bool) else str(value)


def format_declaration(declaration: Declaration) -> str:
    parts = [str(declaration.type)] if declaration.type else list(declaration.arguments)
    parts += [f"{key}={_format_option(value)}" for key, value in declaration.options.items()]
    return f"{declaration.keyword} {declaration.name}({', '.join(parts)})"
