"""Decisions about lifts, in words."""

from collections.abc import Iterator

from xopt.ir.node import Node
from xopt.passes.account.names import Names
from xopt.passes.costed.lift.search import Decision
from xopt.passes.costed.lift.steps import Lift
from xopt.proof.verdict import Verdict


def describe_verdict(verdict: Verdict, names: Names) -> str:
    if verdict.status != "refuted":
        return "proved" if verdict else "undecided"
    values = ", ".join(f"{names(node)} = {value}" for node, value in verdict.counterexample.items())
    return ": ".join(filter(None, [verdict.reason, values and f"false for {values}"])) or "false"


def lifted_op(lift: Lift) -> str:
    return lift.group[0].view.op


def describe(decision: Decision, written: Node, names: Names) -> Iterator[str]:
    """`written` is the mux as the input has it. Other rewrites may have changed it since."""
    select = decision.select

    def subject(lift: Lift) -> str:
        op = f"`{lifted_op(lift)}`"
        if arms := names.listed(arm.node for arm in lift.group):
            return f"{op} of {arms}"
        ops = [[it.op for it in mux.operands] for mux in (select, written)]
        if ops[0][1:] == ops[1][1:] and all(arm.node in select.operands for arm in lift.group):
            return f"{op} of arms {', '.join(str(it.position) for it in lift.group)}"
        return f"{op} of {len(lift.group)} arms"

    def findings(lift: Lift) -> Iterator[str]:
        mux = lift.step.old if lift.step else select
        selector = names.listed(mux.operands[:1]) or "selector"
        selector += ", on these arms," * (len(lift.group) < len(mux.operands) - 1)
        for condition, verdict in lift.findings:
            yield f"  {condition.replace('selector', selector)}: {describe_verdict(verdict, names)}"
        if lift.repair:
            yield f"  repair: {lift.repair}"
        if not lift.findings:
            yield "  the mux always takes exactly one arm, so any operator lifts"

    for lift in decision.blocked:
        yield f"cannot lift {subject(lift)}"
        yield from findings(lift)
        yield f"  {_remedy(select.operands[0], names)}"
    for lift in decision.chain:
        if decision.applied:
            yield f"lifted {subject(lift)}"
        elif decision.pays:
            yield f"left {subject(lift)}: the lift was not proved"
        else:
            yield f"left {subject(lift)}: lifting is safe, but does not pay"
        yield from findings(lift)


def _remedy(selector: Node, names: Names) -> str:
    """Only a selector that may be multi-hot blocks a lift, so name the assumption against that."""
    if text := _as_input(selector):
        return f"--assume 'one_hot({text})' would unblock it, as would 'at_most_one_hot({text})'"
    name = names.listed([selector]) or "the selector"
    return f"an assert that {name} is one-hot, with --assume-asserts, would unblock it"


def _as_input(node: Node) -> str | None:
    """Return what `--assume` calls this value, if it is an input."""
    if node.op in ("param", "input_port"):
        return node.name
    is_received = node.op == "tuple_index" and node.operands[0].op == "receive"
    return str(node.operands[0].channel) if is_received and node.index == 1 else None
