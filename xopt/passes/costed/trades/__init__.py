"""Rules that pay only sometimes: the cost model decides."""

from collections.abc import Sequence

from xopt.passes.costed.trades import division, expansions, logic, shifts
from xopt.passes.engine import Rule, RuleSet, rules_in
from xopt.passes.search import Search

TRADES = rules_in(division, shifts, logic)
EXPANSIONS = rules_in(expansions)


def trade(search: Search, rules: Sequence[Rule] = TRADES) -> None:
    propose = RuleSet(rules, search.known)
    for node in search.ledger.walk():
        search.take_best([step] for step in propose(node))


def expand(search: Search) -> None:
    trade(search, EXPANSIONS)
