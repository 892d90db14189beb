"""The rewrites of a run, each with the statement that was proved of it."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from xopt.ir.node import Node
from xopt.ir.package import UNKNOWN
from xopt.passes.report import History
from xopt.passes.rules import RULES
from xopt.proof.obligation import TRUE, Obligation, cut
from xopt.report.graph import expression, literal_text, shorten, source_of

MOST_REWRITES = 50_000
_MOST_LINES = 40
_MOST_SCRIPT_CHARACTERS = 2_000_000


def describe(history: History, files: Mapping[int, str]) -> dict[str, Any]:
    """Rewrites of one shape share a proof, which is stated once, over variables."""
    proofs: dict[Obligation, int] = {}
    rows = []

    def name(node: Node) -> str:
        given, number = history.origins.get(node, UNKNOWN)[:2]
        return (
            node.attrs[0]
            if node.op == "param"
            else given or f"{node.op}{f'.{number}' * bool(number)}"
        )

    for step, inference in history.steps[:MOST_REWRITES]:
        proof, bindings = None, []
        if inference:
            obligation, variables = cut(
                inference.equal, inference.given, inference.is_open, inference.opaque
            )
            proof = proofs.setdefault(obligation, len(proofs))
            bindings = [f"n{i} is {name(node)}" for i, node in variables.items()]
        where = source_of(history.origins.get(step.old, UNKNOWN), files)
        rows.append(
            [
                step.rule,
                name(step.old),
                where,
                f"{step.old.op} → {step.new.op}",
                proof,
                shorten(", ".join(bindings), 300),
            ]
        )
    room, stated = _MOST_SCRIPT_CHARACTERS, []
    for obligation in proofs:
        script = f"{obligation.smtlib()}\n(check-sat)" if room > 0 else ""
        stated.append([statement(obligation), script])
        room -= len(script)
    used = {row[0] for row in rows}
    reasons = {rule.name: " ".join(rule.reason.split()) for rule in RULES if rule.name in used}
    return {"rows": rows, "proofs": stated, "reasons": reasons}


def statement(obligation: Obligation) -> str:
    """Write an obligation as a theorem. A term that is shared or long gets a line of its own."""
    pairs = (*obligation.premises, obligation.goal)
    uses = Counter(
        i for group in (*pairs, *(it.operands for it in obligation.terms)) for i in group
    )
    texts: list[str] = []
    variables, lines = [], []
    for i, (term, node) in enumerate(zip(obligation.terms, obligation.nodes(), strict=True)):
        text = f"n{i}"
        if node.op == "param":
            variables.append(f"{text}: {node.type}")
        elif node.op == "literal":
            text = literal_text(node)
        elif (
            len(whole := expression(node, [texts[it] for it in term.operands])) > 70 or uses[i] > 1
        ):
            lines.append(f"let     {text}: {node.type} = {whole}")
        else:
            text = whole
        texts.append(text)
    for x, y in obligation.premises:
        is_true = obligation.terms[y][:4] == (TRUE.op, (), TRUE.attrs, TRUE.type)
        lines.append(f"given   {texts[x]}" + f" = {texts[y]}" * (not is_true))
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"        … and {len(lines) - _MOST_LINES} more lines"]
    heading = [f"for all {', '.join(variables)}"] * bool(variables)
    ending = [f"before  {texts[obligation.goal[0]]}", f"equals  {texts[obligation.goal[1]]}"]
    return "\n".join(shorten(it, 300) for it in (*heading, *lines, *ending))
