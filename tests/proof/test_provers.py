"""Each way to prove an obligation, held to a trial of every input."""

from itertools import product
from random import Random

import pytest
from support import functions_of

from xopt import builder as b
from xopt.equivalence.exhaustion import exhaust
from xopt.generate.designs import random_function
from xopt.ir import scalar
from xopt.ir.node import postorder
from xopt.ir.types import BitsType
from xopt.proof import queries, solver
from xopt.proof.algebra import is_identity
from xopt.proof.cases import split, split_shift
from xopt.proof.integers import is_encodable, to_integers
from xopt.proof.obligation import cut

ARITHMETIC = "add sub neg umul smul sign_ext zero_ext concat bit_slice not and xor sel one_hot_sel priority_sel udiv sdiv smod ult".split()  # noqa: SIM905
METHODS = ("lazy", "eager")
SESSION = queries.Session(solver.QUICK, None)


def by_algebra(obligation):
    return is_identity(obligation, 100_000)


def by_integers(obligation):
    return is_encodable(obligation) and SESSION.holds(to_integers(obligation))


def by_cases(obligation):
    cases = split(obligation, lambda it: SESSION.check(it.smtlib(), "lazy"))
    return cases is not None and all(
        solver.solve(it, solver.QUICK) == solver.PROVED for it in cases
    )


def by_amounts(obligation):
    cases = split_shift(obligation)
    return cases is not None and all(
        solver.blast(it, solver.QUICK) == solver.PROVED for it in cases
    )


def in_a_shared_context(obligation):
    answers = {queries.holds_in_shared_context(obligation.smtlib(), it, 50_000) for it in METHODS}
    return any(answers)


def by_exhaustion(obligation):
    nodes = obligation.nodes()
    opened = {it for it in nodes if it.op != "param"}
    return bool(exhaust(*(nodes[i] for i in obligation.goal), opened, 1 << 30))


def table(node, params):
    nodes, column = postorder([node], params), []
    for row in product(*(range(1 << it.width) for it in params)):
        values = dict(zip(params, row, strict=True))
        for each in nodes:
            values[each] = scalar.evaluate(each, [values[it] for it in each.operands])
        column.append(values[node])
    return column


def near_pairs(seed):
    """Yield a node and a copy with one node below it replaced, and whether they are equal."""
    random, design = Random(seed), random_function(seed, 8, [2, 3, 4], ARITHMETIC)
    for node in [it for it in design.nodes if isinstance(it.type, BitsType) and it.width][-4:]:
        cone = postorder([node])
        params = [it for it in cone if it.op == "param"]
        old = random.choice(cone)
        copies = {old: random.choice([it for it in cone if it.type is old.type])}
        for each in cone:
            copies.setdefault(
                each,
                each.copy(tuple(copies[it] for it in each.operands)) if each.operands else each,
            )
        if sum(it.width for it in params) <= 8:
            yield node, copies[node], table(node, params) == table(copies[node], params)


@pytest.mark.parametrize(
    "prove", [by_algebra, by_integers, by_cases, by_exhaustion, in_a_shared_context]
)
def test_only_what_is_true_is_proved(prove):
    seen = {
        (equal, prove(cut((left, right), [], bool)[0]))
        for seed in range(120)
        for left, right, equal in near_pairs(seed)
    }
    assert (False, True) not in seen
    assert seen >= {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("prove", "left", "right", "wrong"),
    [
        (by_algebra, lambda x, y: (x + y) * (x - y), lambda x, y: x * x - y * y, lambda x, y: x * x + y * y),
        (by_algebra, lambda x, y: b.smul(x[:8], y[:8], 24), lambda x, y: b.sign_ext(b.smul(x[:8], y[:8], 16), 24), lambda x, y: b.sign_ext(b.smul(x[:8], y[:8], 15), 24)),
        (by_integers, lambda x: b.udiv(x, 10), lambda x: b.zero_ext(b.umul(x, b.literal(0xCCCCCD, 24), 48)[27:], 24), lambda x: b.zero_ext(b.umul(x, b.literal(0xCCCCCC, 24), 48)[27:], 24)),
        (by_integers, lambda x: b.smod(x, 7), lambda x: x - b.sdiv(x, 7) * 7, lambda x: x - b.udiv(x, 7) * 7),
        (by_amounts, lambda x, y: -b.shll(x, y), lambda x, y: b.shll(-x, y), lambda x, y: b.sel(b.ult(y, 24), [x, b.shll(-x, y)])),
        (by_amounts, lambda x, y: -b.shll(x, y[:2]), lambda x, y: b.shll(-x, y[:2]), lambda x, y: b.sel(b.eq(y[:2], 3), [b.shll(-x, y[:2]), x])),
        (by_cases, lambda x, y, s: b.sel(s, [x * y, x * x]), lambda x, y, s: x * b.sel(s, [y, x]), lambda x, y, s: x * b.sel(s, [x, y])),
    ],
)  # fmt: skip
def test_what_bit_blasting_cannot_finish(prove, left, right, wrong):
    nodes = [it.result for it in functions_of(left, right, wrong, x=24, y=24, s=1)]
    assert [prove(cut((nodes[0], it), [], bool)[0]) for it in nodes[1:]] == [True, False]


def test_a_query_that_is_cut_short_leaves_nothing_in_the_shared_context(monkeypatch):
    x, y = b.param("x", 8), b.param("y", 8)
    true, false = (cut((x, it), [], bool)[0] for it in (x, y))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("z3.Z3_solver_check", lambda *_: 1 // 0)
        in_a_shared_context(true)
    assert [in_a_shared_context(it) for it in (false, true, false)] == [False, True, False]


def test_a_table_is_tried_on_every_value():
    x = b.param("x", 8)
    far = x
    for i in range(256):
        far = b.sel(b.eq(x, i), [far, b.literal(i ^ (i == 201), 8)])
    obligation, variables = cut((x, far), [], bool)
    assert solver.solve(obligation, 1) == ("refuted", dict.fromkeys(variables, 201))
    obligation, _ = cut((x, far), [(x[7], b.literal(0, 1))], bool)
    assert solver.solve(obligation, 1) == solver.PROVED


def test_a_plan_can_be_chosen_apart_from_the_budget():
    sides = functions_of(
        lambda x, y: b.smul(x, y, 24), lambda x, y: b.sign_ext(b.smul(x, y, 16), 24), x=8, y=8
    )
    obligation = cut((sides[0].result, sides[1].result), [], bool)[0]
    assert solver.solve(obligation, 1, plan=solver.FOR_A_GUESS).status == "unknown"
    assert solver.solve(obligation, 1, plan=solver.FOR_ANYTHING).status == "proved"
