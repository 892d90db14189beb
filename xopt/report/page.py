"""The report of a build: one HTML file that needs nothing else."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from xopt import __version__, progress
from xopt.analysis.ledger import Ledger
from xopt.codegen.hardware import Hardware
from xopt.ir.circuit import Circuit
from xopt.ir.inline import inline, inline_body, unrolled_sizes
from xopt.ir.package import Block, Entity, Function, Package, Proc
from xopt.passes.optimizer import Optimizer
from xopt.passes.report import Explanation, Optimized
from xopt.passes.rules import RULES
from xopt.report import rewrites
from xopt.report.graph import COLOURS, CRITICAL, graph_of, shorten, subgraph
from xopt.report.layout import place
from xopt.report.templates import render
from xopt.signoff.verdict import Signoff
from xopt.sim.results import Comparison
from xopt.synthesis import Synthesis

MOST_VERTICES = 50_000
_MOST_EXPLANATIONS = 500
_CYCLES_SHOWN = 16


class Figure(NamedTuple):
    label: str
    note: str
    before: float
    after: float
    is_cost: bool = True

    @property
    def change(self) -> str:
        if not self.before or self.before == self.after:
            return "no change" if self.before == self.after else "new"
        return f"{self.after / self.before - 1:+.0%}"


class Wave(NamedTuple):
    port: str
    side: str
    """Empty for an input that both designs are given alike."""
    width: int
    values: list[int | None]


@progress.task("writing the report")
def page(
    optimized: Optimized,
    sides: Mapping[str, Hardware],
    proof: Signoff,
    comparison: Comparison,
    synthesis: Mapping[str, Synthesis],
) -> str:
    """`sides` and `synthesis` have the keys `before` and `after`."""
    after, cycles = sides["after"], _cycles(comparison)
    blocked = [it for it in optimized.explanations if _is_blocked(it)]
    others = [it for it in optimized.explanations if not _is_blocked(it)]
    data = {
        "graphs": [
            it
            for side, hardware in sides.items()
            for it in _graphs(side, hardware.package, optimized.package, after.target)
        ],
        "rewrites": rewrites.describe(optimized._history, sides["before"].package.files),
        "colours": COLOURS,
        "critical": CRITICAL,
    }
    return render(
        "report.html",
        version=__version__,
        optimized=optimized,
        hardware=after,
        source=sides["before"].package.source,
        figures=list(_figures(optimized, sides, synthesis)),
        estimated=not synthesis,
        proof=proof,
        comparison=comparison,
        cycles=cycles,
        waves=list(_waves(comparison, after, cycles)),
        blocked=blocked,
        others=others,
        most_explanations=_MOST_EXPLANATIONS,
        data=data,
        shorten=shorten,
    )


def _is_blocked(explanation: Explanation) -> bool:
    return any(
        line.startswith(("cannot lift", "left out")) or line.endswith("not proved")
        for line in explanation.lines
    )


def _figures(
    optimized: Optimized, sides: Mapping[str, Hardware], synthesis: Mapping[str, Synthesis]
) -> Iterator[Figure]:
    target = sides["after"].target
    area, depth = ("transistors", "gates") if target == "asic" else ("iCE40 LUTs", "LUTs")
    circuits = [it.elaborated.circuit for it in sides.values()]
    if synthesis:
        (first, second), basis = synthesis.values(), f"by {synthesis['after'].tool}"
        yield Figure("Area", f"{area}, {basis}", first.area, second.area)
        yield Figure("Depth", f"{depth}, {basis}", first.depth, second.depth)
        yield Figure("Registers", f"flip-flops, {basis}", first.flip_flops, second.flip_flops)
    else:
        areas, depths = zip(*(_estimate(it, target) for it in circuits), strict=True)
        yield Figure("Area", f"{area}, estimated", *areas)
        yield Figure("Depth", f"{depth}, estimated", *depths)
        before, after = (sum(r.current.width for r in it.registers) for it in circuits)
        yield Figure("Registers", "bits", before, after)
    yield Figure("Nodes", "of IR", optimized.nodes_before, optimized.nodes_after, is_cost=False)


def _estimate(circuit: Circuit, target: str) -> tuple[int, float]:
    """Price a design after the canonical rules: synthesis would do as much to any design."""
    roots = [*circuit.outputs.values(), *(it for r in circuit.registers for it in r.drivers)]
    optimizer = Optimizer(RULES, target=target, level=0, prove=False)
    ledger = Ledger(optimizer.improve(roots, optimizer.passes), optimizer.model, "balanced")
    return round(ledger.area - 1), round(ledger.delay - 1, 1)


def _flat(entity: Entity) -> Entity:
    if isinstance(entity, Function):
        return inline(entity) if unrolled_sizes(entity)[entity] <= MOST_VERTICES else entity
    if isinstance(entity, Proc):
        return inline_body(entity)
    return inline_body(entity) if isinstance(entity, Block) else entity


def _graphs(
    side: str, package: Package, optimized: Package, target: str
) -> Iterator[dict[str, Any]]:
    """Yield the top, and each other proc or block that it needs."""
    needed = {it.name for it in optimized.entities if not isinstance(it, Function)}
    for entity in dict.fromkeys(
        [package.entity(), *(it for it in package.entities if it.name in needed)]
    ):
        graph = whole = graph_of(_flat(entity), package.files, target)
        if len(whole) > MOST_VERTICES:  # keep the critical path, and what is nearest the results
            ranked = sorted((it.critical, i) for i, it in enumerate(whole))
            graph = subgraph(whole, [i for _, i in ranked[-MOST_VERTICES:]])
        vertices = [
            [
                it.name,
                it.expression,
                it.type,
                it.kind,
                it.operands,
                it.where,
                round(it.area),
                round(it.arrival, 1),
                int(it.critical),
                column,
                round(row, 1),
            ]
            for it, (column, row) in zip(graph, place(graph), strict=True)
        ]
        yield {"side": side, "name": entity.name, "total": len(whole), "vertices": vertices}


def _cycles(comparison: Comparison) -> range:
    """Return the cycles that lead up to a mismatch, or else the first few."""
    count, mismatch = max(len(it.rows) for it in comparison.waves.values()), comparison.mismatch
    end = min(
        max(mismatch.cycle + 3 if mismatch and not mismatch.in_stream else 0, _CYCLES_SHOWN), count
    )
    return range(max(end - _CYCLES_SHOWN, 0), end)


def _waves(comparison: Comparison, hardware: Hardware, cycles: range) -> Iterator[Wave]:
    for port, width in [*comparison.waves.values()][-1].ports.items():
        columns = {
            side: it.column(port) for side, it in comparison.waves.items() if port in it.ports
        }
        waves = [
            Wave(port, side, width, [it[at] if at < len(it) else None for at in cycles])
            for side, it in columns.items()
        ]
        alike = port in hardware.module.circuit.inputs and waves[0].values == waves[-1].values
        yield from ([waves[0]._replace(side="")] if alike else waves) if width else ()
