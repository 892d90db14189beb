"""Decisions about lifts, in words."""

from collections.abc import Callable, Iterator

from xopt.ir.node import Node
from xopt.passes.costed.lift.search import Decision
from xopt.passes.costed.lift.steps import Lift
from xopt.proof.prover import Verdict

Namer = Callable[[Node], str]


def describe_verdict(verdict: Verdict, name: Namer) -> str:
    if verdict.status != "refuted":
        return "proved" if verdict else "undecided"
    values = ", ".join(f"{name(node)} = {value}" for node, value in verdict.counterexample.items())
    return f"false for {values}" if values else "false"


def _subject(lift: Lift) -> str:
    positions = ", ".join(str(arm.position) for arm in lift.group)
    return f"{lift.group[0].view.op} of arms {positions}"


def _findings(lift: Lift, name: Namer) -> Iterator[str]:
    for condition, verdict in lift.findings:
        yield f"  {condition}: {describe_verdict(verdict, name)}"
    if lift.repair:
        yield f"  repair: {lift.repair}"


def describe(decision: Decision, name: Namer) -> Iterator[str]:
    for lift in decision.blocked:
        yield f"cannot lift {_subject(lift)}"
        yield from _findings(lift, name)
    for lift in decision.chain:
        if decision.applied:
            yield f"lifted {_subject(lift)}"
        elif decision.pays:
            yield f"left {_subject(lift)}: the lift was not proved"
        else:
            yield f"left {_subject(lift)}: lifting is safe, but does not pay"
        yield from _findings(lift, name)
        if not lift.findings:
            yield "  it always takes exactly one arm, so any operator lifts"
    if not decision.chain and not decision.blocked:
        yield "no two arms apply the same operator"
