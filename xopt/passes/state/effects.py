"""Sends, receives and writes that never or always happen, and token edges that others imply."""

from collections import Counter
from functools import reduce
from operator import or_

from xopt.circuits.netlist import OFF, zero
from xopt.ir import builder as b
from xopt.ir.entities import Block, Proc
from xopt.ir.node import Node
from xopt.ir.order import IO
from xopt.ir.storage import roots_of
from xopt.proof.effects import earlier_tokens, enable_of, idle_result, without_enable
from xopt.proof.kernel import Kernel
from xopt.proof.transcript import Drop, Enable, Entry, Join
from xopt.rewriting.prover import CONES
from xopt.rewriting.rewriter import Rewriter


def tidy(entity: Proc | Block, kernel: Kernel, rewriter: Rewriter) -> list[Node] | None:
    """Return the design's new outputs, if anything changes."""
    tidier, copies = _Tidier(entity, kernel, rewriter), dict[Node, Node]()
    for node in entity.nodes:
        operands = tuple([copies[operand] for operand in node.operands])
        copy = node if operands == node.operands else node.copy(operands)
        copies[node] = tidier.change(node, copy)
        if copies[node].op == node.op:
            rewriter.record.copied(node, copies[node])
    roots = [copies[it] for it in roots_of(entity)]
    return None if roots == roots_of(entity) else roots


class _Tidier:
    def __init__(self, entity: Proc | Block, kernel: Kernel, rewriter: Rewriter) -> None:
        self._kernel = kernel
        self._rewriter = rewriter
        self._users = Counter((it.op, it.channel) for it in entity.nodes if it.op in IO)
        self._earlier: dict[Node, int] = {}
        """For each token, a set of bits: itself, and the tokens that it certainly follows."""

    def change(self, old: Node, node: Node) -> Node:
        """`node` is `old` on its new operands, which have the same values."""
        enable = enable_of(old)
        if enable and self._always(enable):
            node = self._step("always_enabled", node, without_enable(node), Enable(node))
        elif enable and node.op != "register_write" and self._always(~enable):
            node = self._without_idle(node)
        return self._ordered(node) if node.type.has_token else node

    def _always(self, bit: Node) -> bool:
        return bool(self._rewriter.prover.establish(bit, CONES[:3]))

    def _step(self, rule: str, old: Node, new: Node, *entries: Entry) -> Node:
        if not all(map(self._kernel.take, entries)):
            return old
        self._rewriter.record.count(rule, self._rewriter.prover)
        return new

    def _without_idle(self, op: Node) -> Node:
        if op.op not in IO:
            return self._step("useless_write", op, idle_result(op), Drop(op))
        if self._users[op.op, op.channel] > 1:
            self._users[op.op, op.channel] -= 1
            return self._step("useless_io", op, idle_result(op), Drop(op))
        if all(it.value == 0 for it in op.operands[1:]):
            return op
        # A channel's last op stays, or it would dangle. It needs no logic, though.
        bare = op.copy((op.operands[0], *[zero(it.type) for it in op.operands[1:-1]], OFF))
        return self._step("useless_io", op, bare, Drop(op), Drop(bare))

    def _ordered(self, node: Node) -> Node:
        earlier = self._earlier
        if node in earlier:
            return node
        if node.op == "after_all":
            kept = [
                token
                for token in node.operands
                if not any(it is not token and self._follows(it, token) for it in node.operands)
            ]
            if len(kept) < len(node.operands):
                node = self._step("implied_token", node, b.after_all(*kept), Join(node, kept))
        before = (earlier.get(it, 0) for it in earlier_tokens(node))
        earlier[node] = reduce(or_, before, 1 << len(earlier))
        return node

    def _follows(self, late: Node, early: Node) -> bool:
        earlier = self._earlier
        return late in earlier and early in earlier and earlier[early] & ~earlier[late] == 0
