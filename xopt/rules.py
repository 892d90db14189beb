"""Write your own rules and passes, and prove them. docs/writing-rules.md is the guide."""

from xopt.arguments import checked
from xopt.ir import builder as ops
from xopt.passes.custom import Graph, GraphPass, graph_pass
from xopt.passes.engine import Rule, rule
from xopt.passes.query import Query as Known
from xopt.rulekit.catalogue import built_in
from xopt.rulekit.conditions import Condition
from xopt.rulekit.loading import load
from xopt.rulekit.verdicts import Case, Verification
from xopt.rulekit.verify import verify

graph_pass, load, verify = checked(graph_pass), checked(load), checked(verify)

__all__ = [
    "Case",
    "Condition",
    "Graph",
    "GraphPass",
    "Known",
    "Rule",
    "Verification",
    "built_in",
    "graph_pass",
    "load",
    "ops",
    "rule",
    "verify",
]
