"""One random proc, to which a network adds sends and receives one at a time."""

from collections.abc import Sequence
from typing import NamedTuple

from xopt.generate.logic import Dice, Logic
from xopt.generate.state import StateRecipe, random_cell
from xopt.ir import builder as b
from xopt.ir.entities import StateElement
from xopt.ir.network import IO
from xopt.ir.node import Node, postorder
from xopt.ir.types import BIT, TOKEN, Type, tuple_of


class _State(NamedTuple):
    name: str
    cell: StateRecipe
    read: Node
    predicate: Node | None


class ProcBody(Logic):
    def __init__(self, dice: Dice, name: str) -> None:
        super().__init__(dice)
        self.name = name
        self._state: list[_State] = []
        self._tokens = [b.flat_literal(0, TOKEN)]
        self._orderliness = dice.choice((0.0, 0.5, 1.0))

    @property
    def elements(self) -> list[StateElement]:
        return [StateElement(it.name, it.cell.initial) for it in self._state]

    def token(self) -> Node:
        """Return the latest token, or any earlier ones. Some procs order every op, some few."""
        dice, tokens = self.dice, self._tokens
        if dice.chance(self._orderliness):
            return tokens[-1]
        if dice.chance(0.3):
            return b.after_all(*dice.choices(tokens, k=dice.randint(1, 3)))
        return dice.choice((tokens[0], dice.choice(tokens)))

    def send(
        self, channel: str, data: Node, predicate: Node | None = None, token: Node | None = None
    ) -> Node:
        operands = (token or self.token(), data, *_listed(predicate))
        self.roots.append(sent := Node("send", operands, (predicate is not None, channel)))
        self._tokens.append(sent)
        return sent

    def receive(
        self,
        channel: str,
        type_: Type,
        predicate: Node | None = None,
        token: Node | None = None,
        *,
        blocking: bool = True,
    ) -> Node:
        """Return the data as a word."""
        operands = (token or self.token(), *_listed(predicate))
        result = tuple_of(TOKEN, type_, *[BIT] * (not blocking))
        got = Node("receive", operands, (predicate is not None, channel, blocking), result)
        self.roots.append(got)
        self._tokens.append(b.tuple_index(got, 0))
        if not blocking:
            self.flags.append(b.tuple_index(got, 2))
        return self.add(b.tuple_index(got, 1))

    def add_monitor(self) -> None:
        self._tokens.append(self.monitor(self.token()))

    def add_state(self) -> None:
        name, cell, predicate = self.dice.name("s"), random_cell(self), self.maybe_flag(0.15)
        attrs = (name, predicate is not None, None)
        read = Node("state_read", _listed(predicate), attrs, cell.initial.type)
        self.roots.append(read)
        self._state.append(_State(name, cell, read, predicate))
        cell.show(b.gate(predicate, read) if predicate else read)

    def write_state(self) -> None:
        """Write each element at most once in an activation, and only in one that reads it."""
        for name, cell, read, was_read in self._state:
            flag = self.maybe_flag(0.5)
            cases = [_listed(flag)] + ([(~flag,)] if flag and self.dice.chance(0.4) else [])
            for case in cases:
                terms = (*case, *_listed(was_read))
                operands = (cell.update(read), *([b.and_(*terms)] if terms else []))
                self.roots.append(Node("next_value", operands, (name, bool(terms), None)))

    def nodes(self) -> list[Node]:
        """Some procs have their lines shuffled: only those on one end of a channel keep order."""
        roots, previous, latest = list(self.roots), {}, dict[tuple[str, str], Node]()
        for op in (it for it in roots if it.op in (*IO, "state_read", "next_value")):
            end = (op.op if op.op in IO else "state", op.name)
            previous[op], latest[end] = _listed(latest.get(end)), op
        if self.dice.chance(0.3):
            self.dice.shuffle(roots)
        return postorder(roots, children=lambda it: (*previous.get(it, ()), *it.operands))


def _listed(node: Node | None) -> Sequence[Node]:
    return (node,) if node else ()
