"""Rules that a part of a netlist must obey in every cycle, and their proof by induction."""

from collections.abc import Iterable

from xopt.circuits.circuit import State
from xopt.circuits.fifo import Stream
from xopt.circuits.netlist import ON, Netlist, all_of, any_of, unless
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.types import BIT, Type
from xopt.signoff.prover import GraphProver
from xopt.signoff.timeline import NodeAtCycle, Timeline
from xopt.signoff.verdict import undecided


def implies(condition: Node, *consequences: Node) -> Node:
    return any_of(unless(condition), all_of(*consequences))


def same(x: Node, y: Node) -> Node:
    """Like `eq`, but for values that may hold tokens. A timeline sees only their bits."""
    return b.eq(ON, ON).copy((x, y))


class Running:
    """A netlist between resets."""

    def __init__(self, prover: GraphProver, net: Netlist) -> None:
        self.prover, self.net = prover, net
        registers = net.registers.values()
        self.state = [State(each.current, each.next(), each.initial) for each in registers]
        pairs = zip(self.state, registers, strict=True)
        self.initialized = [state for state, register in pairs if register.reset is net.resetting]
        """The registers whose value is known both at the start and after a reset."""
        self.drivers = dict(net.drivers)
        if net.reset:
            self.drivers[net.inputs[net.reset.port]] = b.literal(int(net.reset.active_low), 1)

    def timeline(self, free: Iterable[Node], ghosts: Iterable[State] = ()) -> Timeline:
        return Timeline(self.prover.graph, [*self.state, *ghosts], self.drivers, set(free))


class Contract:
    """The rules may read *ghosts*: registers that only record what has happened so far.

    Induction needs more than the rules. It gets that from `guesses`, and drops the false ones.
    """

    def __init__(self, running: Running, subject: str) -> None:
        self.running, self.subject = running, subject
        self.free: list[Node] = []
        """What other parts drive. Nothing is known of it but the assumptions."""
        self.assumptions: list[Node] = []
        self.rules: dict[Node, str] = {}
        self.guesses: list[Node] = []
        self._ghosts: dict[Node, State] = {}
        self._previous: dict[Node, Node] = {}

    def require(self, rule: str, holds: Node) -> None:
        self.rules.setdefault(holds, rule)

    def ghost(self, type_: Type = BIT) -> Node:
        """Return a ghost, for `load` to drive."""
        return b.param("ghost", type_)

    def load(self, ghost: Node, value: Node, initial: int = 0) -> Node:
        self._ghosts[ghost] = State(ghost, value, initial)
        return ghost

    def previous(self, node: Node) -> Node:
        """Return a node's value in the cycle before, or 0 in the first."""
        if node not in self._previous:
            self._previous[node] = self.load(self.ghost(node.type), node)
        return self._previous[node]

    def unchanged(self, node: Node) -> Node:
        return same(node, self.previous(node))

    def offer_stays(self, stream: Stream) -> Node:
        """Whether a value that was offered and not taken is offered again."""
        waiting = self.previous(all_of(stream.valid, unless(stream.ready)))
        return implies(waiting, stream.valid, self.unchanged(stream.data))

    def prove(self) -> None:
        running, ghosts = self.running, self._ghosts.values()
        first = running.timeline(self.free, ghosts).start([*running.initialized, *ghosts])
        later = running.timeline(self.free, ghosts)
        assumed, claims = all_of(*self.assumptions), [*self.rules, *self.guesses]
        while false := self._false(claims, first, 0, [(assumed, 0)]):
            claims = self._without(claims, false)
        while false := self._false(claims, later, 1, [(all_of(assumed, *claims), 0), (assumed, 1)]):
            claims = self._without(claims, false)

    def _false(
        self, claims: list[Node], timeline: Timeline, cycle: int, given: list[NodeAtCycle]
    ) -> set[Node]:
        """Return claims that can be false in this cycle, or none once all are proved."""
        values = {claim: timeline.at(claim, cycle) for claim in claims}
        premise = all_of(*(timeline.at(*moment) for moment in given))
        outcome = self.running.prover.holds(implies(premise, *values.values()))
        if outcome:
            return set()
        found = zip(values, outcome.values([*values.values()]), strict=True)
        false = {claim for claim, value in found if not value}
        if outcome.status == "refuted" and false:
            return false
        raise undecided(f"for {self.subject}, the solver's budget ran out")

    def _without(self, claims: list[Node], false: set[Node]) -> list[Node]:
        for rule in (text for claim, text in self.rules.items() if claim in false):
            raise undecided(f"for {self.subject}, induction does not show that {rule}")
        return [claim for claim in claims if claim not in false]
