"""The rewrites of a run in the design's own names, each with the statement that was proved."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from xopt.ir.entities import UNKNOWN
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node
from xopt.ir.storage import READS
from xopt.passes.report import History
from xopt.proof.obligation import TRUE, Obligation, cut
from xopt.report.graph import expression, literal_text, shorten, source_of
from xopt.rewriting.step import Step

MOST_REWRITES = 50_000
_MOST_LINES = 40
_MOST_SCRIPT_CHARACTERS = 2_000_000
_LONGEST_SIDE, _LONGEST_OPERAND = 160, 48
_MOST_OPERANDS = 16

NodeNames = Mapping[Node, str]


def describe(history: History, names: NodeNames, files: Mapping[int, str]) -> dict[str, Any]:
    """Rewrites of one shape share a proof, stated once. Each row has its own names for it."""
    proofs: dict[Obligation, int] = {}
    rows = []
    for step, inference in history.steps[:MOST_REWRITES]:
        proof, variables = None, dict[int, Node]()
        if inference:
            obligation, variables = cut(
                inference.equal, inference.given, inference.is_open, inference.opaque
            )
            proof = proofs.setdefault(obligation, len(proofs))
        origin = history.origins.get(step.old, UNKNOWN)
        rows.append(
            [
                step.rule,
                names.get(step.old, ""),
                source_of(origin, files),
                *_sides(step, names),
                proof,
                _bindings(variables, names),
            ]
        )
    room, stated = _MOST_SCRIPT_CHARACTERS, []
    for obligation in proofs:
        script = f"{obligation.smtlib()}\n(check-sat)" if room > 0 else ""
        stated.append([statement(obligation), script])
        room -= len(script)
    return {"rows": rows, "proofs": stated}


def _formula(node: Node, operands: Sequence[str]) -> str:
    """Like `expression`, with a slice written as in Verilog, and a select's default marked."""
    if node.op == "sel" and node.has_default:
        operands = [*operands[:-1], f"default={operands[-1]}"]
    if node.op != "bit_slice":
        return expression(node, operands)
    low = node.start
    return f"{operands[0]}[{f'{low + node.width - 1}:' * (node.width != 1)}{low}]"


def _spelled(node: Node, names: NodeNames, depth: int, *, typed: bool = False) -> str:
    """Write a node out. Operands go by their names, or else are written out `depth` steps deep."""
    if node.op == "literal":
        return f"{node.type}:" * typed + literal_text(node)
    if node.op in ("param", "input_port", *READS):
        return node.name

    def operand(it: Node) -> str:
        if it in names and it.op != "literal" and names[it] != names.get(node):
            return names[it]
        if depth <= 0 and it.operands:
            return f"{it.op}(…)"
        text = _spelled(it, names, depth - 1, typed=typed)
        return text if len(text) <= _LONGEST_OPERAND * max(depth, 1) else f"{it.op}(…)"

    shown = [operand(it) for it in node.operands[:_MOST_OPERANDS]]
    return _formula(node, shown + ["…"] * (len(node.operands) > _MOST_OPERANDS))


def _is_copy(one: Node, other: Node) -> bool:
    pairs, seen = [(one, other)], set[tuple[Node, Node]]()
    for x, y in pairs:
        if (x.op, x.attrs, x.type, len(x.operands)) != (y.op, y.attrs, y.type, len(y.operands)):
            return False
        fresh = [it for it in zip(x.operands, y.operands, strict=True) if it not in seen]
        pairs += [it for it in fresh if it[0] is not it[1]]
        seen.update(fresh)
    return True


def _sides(step: Step, names: NodeNames) -> tuple[str, str]:
    """Return the two sides, in as much detail as it takes to tell them apart."""
    old, new = step.old, step.new
    if _is_copy(old, new):
        return shorten(_spelled(old, names, 1), _LONGEST_SIDE), "kept, within a larger rewrite"
    # As a last resort, operands are told apart by number.
    operands = enumerate(dict.fromkeys([*old.operands, *new.operands]), 1)
    numbered = {it: f"{names.get(it, it.op)}#{i}" for i, it in operands}
    for known, typed in (names, False), (names, True), (numbered, True):
        before, after = (_spelled(it, known, 2, typed=typed) for it in (old, new))
        if new.op != "literal" and known.get(new, "").rstrip("'") not in ("", known.get(old)):
            after = known[new]
        if before != after:
            break
    else:
        after = f"{new.op} of other operands, past the first {_MOST_OPERANDS}"
    # Of two long texts, keep the part where they begin to differ.
    same = next((i for i, (x, y) in enumerate(zip(before, after, strict=False)) if x != y), None)
    skipped = (min(len(before), len(after)) if same is None else same) - _LONGEST_SIDE // 2
    if skipped > 0:
        before, after = f"…{before[skipped:]}", f"…{after[skipped:]}"
    return shorten(before, _LONGEST_SIDE), shorten(after, _LONGEST_SIDE)


def _bindings(variables: Mapping[int, Node], names: NodeNames) -> dict[int, list[str]]:
    """Name each variable of a proof. One that the input has no name for also gets its formula."""
    unique, bindings = Uniquifier(), {}
    for i, node in variables.items():
        if node in names and node.op != "literal":
            bindings[i] = [unique(names[node])]
        else:
            formula = shorten(_spelled(node, names, 1), _LONGEST_SIDE)
            bindings[i] = [unique(f"v{len(bindings) + 1}"), formula]
    return bindings


def statement(obligation: Obligation) -> str:
    """Write an obligation as a theorem. A term that is shared or long gets a line of its own.

    A variable is written `⟦8⟧`, where the page puts the design's name for it.
    """
    pairs = (*obligation.premises, obligation.goal)
    uses = Counter(
        i for group in (*pairs, *(it.operands for it in obligation.terms)) for i in group
    )
    texts: list[str] = []
    variables, lines = [], list[str]()
    for i, (term, node) in enumerate(zip(obligation.terms, obligation.nodes(), strict=True)):
        text = f"⟦{i}⟧" if node.op == "param" else f"t{len(lines) + 1}"
        if node.op == "param":
            variables.append(f"{text}: {node.type}")
        elif node.op == "literal":
            text = literal_text(node)
        elif len(whole := _formula(node, [texts[it] for it in term.operands])) > 70 or uses[i] > 1:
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
    return "\n".join(re.sub(r"⟦\d*…$", "…", shorten(it, 300)) for it in (*heading, *lines, *ending))
