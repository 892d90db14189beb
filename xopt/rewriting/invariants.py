"""Invariants of a machine's state: guessed from simulation, and weakened until induction holds.

Two kinds are tried. Bits may be constant, or always equal or opposite to another bit. A word may
stay within a range, and have at most one bit set. Both hold of the initial state from the outset,
and are only ever weakened; what is returned has also been proved to survive any one step.
"""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from xopt.analysis.facts import Fact, anything, exactly, fact
from xopt.analysis.transfer import Analysis
from xopt.circuits.circuit import State
from xopt.interp.program import Program
from xopt.interp.stimulus import Stimulus
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE
from xopt.ir.types import BitsType
from xopt.ir.values import mask
from xopt.proof import induction
from xopt.proof.answers import STATE_BUDGET, Answers, as_one
from xopt.proof.obligation import TRUE, Equation
from xopt.proof.verdict import PROVED, Verdict
from xopt.rewriting.prover import Claim, Prover

Decide = Callable[[Node, Sequence[Equation]], Verdict]
"""Says whether the equations hold wherever the one-bit node is 1."""
Values = Mapping[Node, int]
_WIDEST = 1024
"""A wider word, like an array, is compared only as a whole."""
_STEPS, _FEW_STEPS, _QUERIES = 200, 8, 500


class StateBits(NamedTuple):
    """One bit of a word of state, or with `bit` None the whole word."""

    word: Node
    bit: int | None

    def of(self, values: Values) -> int:
        return values[self.word] if self.bit is None else values[self.word] >> self.bit & 1


def decide_quickly(
    assumed: Node, equations: Sequence[Equation], answers: Answers | None = None
) -> Verdict:
    """It asks in the kernel's words, so that with the kernel's `answers` Z3 is asked only once."""
    prover = Prover((), Analysis())
    prover.answers = answers or prover.answers
    return prover.prove(Claim(*as_one(equations)), [(assumed, TRUE)], budget=STATE_BUDGET)


def _by_bit(word: Node) -> bool:
    return isinstance(word.type, BitsType) and word.width <= _WIDEST


class Invariant:
    """It starts as the claim that the state never changes.

    An atom in `leaders` differs from its initial value exactly when its leader does. One whose
    leader is None never does.
    """

    def __init__(self, state: Sequence[State]) -> None:
        self.initial = {it.current: it.initial for it in state}
        self.facts = {it: exactly(it.width, n) for it, n in self.initial.items() if _by_bit(it)}
        self.leaders: dict[StateBits, StateBits | None] = {
            atom: None for word in self.initial for atom in self.atoms(word)
        }
        self._masks: dict[Node, dict[tuple[Node | None, int], int]] = {}

    @staticmethod
    def atoms(word: Node) -> list[StateBits]:
        return [StateBits(word, bit) for bit in (range(word.width) if _by_bit(word) else [None])]

    def _change(self, atom: StateBits | None, values: Values) -> int:
        return 0 if atom is None else atom.of(values) ^ atom.of(self.initial)

    def _strays(self, values: Values) -> list[StateBits]:
        """Return the atoms that do not follow their leaders in this state, a word at a time."""
        changes: dict[Node | None, int] = {it: values[it] ^ n for it, n in self.initial.items()}
        strays = []
        for word in self.initial:
            wrong = 0
            for (other, distance), bits in self._masks_of(word).items():
                led = changes.get(other, 0)
                wrong |= (changes[word] ^ led << max(-distance, 0) >> max(distance, 0)) & bits
            if wrong:
                strays += [it for it in self.atoms(word) if it.bit is None or wrong >> it.bit & 1]
        return strays

    def _masks_of(self, word: Node) -> Mapping[tuple[Node | None, int], int]:
        """Return the word's bits by the word that leads them, and how far above them it does."""
        if word not in self._masks:
            masks = self._masks[word] = defaultdict(int)
            for atom in filter(self.leaders.__contains__, self.atoms(word)):
                leader, bit = self.leaders[atom], atom.bit or 0
                key = (leader.word, (leader.bit or 0) - bit) if leader else (None, 0)
                masks[key] |= -1 if atom.bit is None else 1 << bit
        return self._masks[word]

    def holds(self, values: Values) -> bool:
        is_within = all(known.admits(values[word]) for word, known in self.facts.items())
        return is_within and not self._strays(values)

    def admit(self, values: Values, limits: Sequence[int] = ()) -> list[Node]:
        """Weaken it to hold of this state. A range that grows goes on to the next of `limits`."""
        weakened = []
        founders: dict[object, StateBits] = {}
        for atom in self._strays(values):
            leader, change = self.leaders[atom], self._change(atom, values)
            kind = None if atom.bit is not None else (atom.word.type, self.initial[atom.word])
            self.leaders[atom] = founders.setdefault((leader, change, kind), atom)
            if self.leaders[atom] is atom:
                del self.leaders[atom]
            self._masks.pop(atom.word, None)
            weakened.append(atom.word)
        for word, known in self.facts.items():
            if not known.admits(value := values[word]):
                self.facts[word] = _widened(known, value, limits)
                weakened.append(word)
        return weakened

    def give_up(self, word: Node) -> None:
        self.leaders = {it: leader for it, leader in self.leaders.items() if it.word is not word}
        self._masks.pop(word, None)
        if word in self.facts:
            self.facts[word] = anything(word.width)

    def rebuilt(self, word: Node, source: Callable[[Node, int, int], Node]) -> Node:
        """Return a word made of leaders alone. `source(word, low, high)` supplies their bits."""
        if not _by_bit(word):
            leader = self.leaders.get(StateBits(word, None), StateBits(word, None))
            return (
                source(leader.word, 0, word.width)
                if leader
                else b.flat_literal(self.initial[word], word.type)
            )

        def offset(atom: StateBits) -> tuple[Node, int] | None:
            leader = self.leaders.get(atom, atom)
            return leader and (leader.word, (leader.bit or 0) - (atom.bit or 0))

        parts = []
        for key, run in groupby(self.atoms(word), offset):
            positions = [atom.bit or 0 for atom in run]
            low, width = positions[0], len(positions)
            flips = self.initial[word] >> low & mask(width)
            if key is None:
                parts.append(b.literal(flips, width))
            else:
                other, start = key[0], low + key[1]
                flips ^= self.initial[other] >> start & mask(width)
                part = source(other, start, start + width)
                parts.append(part ^ flips if flips else part)
        return parts[0] if len(parts) == 1 else b.concat(*parts[::-1])

    def equations(self, values: Mapping[Node, Node]) -> dict[Node, list[Equation]]:
        """Return what it says of each word, with these values in place of the words."""
        found: dict[Node, list[Equation]] = {word: [] for word in self.initial}
        for word in dict.fromkeys(atom.word for atom in self.leaders):
            rebuilt = self.rebuilt(word, lambda it, *bounds: piece(values[it], *bounds))
            found[word].append((values[word], rebuilt))
        for word, known in self.facts.items():
            if holds := known.predicate(values[word]):
                found[word].append((holds, TRUE))
        return found

    def assuming(self, roots: Sequence[Node]) -> tuple[Node, list[Node]]:
        """Return the facts as one bit, and the roots, in terms of the leaders alone."""
        return induction.assuming(self.stated(), roots)

    def stated(self) -> list[Equation]:
        equations = self.equations({word: word for word in self.initial})
        return [it for each in equations.values() for it in each]

    def complete(self, leaders: Values) -> dict[Node, int]:
        """Return the state in which the leaders are as given."""
        values = {word: leaders.get(word, 0) for word in self.initial}
        for atom, leader in self.leaders.items():
            error = self._change(atom, values) ^ self._change(leader, values)
            values[atom.word] ^= error << (atom.bit or 0)
        return values


def _logic(node: Node) -> Sequence[Node]:
    return node.operands if node.op in PURE else ()


def piece(word: Node, low: int, high: int) -> Node:
    return word if high - low == word.width else word[low:high]


def _widened(known: Fact, value: int, limits: Sequence[int]) -> Fact:
    low, high = min(known.low, value), max(known.high, value)
    if limits and low < known.low:
        low = min(low, 1)
    if limits and high > known.high:
        high = min([mask(high.bit_length()), *limits[bisect_left(limits, high) :][:1]])
    return fact(known.width, low=low, high=high, sparse=known.sparse and value.bit_count() < 2)


def step_holds(
    invariant: Invariant, state: Sequence[State], words: Sequence[Node], decide: Decide
) -> Verdict:
    """Decide whether what the invariant says of these words is still true after any one step."""
    after = invariant.equations({it.current: it.next for it in state})
    claims = [it for word in words for it in after[word]]
    return decide(*induction.under(invariant.stated(), claims)) if claims else PROVED


def find_invariant(state: Sequence[State], decide: Decide = decide_quickly) -> Invariant:
    """Every node under the next state that is neither pure nor state is a free input."""
    invariant, machine = Invariant(state), _Simulator(state)
    machine.run(invariant, invariant.initial, _STEPS, ())
    words = [it.current for it in state]
    groups, proved = deque([words]), 0
    for _ in range(_QUERIES + 4 * len(words)):
        verdict = step_holds(invariant, state, groups[0], decide)
        # After a failure, what was proved has assumed more than is left, and is proved again.
        proved = proved + 1 if verdict else 0
        if proved == len(groups):
            return invariant
        found = {node: value.bits for node, value in verdict.counterexample.items()}
        if verdict:
            groups.rotate()
        elif verdict.status == "refuted" and machine.pursue(invariant, found):
            continue
        elif len(groups[0]) > 1:
            groups = deque([word] for word in words)
        else:
            invariant.give_up(*groups[0])
    for word in words:
        invariant.give_up(word)
    return invariant


class _Simulator:
    def __init__(self, state: Sequence[State]) -> None:
        self._state = state
        roots = [node for it in state for node in (it.current, it.next)]
        nodes = postorder(roots, children=_logic)
        self._program = Program(nodes)
        self._steps = self._program.compile(node for node in nodes if node.op in PURE)
        words = set(roots[::2])
        self._inputs = [node for node in nodes if node.op not in PURE and node not in words]
        self._stimulus = Stimulus(nodes, seed=0)
        literals = {it.value for it in nodes if it.value and isinstance(it.type, BitsType)}
        self._limits = sorted({0, *(n + step for n in literals for step in (-1, 0))})

    def _step(self, values: Values, inputs: Values) -> dict[Node, int]:
        program = self._program
        for node in self._inputs:
            program[node] = inputs.get(node, 0)
        for it in self._state:
            program[it.current] = values[it.current]
        program.run(self._steps)
        return {it.current: program[it.next] for it in self._state}

    def run(self, invariant: Invariant, values: Values, steps: int, limits: Sequence[int]) -> None:
        """It goes on while words still leave their initial value, as along a delay line."""
        resting = dict(invariant.initial)
        while steps:
            for row in self._stimulus.rows([node.type for node in self._inputs], steps):
                values = self._step(values, dict(zip(self._inputs, row, strict=True)))
                invariant.admit(values, limits)
                count, resting = len(resting), {w: n for w, n in resting.items() if values[w] == n}
            steps = _FEW_STEPS * (len(resting) < count)

    def pursue(self, invariant: Invariant, found: Values) -> bool:
        """Admit where a counterexample leads, and say whether that weakened the invariant."""
        start = invariant.complete(found)
        values = self._step(start, found)
        first = weakened = invariant.admit(values, self._limits)
        # A counter would take a query for each of its bits, so push it from its new limit as well.
        while weakened:
            tops = {it: invariant.facts[it].high for it in weakened if it in invariant.facts}
            if not invariant.holds(start | tops):
                break
            weakened = invariant.admit(self._step(start | tops, found), self._limits)
        self.run(invariant, values, _FEW_STEPS, self._limits)
        return bool(first)
