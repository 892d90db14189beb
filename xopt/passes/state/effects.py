"""Sends, receives and writes that never or always happen, and token edges that others imply."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from xopt.ir import builder as b
from xopt.ir.netlist import OFF, zero
from xopt.ir.network import IO
from xopt.ir.node import Node, postorder
from xopt.ir.ops import OPS
from xopt.ir.package import Block, Proc, has_effect, predicate_of
from xopt.ir.storage import WRITES, roots_of

_ORDERED = frozenset({"send", "receive", "assert", "trace", "min_delay"})


def tidy(entity: Proc | Block, always: Callable[[Node], bool]) -> tuple[Proc | Block, Counter[str]]:
    """`always` proves that a bit is 1. Also return how often each kind of change was made."""
    tidier = _Tidier(entity.nodes, always)
    origins, copies = dict(entity.origins), dict[Node, Node]()
    for node in entity.nodes:
        operands = tuple([copies[operand] for operand in node.operands])
        copies[node] = tidier.change(
            node, node if operands == node.operands else node.copy(operands)
        )
        if node in origins and copies[node].op == node.op:
            origins.setdefault(copies[node], origins[node])
    roots = [
        it for it in map(copies.__getitem__, roots_of(entity)) if OPS[it.op].scope or has_effect(it)
    ]
    return replace(entity, nodes=postorder(roots), origins=origins), tidier.changes


class _Tidier:
    def __init__(self, nodes: Sequence[Node], always: Callable[[Node], bool]) -> None:
        self.always = always
        self.changes: Counter[str] = Counter()
        self._users = Counter(
            (it.op, it.attrs[it.op in IO]) for it in nodes if it.op in IO + WRITES
        )
        self._earlier: dict[Node, int] = {}
        """For each token, a set of bits: itself, and the tokens that it certainly follows."""

    def change(self, old: Node, node: Node) -> Node:
        """`node` is `old` on its new operands, which have the same values."""
        if node.op in (*IO, "next_value") and (predicate := predicate_of(old)):
            node = self._predicated(node, predicate)
        if node.op == "next_value" and self._users[node.op, node.attrs[0]] == 1:
            value = node.operands[0]
            if value.op == "state_read" and value.attrs[0] == node.attrs[0]:
                return self._count("useless_write", zero(node.type))
        if node.op == "register_write" and node.attrs[1] and self.always(old.operands[1]):
            operands = (node.operands[0], *node.operands[2:])
            node = self._count(
                "always_enabled", Node(node.op, operands, (node.attrs[0], False, node.attrs[2]))
            )
        return self._ordered(node) if node.type.has_token else node

    def _count(self, change: str, node: Node) -> Node:
        self.changes[change] += 1
        return node

    def _predicated(self, node: Node, predicate: Node) -> Node:
        if self.always(predicate):
            attrs = list(node.attrs)
            attrs[node.op not in IO] = False
            return self._count(
                "always_enabled", Node(node.op, node.operands[:-1], tuple(attrs), node.type)
            )
        if not self.always(~predicate):
            return node
        key = node.op, node.attrs[node.op in IO]
        if node.op in IO and self._users[key] == 1:  # a channel's last op stays, or it would dangle
            idle = (node.operands[0], *[zero(it.type) for it in node.operands[1:-1]], OFF)
            return (
                node
                if all(it.value == 0 for it in node.operands[1:])
                else self._count("useless_io", node.copy(idle))
            )
        self._users[key] -= 1
        if node.op == "next_value":
            return self._count("useless_write", zero(node.type))
        token = node.operands[0]
        nothing = b.tuple_(token, *map(zero, node.type.elements[1:]))
        return self._count("useless_io", token if node.op == "send" else nothing)

    def _ordered(self, node: Node) -> Node:
        earlier = self._earlier
        if node in earlier:
            return node
        sources: Sequence[Node] = ()
        if node.op == "after_all":
            sources = [
                token
                for token in node.operands
                if not any(it is not token and self._follows(it, token) for it in node.operands)
            ]
            if len(sources) < len(node.operands):
                node = self._count("implied_token", b.after_all(*sources))
        elif node.op in _ORDERED or (
            node.op == "tuple_index" and node.operands[0].op == "receive" and not node.attrs[0]
        ):
            sources = node.operands[:1]
        earlier[node] = reduce(or_, (earlier.get(it, 0) for it in sources), 1 << len(earlier))
        return node

    def _follows(self, late: Node, early: Node) -> bool:
        earlier = self._earlier
        return late in earlier and early in earlier and earlier[early] & ~earlier[late] == 0
