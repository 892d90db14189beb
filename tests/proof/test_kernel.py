"""Nothing wrong gets past the kernel, and nothing unproven."""

import pytest
from support import assert_same_behaviour, count, function_of, functions_of, random_design

import xopt
from xopt import builder as b
from xopt.analysis import transfer
from xopt.analysis.facts import exactly
from xopt.interp.interpreter import run_batch
from xopt.passes.engine import rule
from xopt.passes.optimizer import Optimizer
from xopt.passes.query import Query
from xopt.passes.rules import RULES
from xopt.proof import answers, solver
from xopt.rewriting.prover import Claim
from xopt.rewriting.step import Step, judge


@rule("add(x, y)")
def careless_add(x, y):
    """Wrong: it forgets the carries."""
    return x | y


def run(rules, design, **options):
    return Optimizer(rules, **options).run(xopt.Package.of(design))


def interned(*bodies, **types):
    """Return an optimizer, and its nodes for the bodies and then for the parameters."""
    optimizer, (bare, *built) = Optimizer([]), functions_of(lambda: b.tuple_(), *bodies, **types)
    return optimizer, optimizer.rewriter.load([*(it.result for it in built), *bare.params])


def test_wrong_rule_is_caught_by_the_prover():
    result = run([careless_add], function_of(lambda x, y: x + y, x=8, y=8))
    assert (result.applied, result.refuted) == (0, 2)  # one candidate for each operand order
    assert count(result.package.function(), "add") == 1
    assert "left out careless_add: false for x = " in str(result.explanations[0])


def test_wrong_rule_without_proofs_is_caught_by_the_simulation():
    design = function_of(lambda x, y: x + y, x=8, y=8)
    result = run([careless_add], design, prove=False)
    assert (result.applied, result.proved) == (1, 0)
    mismatch = xopt.compare(design, result.package.function(), simulator="amaranth").mismatch
    x, y = (value.bits for value in mismatch.inputs)
    assert mismatch.port == "out"
    assert mismatch.values == {
        "before": f"bits[8]:{(x + y) % 256:#x}",
        "after": f"bits[8]:{x | y:#x}",
    }


def test_counterexample_is_real():
    optimizer, (add, x, y) = interned(lambda x, y: x + y, x=8, y=8)
    found = judge(Step("test", add, x | y), optimizer.prover).counterexample
    assert found[x].bits & found[y].bits


def test_false_premise_is_refused():
    optimizer, (add, x, y) = interned(lambda x, y: x + y, x=8, y=8)
    step = Step("test", add, x | y, premises=[b.eq(x & y, 0)])
    assert judge(step, optimizer.prover).status == "refuted"


def test_false_lemma_is_refused():
    optimizer, (add, x, y) = interned(lambda x, y: x + y, x=8, y=8)
    step = Step("test", add, x | y, lemmas=[Claim(x + y, x | y)])
    assert judge(step, optimizer.prover).status == "refuted"


def test_wrong_analysis_is_not_believed(monkeypatch):
    monkeypatch.setitem(transfer.TRANSFERS, "xor", lambda n, *_: exactly(n.width, 0))
    design = function_of(lambda x, y: ~(x ^ y) + x, x=8, y=8)
    result = run(RULES, design)
    assert result.undecided + result.refuted
    assert_same_behaviour(design, result.package.function())


def test_unknown_is_not_proved(monkeypatch):
    monkeypatch.setattr(answers, "solve", lambda *_: solver.UNKNOWN)
    result = run(RULES, function_of(lambda x: ~~x, x=8))
    assert result.applied == 0 < result.undecided
    assert count(result.package.function(), "not") == 2


def test_an_exhausted_budget_is_unknown():
    optimizer, (x, y) = interned(x=32, y=32)
    claim = Claim(b.ule(b.umul(x, y, 64), b.umul(x | y, x | y, 64)), b.literal(1, 1))
    assert optimizer.prover.prove(claim, budget=1000).status == "unknown"


def test_the_cache_tells_aliased_operands_and_literals_apart():
    optimizer, (x, y) = interned(x=8, y=8)
    zero, prove = b.literal(0, 8), optimizer.prover.prove
    assert prove(Claim(x - x, zero))
    assert not prove(Claim(x - y, zero))
    assert prove(Claim(x & 0, zero))
    assert not prove(Claim(x & 1, zero))
    assert not prove(Claim(b.sel(zero, [x], y), x, cut=[zero]))


def test_token_edges_may_go_only_where_implied():
    optimizer, (both, t, u) = interned(
        lambda t, u: b.after_all(t, u, t), t=xopt.TOKEN, u=xopt.TOKEN
    )
    assert judge(Step("test", both, b.after_all(u, t)), optimizer.prover)
    assert not judge(Step("test", both, t), optimizer.prover)


def test_effects_neither_vanish_nor_appear():
    optimizer, (check, t, c) = interned(lambda t, c: b.assert_(t, c, "m"), t=xopt.TOKEN, c=1)
    assert not judge(Step("test", check, t), optimizer.prover)
    smuggled = b.tuple_index(b.tuple_(~c, b.cover(c, "new")), 0)
    assert not judge(Step("test", optimizer.rewriter.load([~c])[0], smuggled), optimizer.prover)


def test_halves_of_a_partial_product_are_not_known():
    optimizer, (x,) = interned(x=8)
    first = b.tuple_index(b.umulp(x, x, 8), 0)
    assert not optimizer.prover.prove(Claim(first, b.literal(0x4F, 8)))


def test_rules_that_undo_each_other_are_named():
    swap = rule("add(x, y)")(lambda x, y: y + x)
    result = run([swap], function_of(lambda x, y: x + y, x=8, y=8))
    assert result.warnings == ("rules undo each other: <lambda>",)


def test_rules_that_never_end_are_stopped():
    grow = rule("add(x, literal(k))")(lambda x, k: x + 1 + b.flat_literal(k - 1, x.type))
    grow_more = rule("not(x)")(lambda x: ~(x + 0))
    result = run(
        [grow, grow_more], function_of(lambda x: ~x, x=32), prove=False, passes=["simplify"]
    )
    assert "rewriting does not end" in result.warnings[-1]


@pytest.mark.parametrize(
    ("selector", "never_zero", "never_multi_hot"),
    [
        (lambda x: x, False, False),
        (lambda x: b.one_hot(x), True, True),
        (lambda x: b.decode(x, 5), False, True),
        (lambda x: x | 1, True, False),
        (lambda x: x & -x, False, True),
        (lambda x: b.concat(b.ult(x, 10), b.eq(x, 12), b.ugt(x, 200)), False, True),
        (lambda x: b.concat(b.ult(x, 13), b.eq(x, 12), b.ugt(x, 12)), True, False),
        (lambda x, y: b.concat(b.ult(x, y), b.eq(x, y), b.ugt(x, y)), True, True),
    ],
)
def test_selector_questions(selector, never_zero, never_multi_hot):
    optimizer, (node, *_) = interned(selector, x=8, y=8)
    known = Query(optimizer.prover)
    assert bool(known.never_zero(node)) == never_zero
    assert bool(known.never_multi_hot(node)) == never_multi_hot


def test_z3_finds_bits_that_analysis_cannot():
    optimizer, (node, *_) = interned(
        lambda x: b.concat(b.ult(x, 3) & b.ugt(x, 9), x[0], x[1] | ~x[1]), x=4
    )
    known = Query(optimizer.prover)
    assert known.bits(node)[1:3] == (0, 0)
    assert known.bits(node, solve=True)[1:3] == (0b100, 0b001)


@pytest.mark.parametrize("seed", range(40))
def test_facts_admit_every_value_seen(seed):
    design, facts = random_design(seed, size=60, widths=(1, 2, 3, 4, 8, 65)), transfer.Analysis()

    def watch(node, values):
        assert all(map(facts(node).admits, values.tolist())), node

    assert run_batch(design, xopt.random_calls(design, 200), watch)
