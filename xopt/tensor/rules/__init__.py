"""The rules on tensor ops, by topic. On one op they are tried in the order of `RULES`."""

from xopt.tensor.rules import dynamic, elementwise, folds, indexing, layout, regions
from xopt.tensor.rules.rule import RULES as _REGISTERED
from xopt.tensor.rules.rule import RuleContext, TensorRule

_ORDER = [it.__name__ for it in (folds, elementwise, layout, indexing, regions, dynamic)]
RULES = sorted(_REGISTERED, key=lambda it: _ORDER.index(it.rewrite.__module__))

__all__ = ["RULES", "RuleContext", "TensorRule"]
