"""Decides which nodes get a wire, and which are written inline where they are used."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence

from xopt.codegen.identifiers import identifier
from xopt.codegen.lowering.core import Core
from xopt.codegen.verilog.expressions import ALONE, GAP, OPERATORS, Text, call, range_of, statement
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node
from xopt.ir.package import Function, callee

_LONGEST_INLINE = 56
"""Characters."""


class Logic:
    """`leaves` are the nodes that are declared elsewhere. `name` gives a wire its name."""

    def __init__(
        self,
        nodes: Sequence[Node],
        roots: Iterable[Node],
        leaves: Mapping[Node, str],
        named: Container[Node],
        name: Callable[[Node], str],
        functions: Mapping[Function, str],
    ) -> None:
        self.texts = {node: Text(it) for node, it in leaves.items()}
        """How each node is written where it is used."""
        self.wires: dict[Node, str] = {}
        """The expression that drives each wire, operands first."""
        uses = Counter([*roots, *(it for node in nodes for it in node.operands)])
        sliced = {node.operands[0] for node in nodes if node.op == "bit_slice"}
        narrow = {it for node in nodes for it in _widened(node)}
        for node in (it for it in nodes if it not in leaves and not is_case(it)):
            operands = [self.texts[it] for it in node.operands]
            if node.op == "invoke":
                text = call(functions[callee(node)], *operands)
            else:
                text = OPERATORS[node.op](node, *operands)
            if node.op == "literal":
                is_wire = len(text.code) > _LONGEST_INLINE
            else:
                is_wire = node in named or node in sliced or node.op in ALONE
                is_wire |= node in narrow and not text.keeps_width
                is_wire |= len(text.code) > _LONGEST_INLINE and not self._is_plain(node)
                is_wire |= uses[node] > 1 and not self._is_plain(node)
            if is_wire:
                self.wires[node], text = text.code, Text(name(node))
            self.texts[node] = text

    def _is_plain(self, node: Node) -> bool:
        """Whether a node is no harder to read again than a name would be: `x[3]`, or `~x`."""
        while node.op in ("not", "sign_ext") and node not in self.wires:
            node = node.operands[0]
        return node.op in ("param", "bit_slice") or node in self.wires


def _widened(node: Node) -> Sequence[Node]:
    """Return the operands that a tool may compute in more bits than they have."""
    if node.op == "umul":
        return [it for it in node.operands if it.width < node.width]
    return node.operands[1:] if node.op == "array_index" else ()


def is_case(node: Node) -> bool:
    return node.op == "sel" and len(node.operands) > 3


def function_lines(
    core: Core, function: Function, functions: Mapping[Function, str], taken: Container[str]
) -> Iterator[str]:
    """Its own names avoid those that are `taken`, which they would hide."""
    unique = Uniquifier()

    def local(wanted: str) -> str:
        while (name := unique(identifier(wanted))) in taken:
            wanted += "_"
        return name

    name, result = functions[function], function.result
    params = {it: local(it.attrs[0]) for it in function.params}
    logic = Logic(
        function.nodes,
        [result],
        params,
        core.names,
        lambda it: name if it is result else local(core.names.get(it, f"{it.op}_term")),
        functions,
    )
    if purpose := core.functions[function].purpose:
        yield f"  // {purpose}"
    inputs = f",{GAP}".join(_by_width("input", params))
    yield statement(f"function {range_of(result.width)}{name}({inputs});", 2)
    steps = {it: logic.texts[it].code for it in logic.wires if it is not result}
    for width in dict.fromkeys(it.width for it in steps):
        alike = {it: text for it, text in steps.items() if it.width == width}
        yield statement(f",{GAP}".join(_by_width("reg", alike)) + ";", 4)
    indent = 6 if steps else 4
    yield from ["    begin"] * bool(steps)
    yield from (statement(f"{text} = {logic.wires[it]};", indent) for it, text in steps.items())
    if is_case(result):
        index, *arms = (logic.texts[it] for it in result.operands)
        yield statement(f"case ({index.flat})", indent)
        for i, arm in enumerate(arms):
            label = f"{result.operands[0].width}'d{i}" if i + 1 < len(arms) else "default"
            yield statement(f"{label}: {name} = {arm.code};", indent + 2)
        yield statement("endcase", indent)
    else:
        yield statement(f"{name} = {logic.wires.get(result, logic.texts[result].code)};", indent)
    yield from ["    end"] * bool(steps)
    yield "  endfunction"


def _by_width(keyword: str, names: Mapping[Node, str]) -> Iterator[str]:
    """Yield `input [7:0] a`, `b`, `input c`: the keyword only where the width changes."""
    width = 0
    for node, name in names.items():
        yield name if node.width == width else f"{keyword} {range_of(node.width)}{name}"
        width = node.width
