"""Rules that pay only sometimes: the cost model decides.

before:  y = x / 10
after:   y = x * 52429 >> 19
"""

from collections.abc import Sequence

from xopt.passes.costed.trades import division, expansions, logic, shifts
from xopt.passes.engine import Rule, RuleSet, rules_in
from xopt.passes.search import Search

TRADES = rules_in(division, shifts, logic)
EXPANSIONS = rules_in(expansions)


def trade(search: Search, rules: Sequence[Rule] = TRADES) -> None:
    """Applies the rules that pay only sometimes, where they do."""
    propose = RuleSet(rules, search.known)
    for node in search.priced.walk():
        search.take_best([step] for step in propose(node))


def expand(search: Search) -> None:
    """Applies the rules that take ops apart, where that pays."""
    trade(search, EXPANSIONS)
