"""Proves that the stages of a proc compute its nodes, carry them on, and write its state."""

from collections.abc import Sequence

from xopt.circuits.netlist import OFF, ON, any_of, choose, zero
from xopt.codegen.hints import ProcHints
from xopt.ir import builder as b
from xopt.ir.entities import predicate_of
from xopt.ir.network import IO, Instance
from xopt.ir.node import Node
from xopt.ir.ops import PURE
from xopt.signoff.contracts import Running
from xopt.signoff.verdict import undecided


class Datapath:
    """What each receive gives, and when each stage fires, are left to the handshakes' proof."""

    def __init__(self, running: Running, instance: Instance, hints: ProcHints) -> None:
        self.running, self.instance, self.hints = running, instance, hints
        self.stage, self.nodes = hints.stage, hints.proc.nodes
        self.subject = f"proc `{instance.name}`"
        self._check_stages()
        results = [self.value(node, node) for node in self.nodes if node.op == "receive"]
        self._free = [*results, *hints.fires]
        self._timeline = running.timeline(self._free)

    def value(self, node: Node, reader: Node) -> Node:
        """Return the wire on which `reader`'s stage sees the node. A constant is in no stage."""
        if not node.width or node not in self.stage:
            return node if node.width else zero(node.type)
        return self.hints.copies[node][self.stage[reader] - self.stage[node]]

    def predicate(self, op: Node) -> Node:
        predicate = predicate_of(op)
        return self.value(predicate, op) if predicate else ON

    def excludes(self, op: Node, others: Sequence[Node]) -> bool:
        """Whether no activation of the IR runs both the op and one of the others."""
        own, *rest = (predicate_of(each) or ON for each in (op, *others))
        both = self._timeline.at(own & any_of(*rest))
        return bool(self.running.prover.equal(both, self._timeline.at(OFF)))

    def spans(self) -> set[tuple[int, int]]:
        """Return the first and last stage that use each state element or end of a channel."""
        stages = [[self.stage[op] for op in users] for users in self._users().values()]
        return {(min(used), max(used)) for used in stages}

    def prove(self) -> None:
        hints = self.hints
        for node in (node for node in self.nodes if node.width and node in self.stage):
            own, *carried = hints.copies[node]
            if node.op == "state_read":
                self._same(own, hints.state[node.name], 0, "a read of state")
            elif node.op != "receive":
                operands = tuple(self.value(operand, node) for operand in node.operands)
                self._same(own, node.copy(operands), 0, f"a node `{node.op}`")
            self.running.prover.cut_at(self._timeline.at(own))
            for at, register in enumerate(carried):
                fires, source = hints.fires[self.stage[node] + at], hints.copies[node][at]
                self._same(register, choose(fires, source, register), 1, "a pipeline register")
        self._prove_state()

    def _prove_state(self) -> None:
        running, users = self.running, self._users()
        start = running.timeline(self._free).start(running.initialized)
        for element in self.hints.proc.state:
            what, after = f"the state `{element.name}`", self.hints.state[element.name]
            current = after
            accesses = users.get(("state", element.name), ())
            for write in (op for op in accesses if op.op == "next_value"):
                happens = self.predicate(write) & self.hints.fires[self.stage[write]]
                after = choose(happens, self.value(write.operands[0], write), after)
            self._same(current, after, 1, what)
            initial = b.flat_literal(element.initial.bits, current.type)
            if not running.prover.equal(start.at(current), start.at(initial)):
                raise undecided(f"in {self.subject}, {what} is not proved to start as declared")

    def _same(self, wire: Node, wanted: Node, delay: int, what: str) -> None:
        given = self._timeline.at(wire, delay)
        if not self.running.prover.equal(given, self._timeline.at(wanted), brief=True):
            raise undecided(f"in {self.subject}, {what} is not proved to have the IR's value")

    def _users(self) -> dict[tuple[str, str], list[Node]]:
        users: dict[tuple[str, str], list[Node]] = {}
        for node in (node for node in self.nodes if node in self.stage):
            if node.op in IO:
                users.setdefault((node.op, node.channel), []).append(node)
            elif node.op in ("state_read", "next_value"):
                users.setdefault(("state", node.name), []).append(node)
        return users

    def _check_stages(self) -> None:
        """No node comes before its operands, and state is written in its last stage of use."""
        stage, count = self.stage, len(self.hints.fires)
        constants: set[Node] = set()

        def in_order(nodes: Sequence[Node]) -> bool:
            return sorted(stages := [stage[node] for node in nodes]) == stages

        def is_sound(node: Node) -> bool:
            if node not in stage:
                if node.op in PURE and constants.issuperset(node.operands):
                    constants.add(node)
                return node.op not in (*IO, "next_value")
            sources = (stage.get(x, count) for x in node.operands if x not in constants)
            return max(sources, default=0) <= stage[node] and stage[node] in range(count)

        sound = all(map(is_sound, self.nodes))
        for (kind, _), users in self._users().items():
            last = max(stage[op] for op in users)
            writes = (stage[op] == last for op in users if op.op == "next_value")
            sound &= all(writes) if kind == "state" else in_order(users)
        if not sound:
            raise undecided(f"the stages of {self.subject} do not follow the order of its nodes")
