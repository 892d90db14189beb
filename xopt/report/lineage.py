"""Follows each node of the input through the rewrites, to what it is in the result."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xopt.ir.entities import Entity
from xopt.ir.naming import node_names
from xopt.ir.node import Node
from xopt.passes.report import History
from xopt.report import matching


class Fate(NamedTuple):
    became: Node | None
    """The node of the result, or the literal, that took its place."""
    steps: Sequence[int]
    """The rewrites of it, by their place in the history; or else the one that took it in."""


class Lineage:
    """`before` and `after` hold the parts of the input and of the result, with calls inlined."""

    def __init__(self, history: History, before: Sequence[Entity], after: Sequence[Entity]) -> None:
        opened: dict[str, Entity] = {}
        for design in (it for it in history.trail if isinstance(it, Entity)):
            opened.setdefault(design.name, design)
        self.names: dict[Node, str] = {}
        """For each node on the way that stands for a node of the input, that node's name.

        One that equals it only where it is used, as a shared operator does, has a `'` added.
        """
        self._starts: dict[Node, list[Node]] = defaultdict(list)
        for entity in (it for it in before if it.name in opened):
            self._find_starts(entity, opened)
        self._next: dict[Node, list[Node]] = defaultdict(list)
        closed = self._follow(history)
        self._results: dict[Node, Node] = {}
        for entity in (it for it in after if it.name in closed):
            self._results |= matching.by_structure(closed[entity.name], entity)
        self._rewrites: dict[Node, list[int]] = defaultdict(list)
        self._last_reader: dict[Node, int] = {}
        for i, (step, _) in enumerate(history.steps):
            self._rewrites[step.old].append(i)
            self._last_reader |= dict.fromkeys([*step.old.operands, *step.opened], i)

    def _find_starts(self, entity: Entity, opened: Mapping[str, Entity]) -> None:
        """The body of a long loop is optimized first, so its nodes are found by their lines."""
        exact, names = matching.by_structure(entity, opened[entity.name]), node_names(entity)
        pairs = [*exact.items()]
        for design in opened.values() if len(exact) < len(entity.nodes) else ():
            pairs += [it for it in matching.by_line(entity, design).items() if it[0] not in exact]
        for node, start in pairs:
            self._starts[node].append(start)
            self.names.setdefault(start, names[node])

    def _follow(self, history: History) -> dict[str, Entity]:
        """Link each node to those that took its place. Return the last form of each design."""
        latest: dict[str, Entity] = {}
        seen: set[Node] = set()
        guarded = {step.old for step, _ in history.steps if step.guard}
        for entry in history.trail:
            if isinstance(entry, Entity):  # the kernel's own copies are known only by their lines
                earlier, latest[entry.name] = latest.get(entry.name), entry
                has_copies = not seen.issuperset(entry.nodes)
                pairs = matching.by_line(entry, earlier) if earlier and has_copies else {}
                moves = [(old, new) for new, old in pairs.items() if new not in seen]
                seen.update(entry.nodes)
            else:
                moves = [entry]
            for old, new in moves:
                self._next[old].append(new)
                seen.add(new)
                if old in self.names and old.type is new.type:
                    name = self.names[old]
                    self.names.setdefault(new, name.rstrip("'") + "'" if old in guarded else name)
        return latest

    def fate(self, node: Node) -> Fate:
        forms = [*self._starts.get(node, ())]
        seen = set(forms)
        for form in forms:
            forms += (fresh := [it for it in self._next.get(form, ()) if it not in seen])
            seen.update(fresh)
        results = (self._results[it] for it in forms if it in self._results)
        became = next(results, None) or next((it for it in forms if it.op == "literal"), None)
        steps = {i for it in forms for i in self._rewrites.get(it, ())}
        if became is None and (readers := seen & self._last_reader.keys()):
            steps.add(max(map(self._last_reader.__getitem__, readers)))
        return Fate(became, sorted(steps))
