"""What a tensor rule is, and what it may ask."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from xopt.tensor.effects import has_effect
from xopt.tensor.graph import Op, Region, Value

FOLD_ELEMENT_LIMIT = 65536

Replacement = Value | Sequence[Value | None] | None
"""A value for each result of an op, or None for one that is unused. None alone: no rewrite."""


@dataclass
class RuleContext:
    functions: Mapping[str, Region] = field(default_factory=dict)
    fold_element_limit: int = FOLD_ELEMENT_LIMIT
    fold_floats: bool = True
    uses: Counter[Value] = field(default_factory=Counter)
    """How often each value is used. It only says what pays, and may be out of date."""
    unused: set[Value] = field(default_factory=set)
    """Results that are sure to have no use."""
    _pure: set[str] = field(default_factory=set)

    def has_effect(self, op: Op) -> bool:
        return has_effect(op, self.functions, self._pure)


Rewrite = Callable[[RuleContext, Op], Replacement]


@dataclass(frozen=True)
class TensorRule:
    name: str
    ops: tuple[str, ...]
    """The ops that it is tried on; none stands for all."""
    reason: str
    rewrite: Rewrite

    @property
    def topic(self) -> str:
        return self.rewrite.__module__.rpartition(".")[2]


RULES: list[TensorRule] = []


def rule(
    *ops: str, name: str | None = None, reason: str | None = None
) -> Callable[[Rewrite], Rewrite]:
    """Register a rule, by default under its function's name and with its docstring as reason."""

    def register(rewrite: Rewrite) -> Rewrite:
        names = tuple(it if "." in it else f"stablehlo.{it}" for it in ops)
        label = name or rewrite.__name__.replace("_", "-")
        RULES.append(TensorRule(label, names, reason or rewrite.__doc__ or "", rewrite))
        return rewrite

    return register
