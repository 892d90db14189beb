"""One proc, an activation at a time. Each op happens as soon as all that it waits for has."""

from collections.abc import Callable
from typing import NamedTuple

from xopt.interp.program import Instruction, Program
from xopt.ir.entities import Proc, has_effect, predicate_of
from xopt.ir.node import Node
from xopt.ir.order import IO, reach
from xopt.ir.tokens import trace_tokens


class _Task(NamedTuple):
    """Some logic, and then an op. Both masks have a bit for each op, as in `order.waits`."""

    needs: int
    gives: int
    steps: list[Instruction]
    transfer: Node | None


class Activations:
    def __init__(self, proc: Proc, *, in_line: bool) -> None:
        self._proc = proc
        self.program = Program(proc.nodes)
        self.state = {element.name: element.initial.bits for element in proc.state}
        self.blocked: list[Node] = []
        """The sends and receives that wait for nothing but their channel."""
        self._reads = [node for node in proc.nodes if node.op == "state_read"]
        self._writes = [(it, predicate_of(it)) for it in proc.nodes if it.op == "next_value"]
        ops = [node for node in proc.nodes if node.op in IO or has_effect(node)]
        masks = reach(ops, in_line=in_line)
        self._tasks = self._divide(proc, ops, masks)
        self._rest = self.program.compile(node for node in proc.nodes if node not in masks)
        self._pending: list[_Task] = []
        self._done = 0
        self._start()

    def advance(self, transfer: Callable[[Node], bool]) -> bool:
        """Try each op that is due, and say whether any happened.

        `transfer` carries out a send or receive, or returns False if it cannot yet.
        """
        run, before, left = self.program.run, self._done, []
        self.blocked = []
        for task in self._pending:
            if task.needs & ~self._done:
                left.append(task)
            elif task.transfer and not transfer(task.transfer):
                left.append(task)
                self.blocked.append(task.transfer)
            else:
                run(task.steps)
                self._done |= task.gives
        self._pending = left
        return self._done != before

    def waits_for_data(self) -> bool:
        """Whether some send or receive waits for another op, though its token has arrived."""
        tokens = trace_tokens(self._proc)
        pending = {task.transfer for task in self._pending if task.transfer}
        waiting = pending.difference(self.blocked)
        return any(pending.isdisjoint(tokens[op.operands[0]][0]) for op in waiting)

    def finish(self) -> bool:
        """Once no op is blocked, begin the next activation. Say whether the state has changed."""
        program = self.program
        program.run(self._rest)
        written = {
            write.name: program[write.operands[0]]
            for write, predicate in self._writes
            if not predicate or program[predicate]
        }
        changed = any(self.state[name] != value for name, value in written.items())
        self.state |= written
        self._start()
        return changed

    def _start(self) -> None:
        self._pending, self._done = self._tasks, 0
        for read in self._reads:
            self.program[read] = self.state[read.name]

    def _divide(self, proc: Proc, ops: list[Node], masks: dict[Node, int]) -> list[_Task]:
        """Return a task for each op, and one for all logic that needs the same ops, in order."""
        compile_, bits = self.program.compile, {op: 1 << i for i, op in enumerate(ops)}
        logic: dict[int, list[Node]] = {}
        for node in (it for it in proc.nodes if it in masks and it not in bits):
            logic.setdefault(masks[node], []).append(node)
        tasks = [
            _Task(masks[op] & ~bit, bit, compile_([op]), op if op.op in IO else None)
            for op, bit in bits.items()
        ]
        tasks += [_Task(mask, 0, compile_(nodes), None) for mask, nodes in logic.items()]
        # A mask is a greater number than any part of it, so each task follows what it needs.
        return sorted(tasks, key=lambda it: it.needs | it.gives)
