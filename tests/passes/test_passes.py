"""Each costed pass makes its form where that pays, is proved, and stays away where it must.

`cases/PASS.ir` has the designs for a pass. A comment above each says what to expect: which rule
`fires`, and how many of some ops that `leaves`, or else that the design `stays` as it is.
"""

import re
from pathlib import Path
from typing import NamedTuple

import pytest
from support import CORPUS, count, optimized

import xopt
from xopt import builder as b
from xopt.analysis.cost import CostModel
from xopt.analysis.priced import PricedDesign
from xopt.analysis.transfer import Analysis
from xopt.passes.costed.trades import EXPANSIONS, TRADES
from xopt.passes.optimizer import Optimizer
from xopt.passes.query import Query
from xopt.passes.schedule import COSTED

FOLDER = Path(__file__).with_name("cases")
EXPECTATION = re.compile(r"// (?:stays|fires (\w+)(?: for (\w+))?(?:; leaves (.*))?)\nfn (\w+)")
BESIDE = {"trade": ["narrow"]}


class Case(NamedTuple):
    pass_name: str
    name: str
    rule: str
    objective: str
    left: dict[str, int]

    def __str__(self):
        return f"{self.pass_name}-{self.name}"

    def run(self, passes):
        return optimized(
            design_of(self.pass_name, self.name),
            passes=["inline", "fold", "simplify", *passes],
            objective=self.objective,
        )

    def run_its_pass(self):
        followers = (it.name for it in COSTED[self.pass_name].then)
        return self.run([self.pass_name, *followers, *BESIDE.get(self.pass_name, ())])


def design_of(pass_name, name):
    return xopt.load(FOLDER / f"{pass_name}.ir").function(name)


def read_cases():
    for path in sorted(FOLDER.glob("*.ir")):
        found = EXPECTATION.findall(path.read_text())
        assert len(found) == len(re.findall("// (fires|stays)", path.read_text())), path
        for rule, objective, leaves, name in found:
            left = {op: int(number) for number, op in re.findall(r"(\d+) (\w+)", leaves)}
            yield Case(path.stem, name, rule, objective or "balanced", left)


CASES = [*read_cases()]


def estimate(result, target="asic"):
    priced = PricedDesign([result.package.function().result], CostModel(Analysis(), target), "area")
    return priced.area, priced.delay


def test_every_pass_and_trade_has_a_case():
    firing = [it for it in CASES if it.rule]
    assert {it.pass_name for it in firing} | {"late", "restore"} == COSTED.keys()
    assert {it.rule for it in firing} >= {rule.name for rule in TRADES + EXPANSIONS}


@pytest.mark.parametrize("case", [it for it in CASES if it.rule], ids=str)
def test_pass(case):
    result = case.run_its_pass()
    assert case.rule in result.rules
    assert {op: count(result.package.function(), op) for op in case.left} == case.left


@pytest.mark.parametrize("case", [it for it in CASES if not it.rule], ids=str)
def test_a_pass_stays_away(case):
    assert case.run_its_pass().rules == case.run([]).rules


@pytest.mark.parametrize("objective", ["area", "balanced", "delay"])
def test_an_fpga_keeps_its_carry_chains_and_multipliers(objective):
    design = xopt.parse("""package p
    top fn f(x: bits[16], y: bits[16], z: bits[16], w: bits[64]) -> bits[96] {
      product: bits[32] = smul(x, y)
      word: bits[64] = concat(x, y, z, x)
      sum: bits[64] = add(w, word)
      ret both: bits[96] = concat(product, sum)
    }""").function()
    after = optimized(design, target="fpga", objective=objective).package.function()
    assert (count(after, "smul"), count(after, "add")) == (1, 1)


def test_level_0_runs_the_canonical_rules_alone():
    design = design_of("lift", "common_factor")
    left = [count(optimized(design, level=it).package.function(), "umul") for it in range(4)]
    assert left == [2, 1, 1, 1]
    with pytest.raises(xopt.XoptError, match="level"):
        optimized(design, level=4)


def test_a_retired_name_is_accepted(run):
    assert run("opt", "add.ir", "--passes", "balance", "--skip-passes", "differences")[0] == 0
    assert run("opt", "add.ir", "--skip-passes", "balanse")[0] == 2


def test_one_table_serves_two_results():
    design = xopt.load(CORPUS / "designs" / "aes_mix_sbox" / "input.ir")
    result = xopt.optimize(design, prove=False, passes=["inline", "fold", "simplify", "lookup"])
    assert (
        sum(it.op == "literal" and it.width == 2048 for it in result.package.function().nodes) == 1
    )


@pytest.mark.parametrize(("limit", "uses_it"), [(10, True), (16, False)])
def test_values_that_never_occur_are_free(limit, uses_it):
    x = b.param("x", 12)
    digit = b.sel(x < limit, [b.literal(0, 4), x[:4]])
    gray = [it ^ it >> 1 for it in range(10)]
    codes = b.literal([*gray, 6, 15, 1, 9, 2, 5], xopt.array_of(xopt.bits(4), 16))
    design = xopt.Function("f", [x], b.array_index(codes, digit))
    result = optimized(design, passes=["fold", "simplify", "minimize"])
    assert ("minimize" in result.rules) == uses_it


def test_a_skipped_pass_does_not_follow_another():
    design = design_of("carry", "add_with_carry")
    assert "share" not in optimized(design, passes=["simplify", "carry"]).rules


@pytest.mark.parametrize(("name", "share"), [("fir_const", 0.5), ("alpha_blend", 0.6)])
def test_deep_trees_of_adders_are_proved_for_an_fpga(name, share):
    design = xopt.load(CORPUS / "designs" / name / "input.ir").function()
    after, plain = (optimized(design, target="fpga", level=it) for it in (2, 0))
    assert estimate(after, "fpga")[0] < share * estimate(plain, "fpga")[0]


def test_what_is_learned_is_known_to_the_kernel_even_if_it_is_evident():
    x = b.param("x", 12)
    low = b.concat(b.literal(0, 1), x[:3])
    optimizer = Optimizer([], passes=())
    optimizer.run(xopt.Package.of(xopt.Function("f", [x], low)))
    (low,) = optimizer.rewriter.load([low])
    known = Query(optimizer.prover)
    assert known.learns(b.ult(low, 8)) and known.always(b.ne(low * low, 15))
