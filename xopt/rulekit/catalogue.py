"""The built-in rules and passes, as text for people."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from xopt.passes.costed.trades import EXPANSIONS, TRADES
from xopt.passes.custom import Custom
from xopt.passes.engine import Rule
from xopt.passes.rules import RULES
from xopt.passes.schedule import COSTED

_PREFACE = """\
# The built-in rules

`xopt rules list --markdown -o docs/rules.md` writes this page.

Each rule is proven on every use, and `xopt rules verify` proves them all over a sweep of widths.
The patterns read as [Writing rules](writing-rules.md) describes. Costed passes build candidates,
and prove and take the cheapest; `--passes` picks among them. The tensor rules apply to StableHLO
and TOSA, and are proven on small shapes.
"""


class Entry(NamedTuple):
    topic: str
    name: str
    patterns: tuple[str, ...]
    reason: str


def built_in() -> list[Rule]:
    """Return xopt's own rules for XLS IR: the canonical ones, then the costed."""
    return [*RULES, *TRADES, *EXPANSIONS]


def entries(customs: Iterable[Custom], topic: str | None = None) -> Iterator[Entry]:
    for each in customs:
        patterns = each.texts if isinstance(each, Rule) else ()
        home = each.action.__module__.rpartition(".")[2].replace("_", " ")
        yield Entry(topic or home, each.name, patterns, _summary(each.reason))


def built_in_entries() -> Iterator[Entry]:
    from xopt.tensor.rules import RULES as TENSOR_RULES

    yield from entries(RULES)
    yield from entries([*TRADES, *EXPANSIONS], "rules that apply where they pay")
    for name, run, *_ in COSTED.values():
        shares_module = [it.run.__module__ for it in COSTED.values()].count(run.__module__) > 1
        reason = (shares_module and run.__doc__) or sys.modules[run.__module__].__doc__ or ""
        yield Entry("costed passes", name, (), _summary(reason))
    for rule in TENSOR_RULES:
        yield Entry(
            f"tensors: {rule.topic}", rule.name, tuple(sorted(rule.ops)), _summary(rule.reason)
        )


def as_text(listed: Sequence[Entry]) -> str:
    sections = []
    for topic, group in groupby(listed, lambda it: it.topic):
        lines = [
            f"  {it.name}  {'; '.join(it.patterns)}".rstrip() + f"\n      {it.reason}".rstrip()
            for it in group
        ]
        sections.append("\n".join([topic, *lines]))
    return "\n\n".join(sections) + "\n"


def as_markdown(listed: Sequence[Entry], *, is_built_in: bool) -> str:
    sections = [_PREFACE] * is_built_in
    for topic, group in groupby(listed, lambda it: it.topic):
        rows: list[tuple[str, ...]] = [("Name", "Matches", "Reason"), ("---",) * 3]
        rows += [
            (f"`{it.name}`", ", ".join(f"`{p}`" for p in it.patterns), it.reason) for it in group
        ]
        rows = rows if any(row[1] for row in rows[2:]) else [row[::2] for row in rows]
        table = "".join(
            "| " + " | ".join(it.replace("|", "\\|") for it in row) + " |\n" for row in rows
        )
        sections.append(f"## {topic[0].upper()}{topic[1:]}\n\n{table}")
    return "\n".join(sections)


def _summary(docstring: str) -> str:
    return " ".join(docstring.split("\n\n")[0].split())
