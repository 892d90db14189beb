"""Decisions about lifts, in words."""

from collections.abc import Callable, Iterator

from xopt.ir.node import Node
from xopt.passes.costed.lift.search import Decision
from xopt.passes.costed.lift.steps import Lift
from xopt.proof.verdict import Verdict

Namer = Callable[[Node], str]


def describe_verdict(verdict: Verdict, name: Namer) -> str:
    if verdict.status != "refuted":
        return "proved" if verdict else "undecided"
    values = ", ".join(f"{name(node)} = {value}" for node, value in verdict.counterexample.items())
    return ": ".join(filter(None, [verdict.reason, values and f"false for {values}"])) or "false"


def _subject(lift: Lift) -> str:
    positions = ", ".join(str(arm.position) for arm in lift.group)
    return f"{lift.group[0].view.op} of arms {positions}"


def _findings(lift: Lift, name: Namer) -> Iterator[str]:
    for condition, verdict in lift.findings:
        yield f"  {condition}: {describe_verdict(verdict, name)}"
    if lift.repair:
        yield f"  repair: {lift.repair}"


def _remedy(selector: Node, name: Namer) -> str:
    """Only a selector that may be multi-hot blocks a lift, so name the assumption against that."""
    if text := _as_input(selector):
        return f"--assume 'one_hot({text})' would unblock it, as would 'at_most_one_hot({text})'"
    return f"an assert that {name(selector)} is one-hot, with --assume-asserts, would unblock it"


def _as_input(node: Node) -> str | None:
    """Return what `--assume` calls this value, if it is an input."""
    if node.op in ("param", "input_port"):
        return node.name
    is_received = node.op == "tuple_index" and node.operands[0].op == "receive"
    return node.operands[0].channel if is_received and node.index == 1 else None


def describe(decision: Decision, name: Namer) -> Iterator[str]:
    for lift in decision.blocked:
        yield f"cannot lift {_subject(lift)}"
        yield from _findings(lift, name)
        yield f"  {_remedy(decision.select.operands[0], name)}"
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
