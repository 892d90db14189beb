"""Rings of channels with no register in them, whose combinational loop no state can close.

Two procs that take turns make such a ring: each one's valid and ready depend on the other's, but
never in the same cycle. The loop is unrolled, so the Verilog has none.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, product

from xopt.analysis.transfer import Analysis
from xopt.circuits.loops import cut_points, opened, rounds
from xopt.circuits.netlist import ON, Netlist, all_of, unless, zero
from xopt.codegen.hints import ChannelHints, LoopHints, ProcHints
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder, transform
from xopt.ir.types import BIT
from xopt.rewriting.prover import Claim, Prover

_MOST_CONDITIONS = 24
"""How many conditions on the state the search for invariants compares with each other."""

Situation = frozenset[tuple[Node, int]]
"""Some conditions on the state, each with a value."""


def unroll_false_loops(
    net: Netlist, channels: Sequence[ChannelHints], procs: Sequence[ProcHints]
) -> LoopHints | None:
    """Give the netlist's loops their values, unless some state may close one."""
    cut = cut_points(net, {wire for ends in channels for wire in (*ends.push, *ends.pop)})
    zeros = {wire: zero(wire.type) for wire in cut}
    anything = {wire: b.param("start", wire.type) for wire in cut}
    prover = Prover((), Analysis())

    def unroll(invariants: Sequence[Node]) -> LoopHints | None:
        """Each wire takes its value from the first round that forgets the start."""
        given, found = [(all_of(*invariants), ON)], dict[Node, Node]()
        both = zip(rounds(net, zeros), rounds(net, anything), strict=True)
        for count, (values, others) in enumerate(both, 1):
            for wire in (wire for wire in cut if wire not in found):
                if prover.prove(Claim(values[wire], others[wire]), given):
                    found[wire] = values[wire]
            if len(found) == len(cut):
                net.unrolled = found
                return LoopHints(count, invariants)
        return None

    if hints := unroll([]):
        return hints
    *_, last = rounds(net, zeros)
    invariants = _Reachable(net, last, procs, prover).invariants(next(rounds(net, anything)))
    return unroll(invariants) if invariants else None


class _Reachable:
    """Finds pairs of conditions that never hold together: it guesses all, and drops the false."""

    def __init__(
        self, net: Netlist, cut: Mapping[Node, Node], procs: Sequence[ProcHints], prover: Prover
    ) -> None:
        self.registers, self.prover = net.registers, prover
        nexts = opened(net, [register.next() for register in net.registers.values()], cut)
        self.next = dict(zip(net.registers, nexts, strict=True))
        self.initial = {
            wire: b.flat_literal(register.initial, wire.type)
            for wire, register in net.registers.items()
            if register.reset is net.resetting
        }
        self.valid = {
            register: proc.holds[proc.stage[node] + later]
            for proc in procs
            for node, copies in proc.copies.items()
            for later, register in enumerate(copies)
            if later
        }
        """The flag that says whether a pipeline register means anything."""

    def invariants(self, loop: Mapping[Node, Node]) -> list[Node]:
        conditions = self._conditions([*loop.values()])
        for condition in conditions:  # and those that they come from, as the list grows
            earlier = self._conditions([_with(self.next)(condition)])
            conditions += [it for it in earlier if it not in conditions]
            del conditions[_MOST_CONDITIONS:]
        cases = [[self._situation(it, value) for value in (0, 1)] for it in conditions]
        guesses = [situation for both in cases for situation in both]
        guesses += [x | y for pair in combinations(cases, 2) for x, y in product(*pair)]
        guesses = self._survivors(guesses, _with(self.initial), inductive=False)
        guesses = self._survivors(guesses, _with(self.next), inductive=True)
        return [_never(situation, lambda it: it) for situation in guesses]

    def _conditions(self, roots: Sequence[Node]) -> list[Node]:
        """Return the one-bit functions of registers alone that the gates under the roots read."""
        stored: dict[Node, bool] = {}
        for node in postorder(roots):
            sources = (stored[it] for it in node.operands)
            stored[node] = node in self.registers if node.op == "param" else all(sources)

        def is_condition(node: Node) -> bool:
            is_gate = node.op in ("and", "or", "not", "literal")
            return stored[node] and node.type is BIT and not is_gate

        below = postorder(roots, children=lambda it: () if is_condition(it) else it.operands)
        return [*filter(is_condition, below)]

    def _situation(self, condition: Node, value: int) -> Situation:
        flags = (self.valid[it] for it in postorder([condition]) if it in self.valid)
        return frozenset([(condition, value), *((flag, 1) for flag in flags)])

    def _survivors(
        self, guesses: list[Situation], then: Callable[[Node], Node], *, inductive: bool
    ) -> list[Situation]:
        conditions = sorted({it for each in guesses for it, _ in each}, key=lambda it: it.serial)
        shown = {it: b.param("condition", BIT) for it in conditions}
        defined = [(shown[it], then(it)) for it in conditions]
        while guesses:
            before = all_of(*(_never(it, lambda it: it) for it in guesses if inductive))
            after = all_of(*(_never(it, shown.__getitem__) for it in guesses))
            if verdict := self.prover.prove(Claim(after, ON), [*defined, (before, ON)]):
                break
            found = verdict.counterexample
            seen = {(it, found[shown[it]].bits) for it in conditions if shown[it] in found}
            kept = [situation for situation in guesses if not situation <= seen]
            guesses = kept if len(kept) < len(guesses) else []
        return guesses


def _with(values: Mapping[Node, Node]) -> Callable[[Node], Node]:
    return lambda root: transform([root], lambda node: values.get(node, node))[root]


def _never(situation: Situation, wire: Callable[[Node], Node]) -> Node:
    ordered = sorted(situation, key=lambda pair: (pair[0].serial, pair[1]))
    return unless(all_of(*(wire(it) if value else ~wire(it) for it, value in ordered)))
