"""From a design of words to a form in which its operators are gates."""

from functools import cached_property, partial

from xopt import progress
from xopt.ir.entities import UNKNOWN
from xopt.ir.naming import node_names
from xopt.ir.node import Node
from xopt.mapping.choice import Mapped, best_mapping
from xopt.mapping.division import long_divisions
from xopt.mapping.forms import Change, Form
from xopt.mapping.nodes import Gates
from xopt.mapping.proofs import prove
from xopt.mapping.regions import Region, Scope, find_comparisons, find_sums, plain_parts
from xopt.timing.library import Library
from xopt.timing.sketch import Sketch

WEIGHTS = {"balanced": 1.0, "area": 0.02, "delay": 4.0}
"""For each objective, the power of the delay in area times delay."""


class Mapper:
    def __init__(self, form: Form, library: Library) -> None:
        self.form = form.changed(long_divisions(form.entity))
        self.entity, self.library = self.form.entity, library

    @cached_property
    def _start(self) -> tuple[list[Region], Sketch]:
        entity, library = self.entity, self.library
        apart = Sketch(entity, library)

        def ready(node: Node) -> float:
            return max(map(apart.timing.at, apart.bits[node]))

        def is_early(select: Node) -> bool:
            selector, *arms = select.operands
            return ready(selector) + 2 * library.delays["xor"] < max(map(ready, arms))

        scope = Scope.of(entity)
        sums = find_sums(scope, library, is_early)
        return [*sums, *find_comparisons(scope)], Sketch(
            entity, library, plain_parts(sums, library)
        )

    @progress.task("building operators")
    def plan(self, weight: float) -> Mapped:
        """Return the gates with the least area times delay to the power `weight`."""
        return best_mapping(self.entity, *self._start, weight)

    def build(self, weight: float) -> Form:
        names, changes = node_names(self.entity), []
        for region, draft in self.plan(weight).drafts.items():
            gates = Gates(draft)
            origins = gates.origins(region.kind, names[region.roots[0]])
            for root, new in gates.results.items():
                own = self.entity.origins.get(root, UNKNOWN)
                origins[new] = own._replace(gate=origins[new].gate)
            changes.append(Change(gates.results, partial(prove, gates), origins))
        return self.form.changed(changes)
