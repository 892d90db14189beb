"""The report of a build: one HTML file that needs nothing else."""

from collections.abc import Mapping

from xopt import __version__, progress
from xopt.codegen.hardware import Hardware
from xopt.codegen.remarks import remarks
from xopt.codegen.scheduling.schedule import Schedule
from xopt.passes.account.reasons import reasons
from xopt.passes.account.story import Explanation
from xopt.passes.report import Optimized
from xopt.report import figures, layout
from xopt.report.explorer import Explorer
from xopt.report.graph import COLOURS, CRITICAL, shorten
from xopt.report.templates import render
from xopt.report.timing import clock_of
from xopt.report.waves import waveform
from xopt.signoff.verdict import Signoff
from xopt.sim.results import Comparison
from xopt.synthesis import Synthesis

_MOST_EXPLANATIONS = 500
_MOST_VERILOG_LINES = 50_000


@progress.task("writing the report")
def page(
    optimized: Optimized,
    before: Hardware,
    after: Hardware,
    schedules: Mapping[str, Schedule],
    proof: Signoff,
    comparison: Comparison,
    synthesis: Mapping[str, Synthesis],
) -> str:
    explorer, told = Explorer(optimized, before, after), reasons(optimized._history.custom)
    verilog = after.verilog.splitlines()
    data = explorer.to_json() | {
        "reasons": {it: told.get(it, "") for it in optimized.rules},
        "verilog": verilog[:_MOST_VERILOG_LINES],
        "unit": after.estimate.unit,
        "box": {"width": layout.WIDTH, "height": layout.HEIGHT, "pitch": layout.PITCH},
        "colours": COLOURS,
        "critical": CRITICAL,
    }
    return render(
        "report.html",
        version=__version__,
        optimized=optimized,
        hardware=after,
        source=before.package.source,
        estimated=list(figures.estimated(optimized, before, after)),
        measured=list(figures.measured(synthesis)),
        registers=figures.register_account(after),
        schedules=schedules,
        clock=clock_of(after),
        remarks=[*(f"warning: {it}" for it in optimized.warnings), *remarks(after)],
        proof=proof,
        verilog_lines=len(verilog),
        comparison=comparison,
        waveform=waveform(comparison),
        blocked=[it for it in optimized.explanations if _is_blocked(it)],
        others=[it for it in optimized.explanations if not _is_blocked(it)],
        subjects=explorer.subjects(optimized.explanations),
        most_explanations=_MOST_EXPLANATIONS,
        data=data,
        shorten=shorten,
    )


def _is_blocked(explanation: Explanation) -> bool:
    return any(
        line.startswith(("cannot lift", "left out")) or line.endswith("not proved")
        for line in explanation.lines
    )
