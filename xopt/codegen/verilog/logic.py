"""Decides which nodes get a wire, and which are written inline where they are used."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence

from xopt.codegen.identifiers import identifier
from xopt.codegen.verilog.expressions import (
    GAP,
    OPERATORS,
    Text,
    call,
    is_alone,
    range_of,
    statement,
)
from xopt.expansion.core import Core
from xopt.ir.entities import Function, callee
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node

_LONGEST_INLINE = 64
"""Characters."""


class Logic:
    """`leaves` are the nodes that are declared elsewhere. `name` gives a wire its name.

    Each of the `wired` nodes gets one. A term, which is only a piece of one op, may be longer.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        roots: Iterable[Node],
        leaves: Mapping[Node, str],
        wired: Iterable[Node],
        name: Callable[[Node], str],
        functions: Mapping[Function, str],
        is_term: Callable[[Node], bool],
    ) -> None:
        self.texts = {node: Text(it) for node, it in leaves.items()}
        """How each node is written where it is used."""
        self.wires: dict[Node, str] = {}
        """The expression that drives each wire, operands first."""
        uses = Counter([*roots, *(it for node in nodes for it in node.operands)])
        wired = {*wired, *(node.operands[0] for node in nodes if node.op == "bit_slice")}
        kept_short = {it for node in nodes for it in _short_operands(node)}
        for node in (it for it in nodes if it not in leaves and not is_case(it)):
            operands = [self.texts[it] for it in node.operands]
            if node.op == "invoke":
                text = call(functions[callee(node)], *operands)
            else:
                text = OPERATORS[node.op](node, *operands)
            is_long = len(text.code) > _LONGEST_INLINE * (1 + (is_term(node) and uses[node] == 1))
            is_wire = node in wired or is_alone(node)
            is_wire |= node in kept_short and not text.keeps_width
            if is_wire or ((is_long or (uses[node] > 1 and operands)) and not self._is_plain(node)):
                self.wires[node], text = text.code, Text(name(node))
            self.texts[node] = text

    def _is_plain(self, node: Node) -> bool:
        """Whether a node is as easy to read again as a name: `x[3]`, `~x`, `x >> 1`."""
        if node.op in ("shll", "shrl") and node.operands[1].op == "literal":
            return node.operands[0].op == "param" or node.operands[0] in self.wires
        while node.op in ("not", "sign_ext") and node not in self.wires:
            node = node.operands[0]
        return node.op in ("param", "bit_slice") or node in self.wires


def _short_operands(node: Node) -> Sequence[Node]:
    """Return the operands that a tool may compute in too many bits, or that are written twice."""
    if node.op == "umul":
        return [it for it in node.operands if it.width < node.width]
    return node.operands[1:] if node.op in ("array_index", "udiv", "umod") else ()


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
    params = {it: local(it.name) for it in function.params}
    variables = _Variables(core, function, local)
    logic = Logic(
        function.nodes,
        [result],
        params,
        [it for it in function.nodes if it in core.names],
        lambda it: name if it is result else variables.take(it),
        functions,
        lambda _: True,
    )
    if purpose := core.functions[function].purpose:
        yield f"  // {purpose}"
    inputs = f",{GAP}".join(_by_width("input", {text: it.width for it, text in params.items()}))
    yield statement(f"function automatic {range_of(result.width)}{name}({inputs});", 2)
    steps = {it: logic.texts[it].code for it in logic.wires if it is not result}
    for width in dict.fromkeys(it.width for it in steps):
        alike = {text: width for it, text in steps.items() if it.width == width}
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


class _Variables:
    """Steps of one name and width share a variable, once nothing reads the earlier step."""

    def __init__(self, core: Core, function: Function, local: Callable[[str], str]) -> None:
        self.names, self.local = core.names, local
        self.holders: dict[tuple[str, int], tuple[Node, str]] = {}
        self.position = {node: i for i, node in enumerate(function.nodes)}
        self.last_read: dict[Node, int] = {}
        for node in reversed(function.nodes):
            # A node with no name may be inline, and so be computed as late as it is read.
            own = self.position[node]
            at = own if node in self.names else self.last_read.get(node, own)
            for operand in node.operands:
                self.last_read[operand] = max(at, self.last_read.get(operand, at))

    def take(self, node: Node) -> str:
        key = (self.names.get(node, f"{node.op}_term"), node.width)
        holder, name = self.holders.get(key, (None, ""))
        if not holder or self.last_read[holder] > self.position[node]:
            name = self.local(key[0])
        self.holders[key] = node, name
        return name


def _by_width(keyword: str, widths: Mapping[str, int]) -> Iterator[str]:
    """Yield `input [7:0] a`, `b`, `input c`: the keyword only where the width changes."""
    previous = 0
    for name, width in widths.items():
        yield name if width == previous else f"{keyword} {range_of(width)}{name}"
        previous = width
