"""What stimulus should reach: each send, and each arm of each select."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from xopt.analysis.facts import at_most_one_hot
from xopt.analysis.transfer import Analysis
from xopt.circuits.netlist import ON, all_of
from xopt.ir import builder as b
from xopt.ir.entities import UNKNOWN, Entity, predicate_of
from xopt.ir.node import Node
from xopt.ir.ops import SELECTS
from xopt.steering.finder import Finder

_NEARBY = 40
"""How many nodes below a goal are shown to Z3, to rule it out cheaply."""
_MOST_SHOWN = 5


class Coverage(NamedTuple):
    """What became of the first design's sends and select arms, once its calls are inlined."""

    reached: int = 0
    steered: int = 0
    """Of those reached, how many random inputs had missed."""
    impossible: int = 0
    """No input that meets the assumptions can reach these."""
    missed: int = 0
    never_reached: tuple[str, ...] = ()
    """The names of the missed ones, with sends first. Inlined copies share a name."""

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"never_reached": list(self.never_reached)}

    def lines(self) -> list[str]:
        if not (total := self.reached + self.missed):
            return []
        heading = f"the interpreter reached {self.reached} of {total} sends and select arms"
        heading += f", {self.steered} with Z3's help" * bool(self.steered)
        heading += f"; no input can reach {self.impossible} more" * bool(self.impossible)
        shown = [f"  never reached: {name}" for name in self.never_reached[:_MOST_SHOWN]]
        more = len(self.never_reached) - _MOST_SHOWN
        return [heading, *shown, *[f"  and {more} more, which --json lists"] * (more > 0)]


class Site(NamedTuple):
    """A send or a select."""

    entity: Entity
    node: Node

    def __str__(self) -> str:
        origin = self.entity.origins.get(self.node, UNKNOWN)
        name, number, place = origin.name, origin.id, origin.place
        name = name or self.node.op + f".{number}" * (number is not None)
        return f"`{name}`" + (f" ({place.location()})" if place else "")


class _Named(NamedTuple):
    """A goal as the report words it. Selects with one selector share their goals."""

    goal: Node
    part: str
    site: Site


class Goals:
    """Each goal is a one-bit node, to be made 1. `counts` says which selects are the user's."""

    def __init__(self, flat: Iterable[Entity], counts: Callable[[Node], bool] = bool) -> None:
        self._named: list[_Named] = []
        self.sites: dict[Node, Site] = {}
        for entity in flat:
            self._add(entity, counts)
        sends_first = sorted(self.sites, key=lambda goal: self.sites[goal].node.op != "send")
        self._open = dict.fromkeys(sends_first)
        self._impossible: set[Node] = set()
        self._missed_by_chance: set[Node] = set()

    def _add(self, entity: Entity, counts: Callable[[Node], bool]) -> None:
        shared: dict[object, list[tuple[str, Node]]] = {}
        for node in entity.nodes:
            found = []
            if node.op == "send":
                found = [("the send", b.identity(predicate_of(node) or ON))]
            elif node.op in SELECTS and node.width and node.operands[0].width and counts(node):
                key = node.op, node.operands[0], len(node.operands), node.attrs
                found = shared[key] = shared.get(key) or list(_arms(node))
            for part, goal in found:
                self.sites.setdefault(goal, site := Site(entity, node))
                self._named += [_Named(goal, part, site)] * bool(part)

    @property
    def open(self) -> list[Node]:
        """The goals that are neither reached nor known to be out of reach, with sends first."""
        return list(self._open)

    def is_open(self, goal: Node) -> bool:
        return goal in self._open

    def reach(self, goals: Iterable[Node]) -> None:
        for goal in goals:
            self._open.pop(goal, None)

    def rule_out(self, goal: Node) -> None:
        self._open.pop(goal)
        self._impossible.add(goal)

    def rule_out_constants(self) -> None:
        """Rule out what needs no solver, such as the other arms of a select on a loop's index."""
        facts = Analysis()
        for goal in self.open:
            if facts(goal).value == 0:
                self.rule_out(goal)

    def rule_out_by_solver(self, finder: Finder, premise: Node) -> None:
        """Rule out what the logic just below a goal forbids, on half of the finder's allowance."""
        half = finder.allowance // 2
        for goal in self.open:
            if finder.allowance <= half:
                break
            wanted, nearby = all_of(goal, premise), _nearby(goal) | _nearby(premise)
            if finder.find(wanted, {wanted, *nearby}.__contains__).status == "impossible":
                self.rule_out(goal)

    def start_steering(self) -> None:
        self._missed_by_chance = set(self._open)

    def coverage(self) -> Coverage:
        possible = [named for named in self._named if named.goal not in self._impossible]
        reached = [named.goal for named in possible if named.goal not in self._open]
        missed = [named for named in possible if named.goal in self._open]
        missed.sort(key=lambda named: named.site.node.op != "send")
        names = Counter(f"{named.part} {named.site}" for named in missed)
        return Coverage(
            reached=len(reached),
            steered=sum(goal in self._missed_by_chance for goal in reached),
            impossible=len(self._named) - len(possible),
            missed=len(missed),
            never_reached=tuple(name + f", in {n} copies" * (n > 1) for name, n in names.items()),
        )


def _nearby(root: Node) -> set[Node]:
    """Return the first few nodes below the root, and the literals that they read."""
    nodes = [root]
    for node in nodes:  # it grows on the way
        nodes += node.operands[: _NEARBY - len(nodes)]
    return {*nodes, *(each for node in nodes for each in node.operands if each.op == "literal")}


def _arms(select: Node) -> Iterator[tuple[str, Node]]:
    """Yield when each arm is chosen. The unnamed cases are those in which a wrong lift shows."""
    selector, *arms = select.operands
    if select.op == "sel":
        (has_default,) = select.attrs
        cases = len(arms) - has_default
        yield from ((f"case {i} of", b.eq(selector, i)) for i in range(cases))
        if has_default and cases.bit_length() <= selector.width:
            yield "the default of", b.uge(selector, cases)
        return
    is_priority = select.op == "priority_sel"
    for i in range(selector.width):
        yield f"case {i} of", b.eq(selector[: i + 1], 1 << i) if is_priority else selector[i]
    yield "the default of" * is_priority, b.eq(selector, 0)
    if selector.width > 1:
        yield "", ~at_most_one_hot(selector)
