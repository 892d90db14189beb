"""The sends and receives of one activation, in a form in which two procs can be compared.

Ops are matched by their turn: the second send that happens on a channel in one proc stands for
the second that happens on it in the other, whichever lines of the text those are.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from xopt.circuits.netlist import OFF, ON, all_of, any_of, choose, unless, zero
from xopt.interp.outcome import cover_name
from xopt.ir import builder as b
from xopt.ir.entities import condition_of, predicate_of
from xopt.ir.network import Instance
from xopt.ir.node import Node
from xopt.ir.ops import EFFECTS
from xopt.ir.order import IO, waits
from xopt.ir.tokens import earlier_activations, trace_tokens
from xopt.ir.types import BIT, TOKEN, Type

_WAITS = "{} waits for {}"


class End(NamedTuple):
    op: str
    channel: str


class NthTransfer(NamedTuple):
    end: End
    number: int

    def __str__(self) -> str:
        which = f"{self.end.op} {self.number + 1}" if self.number else f"the {self.end.op}"
        return f"{which} on `{self.end.channel}`"


Who = NthTransfer | str
"""A turn, or an assert, trace or cover by its name."""
Waits = dict[tuple[Who, End], Node]
"""Who waits for which turns on an end, with a bit for each turn."""


class Transfers:
    """Each turn of a receive gets inputs of its own, since a channel may change at any time."""

    def __init__(self, instance: Instance, new_input: Callable[[object, Type], Node]) -> None:
        self.instance, self._input = instance, new_input
        self.ops = [node for node in instance.proc.nodes if node.op in IO]
        self.outputs: dict[object, Node] = {}
        """For each turn, whether it happens, and what it sends or whether it blocks."""
        self.taken: dict[NthTransfer, Node] = {}
        """Whether each turn of a receive takes a value."""
        self._roles: dict[Node, Mapping[Who, Node]] = {}
        """For each op so far, whether it has each turn. For an event, whether it fires."""
        self._so_far: dict[Node, Node] = {}
        """For each op so far, a bit for each turn on its end that has happened by then."""
        self._happened: dict[End, list[Node]] = {}

    def add(self, copy: Node) -> Node:
        """Add the proc's next op, given with the operands that it has here. Return its result."""
        op, happens = self.ops[len(self._so_far)], predicate_of(copy) or ON
        end, type_ = self._end(op), self.instance.channel(op).type
        before = [*self._happened.get(end, ()), OFF]
        turns = {
            NthTransfer(end, k): all_of(happens, previous, unless(this))
            for k, (previous, this) in enumerate(zip([ON, *before], before, strict=False))
        }
        after = self._happened[end] = [*map(any_of, before, turns.values())]
        self._roles[op], self._so_far[op] = dict(turns.items()), b.concat(*after[::-1])
        data, valid = zero(type_), OFF
        for turn, is_turn in turns.items():
            shown = copy.operands[1] if op.op == "send" else ON if op.blocking else OFF
            self.outputs[turn, "happens"] = after[turn.number]
            self.outputs[turn] = choose(is_turn, shown, self.outputs.get(turn) or zero(shown.type))
            if op.op == "receive":
                takes = all_of(is_turn, ON if op.blocking else self._input((turn, "valid"), BIT))
                data, valid = choose(takes, self._input(turn, type_), data), any_of(valid, takes)
                self.taken[turn] = any_of(self.taken.get(turn, OFF), takes)
        if op.op == "send":
            return zero(TOKEN)
        return b.tuple_(zero(TOKEN), data, *[valid] * (not op.blocking))

    def add_event(self, effect: Node, copy: Node) -> None:
        """Add an assert, trace or cover."""
        position, firing = condition_of(copy)
        text = cover_name(effect.text) if effect.op == "cover" else effect.text
        self._roles[effect] = {f'the {effect.op} "{text}"': b.eq(copy.operands[position], firing)}

    @cached_property
    def promised(self) -> Waits:
        """The order that operands and channels give."""
        return self._by_turn(_waited(self.ops))

    def possible(self) -> Waits:
        """Return all that can hold an op up, which decides on deadlock."""
        if not self.instance.in_line:
            return self.promised
        waited: dict[Node, list[Node]] = {}
        above: list[Node] = []
        roles = dict(self._roles)
        for op in self.ops:
            waited[op] = above
            if op.op == "receive" and not self.instance.is_sampling(op):
                # A channel's last value is taken when the activation ends, wherever its line is.
                roles[op] = {
                    who: all_of(bit, self._is_followed(who)) for who, bit in roles[op].items()
                }
            above = [*above, op] if _blocks(op) else above
        on_sends = {pair: turns for pair, turns in self.promised.items() if pair[1].op == "send"}
        return on_sends | self._by_turn(waited, roles)

    def by_tokens(self) -> dict[tuple[int, bool], Waits]:
        """Return the order of tokens, by the cycles between and whether it spans activations."""
        tokens = trace_tokens(self.instance.proc)
        carried = earlier_activations(self.instance.proc, tokens)
        found: dict[tuple[int, bool], dict[Node, list[Node]]] = {}
        for op in self.ops:
            for source, cycles in tokens[op.operands[0]][0].items():
                spans = not isinstance(source, Node)
                others = {source: 0} if isinstance(source, Node) else carried[source]
                for other, more in others.items():
                    found.setdefault((cycles + more, spans), {}).setdefault(op, []).append(other)
        return {kind: self._by_turn(waited) for kind, waited in found.items()}

    def of_events(self, *, in_line: bool) -> Waits:
        """Return the values without which an assert, trace or cover does not fire."""
        ops = [node for node in self.instance.proc.nodes if node.op in (*IO, *EFFECTS)]
        waited = _waited(ops, in_line=in_line)
        return self._by_turn({op: filter(_blocks, waited[op]) for op in ops if op.op in EFFECTS})

    def _end(self, op: Node) -> End:
        return End(op.op, self.instance.channel(op).name)

    def _is_followed(self, who: Who) -> Node:
        later = self._happened[who.end][who.number + 1 :] if isinstance(who, NthTransfer) else []
        return later[0] if later else OFF

    def _by_turn(
        self,
        waited: Mapping[Node, Iterable[Node]],
        roles: Mapping[Node, Mapping[Who, Node]] | None = None,
    ) -> Waits:
        """To wait for an op is to wait for all turns on its end until then."""
        found: Waits = {}
        for op, others in waited.items():
            in_order = sorted(others, key=lambda other: self._so_far[other].width)
            for end, latest in {self._end(other): other for other in in_order}.items():
                turns = _widened(self._so_far[latest], len(self._happened[end]))
                for who, holds in (roles or self._roles)[op].items():
                    if holds is not OFF:
                        here = choose(holds, turns, zero(turns.type))
                        found[who, end] = here | found[who, end] if (who, end) in found else here
        return found


def _blocks(op: Node) -> bool:
    return op.op == "receive" and op.blocking


def _waited(ops: Sequence[Node], *, in_line: bool = False) -> dict[Node, list[Node]]:
    return {
        op: [other for i, other in enumerate(ops) if mask >> i & 1]
        for op, mask in zip(ops, waits(ops, in_line=in_line), strict=True)
    }


def _widened(turns: Node, width: int) -> Node:
    return b.concat(b.literal(0, width - turns.width), turns) if width > turns.width else turns


def order_differences(first: Transfers, second: Transfers) -> Iterator[tuple[str, Node]]:
    """Yield each way in which the two procs might differ in order, and the bit that says so."""
    possible = first.possible(), second.possible()
    events = first.of_events(in_line=first.instance.in_line), second.of_events(in_line=False)
    # The second may wait for fewer sends, unless a token says otherwise: no stream shows that.
    on_receives = {pair: turns for pair, turns in possible[0].items() if pair[1].op == "receive"}
    only_second = [
        *_beyond(_WAITS, possible[1], possible[0]),
        *_beyond(_WAITS, events[1], events[0]),
        *_tokens_beyond(second, first),
    ]
    only_first = [*_beyond(_WAITS, on_receives, possible[1]), *_tokens_beyond(first, second)]
    for name, found in [("second", only_second), ("first", only_first)]:
        yield from ((f"{text} in the {name} design only", bit) for text, bit in found)


def _tokens_beyond(ours: Transfers, theirs: Transfers) -> Iterator[tuple[str, Node]]:
    # Where data orders two ops, a token between them adds nothing.
    their_tokens = theirs.by_tokens() | {(0, False): theirs.promised}
    for (cycles, spans), waited in ours.by_tokens().items():
        words = "a token puts {} " + f"{cycles} cycles " * bool(cycles) + "after {}"
        words += " of an earlier activation" * spans
        yield from _beyond(words, waited, their_tokens.get((cycles, spans), {}))


def _beyond(words: str, ours: Waits, theirs: Waits) -> Iterator[tuple[str, Node]]:
    for (who, end), turns in ours.items():
        if turns is not (allowed := theirs.get((who, end)) or zero(turns.type)):
            more = _widened(turns, allowed.width) & ~_widened(allowed, turns.width)
            yield words.format(who, f"a {end.op} on `{end.channel}`"), b.ne(more, 0)
