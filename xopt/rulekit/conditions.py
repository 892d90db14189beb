"""The conditions that a wrong rule may lack, and a rule with some of them added."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import Any, NamedTuple

from xopt.ir import builder
from xopt.ir.node import Node
from xopt.passes.engine import Rule
from xopt.passes.pattern import Pattern


class Condition(NamedTuple):
    words: str
    code: str
    """An expression for the rule's body, in which `ops` is `xopt.rules.ops`."""

    def __str__(self) -> str:
        return f"{self.words}: {self.code}"


_OF_ONE = {
    "{0} is nonzero": "known.never_zero({0})",
    "{0} is at most one hot": "known.never_multi_hot({0})",
    "{0} is exactly one hot (a power of two)": (
        "known.never_zero({0}) and known.never_multi_hot({0})"
    ),
    "{0} is not negative": "known.always(ops.sge({0}, 0))",
    "{0} is not the most negative value": "known.always(ops.ne({0}, 1 << {0}.width >> 1))",
    "{0} is not all ones": "known.always(ops.ne({0}, -1))",
    "{0} is even": "known.always(~ops.or_reduce({0}[:1]))",
    "{0} is odd": "known.always(ops.or_reduce({0}[:1]))",
}
_OF_AN_UNORDERED_PAIR = {
    "{0} and {1} have no set bit in common": "known.always(ops.eq({0} & {1}, 0))",
    "{0} + {1} does not overflow": "known.always(ops.uge({0} + {1}, {0}))",
    "{0} + {1} does not overflow, signed": (
        "known.always(ops.eq(ops.slt({0} + {1}, {0}), ops.slt({1}, 0)))"
    ),
    "{0} * {1} does not overflow": (
        "known.always(ops.eq(ops.umul({0}, {1}, 2 * {0}.width)[{0}.width :], 0))"
    ),
    "{0} differs from {1}": "known.always(ops.ne({0}, {1}))",
}
_OF_A_PAIR = {
    "{0} - {1} does not borrow": "known.always(ops.uge({0}, {1}))",
    "{0} - {1} does not overflow, signed": (
        "known.always(ops.eq(ops.sgt({0} - {1}, {0}), ops.slt({1}, 0)))"
    ),
    "{0} is below the width of {1}": "known.below({0}, {1}.width)",
    "{0} << {1} loses no bit": "known.always(ops.eq(ops.shrl(ops.shll({0}, {1}), {1}), {0}))",
}
_OF_A_NUMBER = {
    "{0} is nonzero": "{0} != 0",
    "{0} is a power of two": "{0}.bit_count() == 1",
    "{0} is one less than a power of two": "{0} & ({0} + 1) == 0",
    "{0} is even": "{0} % 2 == 0",
    "{0} is odd": "{0} % 2 == 1",
    "{0} is below the width": "{0} < node.width",
}


def vocabulary(rule: Rule) -> Iterator[Condition]:
    """Yield each condition on the names that all of the rule's patterns bind."""
    kinds = [dict(_kinds(pattern)) for pattern in rule.patterns]
    shared = {name: kind for name, kind in kinds[0].items() if all(name in it for it in kinds)}
    nodes = [name for name, kind in shared.items() if kind is Node]
    numbers = [name for name, kind in shared.items() if kind is int]
    for templates, groups in (
        (_OF_ONE, combinations(nodes, 1)),
        (_OF_A_NUMBER, combinations(numbers, 1)),
        (_OF_AN_UNORDERED_PAIR, combinations(nodes, 2)),
        (_OF_A_PAIR, permutations(nodes, 2)),
    ):
        for names in groups:
            for words, code in templates.items():
                yield Condition(words.format(*names), code.format(*names))


def both(first: Condition, second: Condition) -> Condition:
    return Condition(f"{first.words}, and {second.words}", f"{first.code} and {second.code}")


def restricted(rule: Rule, condition: Condition) -> Rule:
    """Return the rule as it would be with the condition written into it."""
    code = compile(condition.code, "<condition>", "eval")
    bound = set.intersection(*(it.names() for it in rule.patterns))
    names: Sequence[str] = sorted(bound | {"node", "known"})

    def action(*values: Any) -> Node | None:
        scope = dict(zip(names, values, strict=True))
        new = rule.action(*[scope[name] for name in rule.parameters])
        return new if new and eval(code, {"ops": builder}, scope) else None

    return replace(rule, action=action, parameters=tuple(names))


def _kinds(pattern: Pattern) -> Iterator[tuple[str, type]]:
    if pattern.name and not pattern.operands:
        yield pattern.name, int if "literal" in (pattern.ops or ()) else Node
    for operand in pattern.operands:
        yield from _kinds(operand)
