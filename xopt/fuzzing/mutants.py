"""Damages a rule in small ways, to see whether the kernel stops each mutant that is wrong."""

import ast
import inspect
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise
from typing import Any, Literal

from xopt.equivalence.simulation import SampledValues
from xopt.errors import XoptError
from xopt.generate.mentions import mentions
from xopt.interp.stimulus import Stimulus
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE
from xopt.passes.engine import Rule, RuleSet
from xopt.passes.optimizer import Optimizer
from xopt.passes.query import Query
from xopt.proof.answers import Answers
from xopt.rewriting.step import judge
from xopt.rulekit.instances import Sampler

MutantResult = Literal["stopped", "escaped", "not seen to be wrong"]
_WIDTHS, _SAMPLES, _ROWS = (1, 2, 3, 4, 8), 4, 256


def mutants(rule: Rule) -> Iterator[Rule]:
    """Yield the rule with two operands swapped, a condition dropped, or a constant shifted."""
    (function,) = ast.parse(inspect.getsource(rule.action)).body
    assert isinstance(function, ast.FunctionDef)
    function.decorator_list = []
    loops = (it for it in ast.walk(function) if isinstance(it, ast.While))
    spared = {it for loop in loops for it in ast.walk(loop)}  # a damaged loop may never end
    for position, node in enumerate(ast.walk(function)):
        for fields in () if node in spared else _changes(node):
            copy = deepcopy(function)
            vars(list(ast.walk(copy))[position]).update(fields)
            scope = dict(vars(inspect.getmodule(rule.action)))
            exec(ast.unparse(copy), scope)
            yield replace(rule, action=scope[function.name], reason=ast.unparse(copy))


def _changes(node: ast.AST) -> Iterator[dict[str, Any]]:
    match node:
        case ast.BinOp(left, ast.Sub() | ast.LShift() | ast.RShift(), right):
            yield {"left": right, "right": left}
        case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [right]):
            yield {"left": right, "comparators": [left]}
        case ast.Call(args=items) | ast.List(elts=items):
            for i, j in pairwise(range(len(items))):
                swapped = [*items[:i], items[j], items[i], *items[j + 1 :]]
                yield {"args" if isinstance(node, ast.Call) else "elts": swapped}
        case ast.If() | ast.IfExp():
            yield from ({"test": ast.Constant(it)} for it in (True, False))
        case ast.BoolOp(values=values):
            yield from ({"values": values[:i] + values[i + 1 :]} for i in range(len(values)))
        case ast.Constant(value=int(value)) if not isinstance(value, bool):
            yield from ({"value": value + it} for it in (-1, 1))


def designs(rule: Rule, answers: Answers) -> list[Node]:
    """Return small expressions on which the rule fires."""
    sampler, found = Sampler(rule, mentions(rule.action), answers), list[Node]()
    for width in _WIDTHS:
        with suppress(XoptError):
            found.extend(it.step.old for it in sampler.sample(width, _SAMPLES))
    return found


def fate(mutant: Rule, roots: Sequence[Node], answers: Answers) -> MutantResult:
    """The interpreter says which of a mutant's steps are wrong, and the kernel judges those."""
    result: MutantResult = "not seen to be wrong"
    for root in roots:
        optimizer = Optimizer([], passes=(), answers=answers)
        (node,) = optimizer.rewriter.load([root])
        with suppress(XoptError):
            for step in RuleSet([mutant], Query(optimizer.prover))(node):
                if step.new.type is node.type and _differ(node, step.new):
                    if judge(step, optimizer.prover):
                        return "escaped"
                    result = "stopped"
    return result


def _differ(left: Node, right: Node) -> bool:
    nodes = postorder([left, right])
    inputs = [node for node in nodes if node.op not in PURE]
    rows = Stimulus(nodes, seed=0).rows([node.type for node in inputs], _ROWS)
    return SampledValues(inputs, rows).first_difference(left, right) is not None
