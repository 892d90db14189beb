"""A draft's gates as nodes of the IR."""

from string import ascii_lowercase

from xopt.gates.network import FALSE, TRUE, Signal, Word
from xopt.ir import builder as b
from xopt.ir.entities import Gate, Operator, Origin
from xopt.ir.node import Node, postorder
from xopt.mapping.draft import Draft

_LONGEST_FORMULA = 600
_PORTS = ascii_lowercase[:24]
_SIGNS = {"add": "+", "sub": "-", "umul": "*", "smul": "*", "and": "&", "or": "|", "xor": "^"}
_SIGNS |= {"eq": "==", "ne": "!=", "shll": "<<", "shrl": ">>", "shra": ">>>"}
_ORDERS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_SIGNS |= {sign + name: it for name, it in _ORDERS.items() for sign in "us"}


class Gates:
    """Makes each node when it is first asked for."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.network = draft, draft.network
        self._nodes = {FALSE: b.literal(0, 1), TRUE: b.literal(1, 1)}
        self._nodes |= {signal: leaf[bit] for signal, (leaf, bit) in draft.inputs.items()}
        for gate, kind in enumerate(self.network.kinds):
            inputs, is_or = self.network.inputs[gate], gate in self.network.ors
            if kind == "mux":
                self._nodes[2 * gate] = b.sel(self.node(inputs[0]), [*map(self.node, inputs[1:])])
            elif inputs:
                operands = [self.node(it ^ is_or) for it in inputs]
                self._nodes[2 * gate + is_or] = Node("or" if is_or else kind, operands)
        self.results = {root: self.word(bits) for root, bits in draft.results.items()}

    def node(self, signal: Signal) -> Node:
        if signal not in self._nodes:
            self._nodes[signal] = ~self._nodes[signal ^ 1]
        return self._nodes[signal]

    def word(self, bits: Word) -> Node:
        return b.concat(*[self.node(it) for it in reversed(bits)])

    def gate(self, signal: Signal) -> Node:
        """Return the gate behind a signal, which may be its inverse."""
        return self._nodes[signal & ~1 | (signal >> 1 in self.network.ors)]

    def origins(self, kind: str, name: str) -> dict[Node, Origin]:
        """Mark each node as a part of one operator."""
        draft = self.draft
        ports = {
            leaf: _PORTS[i] if i < len(_PORTS) else f"in{i}"
            for i, leaf in enumerate(draft.part.leaves)
        }
        results = ["y"] if len(self.results) == 1 else [f"y{i}" for i in range(len(self.results))]
        formulas = _formulas(list(self.results), ports)
        about = "; ".join(f"{port} = {it}" for port, it in zip(results, formulas, strict=True))
        operator = Operator(kind, name, about)
        names = {self.gate(it): name for it, name in self.network.names.items()}
        names |= {self._nodes[it]: ports[leaf] for it, (leaf, _) in draft.inputs.items()}
        names |= dict(zip(self.results.values(), results, strict=True))
        nodes = (it for it in postorder(self.results.values(), ports) if it.operands)
        return {it: Origin(gate=Gate(operator, names.get(it))) for it in nodes}


def _formulas(roots: list[Node], ports: dict[Node, str]) -> list[str]:
    """Spell what the nodes compute, much as Verilog would."""
    texts = dict(ports)

    def nested(node: Node) -> str:
        is_compound = node.op in (*_SIGNS, "sel") and node not in ports
        return f"({texts[node]})" if is_compound else texts[node]

    for node in postorder(roots, ports):
        op, operands, plain = node.op, node.operands, [texts[it] for it in node.operands]
        if op == "literal":
            text = f"{node.width}'d{node.constant}" if node.width <= 64 else "constant"
        elif op in _SIGNS and op[0] == "s" and op not in ("sub", "shll", "shrl"):
            text = f" {_SIGNS[op]} ".join(f"signed({it})" for it in plain)
        elif op in _SIGNS:
            is_chained = op == operands[0].op or {op, operands[0].op} == {"add", "sub"}
            first = plain[0] if is_chained else nested(operands[0])
            text = f" {_SIGNS[op]} ".join([first, *map(nested, operands[1:])])
        elif op == "bit_slice":
            low = node.start
            text = f"{nested(*operands)}[{f'{low + node.width - 1}:' * (node.width > 1)}{low}]"
        elif op == "concat":
            parts = plain[operands[0].value == 0 :]
            text = f"{{{', '.join(parts)}}}" if len(parts) != 1 else nested(operands[-1])
        elif op == "sel" and len(operands) == 3 and operands[0].width == 1:
            text = f"{nested(operands[0])} ? {nested(operands[2])} : {nested(operands[1])}"
        elif op in ("not", "neg"):
            text = "~-"[op == "neg"] + nested(*operands)
        else:
            text = f"{op}({', '.join(plain)})"
        texts[node] = text if len(text) < _LONGEST_FORMULA else f"{text[:_LONGEST_FORMULA]} ..."
    return [texts[it] for it in roots]
