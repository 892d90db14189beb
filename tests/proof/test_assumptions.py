"""Assumptions: how they are written, and what each command does with them."""

import json
from functools import partial
from itertools import product
from pathlib import Path

import pytest
from procs import network
from support import CORPUS, ROOT, count, function_of, functions_of

import xopt
from xopt import Package, XoptError
from xopt import builder as b
from xopt.ir.assumptions import Assumptions

FAULTS = CORPUS / "faults" / "proofs"


def assuming(package, *conditions):
    """Add the conditions, and read the result back as text."""
    return xopt.parse(str(Assumptions(conditions).added_to(package)))


def holds(design, condition, calls):
    added = assuming(Package.of(design), condition).function()
    return [not outcome.events for outcome in xopt.evaluate(added, calls)]


def s(value, width):
    return value - (value >> width - 1 << width)


@pytest.mark.parametrize(
    ("condition", "meaning"),
    [
        ("x < 10", lambda x, y: x < 10),
        ("x < 1000 && y", lambda x, y: y != 0),
        ("x != 0 && x[2:1] <= 1 || !y", lambda x, y: (x != 0 and x >> 1 & 3 <= 1) or y == 0),
        ("!x[0] & x[1]", lambda x, y: x & 3 == 2),
        ("not (x > 3 and y >= 0b10)", lambda x, y: not (x > 3 and y >= 2)),
        ("2 <= x < 0xc", lambda x, y: 2 <= x < 12),
        ("x + y < 16", lambda x, y: x + y < 16),
        ("y - x > -3", lambda x, y: y - x > -3),
        ("x * y > 60", lambda x, y: x * y > 60),
        ("signed(x) * y <= -20", lambda x, y: s(x, 4) * y <= -20),
        ("signed(x) * signed(y) == 32", lambda x, y: s(x, 4) * s(y, 3) == 32),
        ("-4 <= signed(x) < y", lambda x, y: -4 <= s(x, 4) < y),
        ("signed(x) >> 1 == -y", lambda x, y: s(x, 4) >> 1 == -y),
        ("x % 3 == y / 2", lambda x, y: x % 3 == y // 2),
        ("x & ~3 == y << 2", lambda x, y: x & ~3 == y << 2),
        ("~x ^ y == x >> y | 8", lambda x, y: (15 - x) ^ y == x >> y | 8),
        ("x in (1, 5, y)", lambda x, y: x in (1, 5, y)),
        ("one_hot(x)", lambda x, y: x.bit_count() == 1),
        ("at_most_one_hot(y) && one_hot(x[0])", lambda x, y: y.bit_count() <= 1 and x & 1 == 1),
    ],
)
def test_a_condition_means_what_it_says(condition, meaning):
    calls = list(product(range(16), range(8)))
    design = function_of(lambda x: x, x=4, y=3)
    assert holds(design, condition, calls) == [meaning(*it) for it in calls]


def test_elements_and_names_that_python_reserves():
    design = xopt.parse(
        "package p\nfn f(from: (bits[4], bits[2][2]), from.1: bits[2][2]) -> () {\n ret r: () = tuple()\n}"
    ).function()
    calls = [((3, [0, 2]), [1, 1]), ((3, [2, 0]), [1, 1]), ((3, [0, 2]), [1, 3])]
    condition = "from.0 == 3 && from[1][1] == 2 && all(e < 3 for e in from.1)"
    assert holds(design, condition, calls) == [True, False, False]


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("z < 3", "there is no input `z`; the inputs are: x, t"),
        ("x <", "a condition is made of"),
        ("", "a condition is made of"),
        ("x < 3 # || x > 9", "a condition is made of"),
        ("x is 3", "a condition is made of"),
        ("print(x)", "a condition is made of"),
        ("1 < 2", "names no input"),
        ("x > -3", r"use signed\(x\)"),
        ("x[0:4] == 1", r"write \[high:low\]"),
        ("x[8]", "has no bit 8"),
        ("t.2", "has no element 2"),
        ("t < 3", "is not a number"),
        ("t[x]", "must be a plain number"),
        ("x << 99999999999", "a type is limited"),
        ("x" + " + x" * 5000, "nests too deeply"),
    ],
    ids=lambda it: it[:20],
)
def test_a_bad_condition_is_explained(condition, cause):
    with pytest.raises(XoptError, match=f"cannot assume `.*{cause}"):
        assuming(
            Package.of(function_of(lambda x: x, x=8, t=xopt.tuple_of(xopt.bits(1), xopt.bits(2)))),
            condition,
        )


def test_premises_are_the_added_asserts_or_all_of_them():
    given = xopt.load(FAULTS / "lowin.ir")
    some, every = Assumptions(("x  > 3",)), Assumptions(("x > 3",), asserts=True)
    added = some.added_to(given)
    assert [some.covers(it) for it in added.function().effects] == [False, True]
    assert [every.covers(it) for it in added.function().effects] == [True, True]
    assert some.names(added) == ["x > 3"]
    assert every.names(added) == every.names(given) == ["x > 3", 'assert "x<100"']
    assert not Assumptions()


def test_an_earlier_assert_is_replaced_and_never_believed():
    once = assuming(Package.of(function_of(lambda x: x, x=8)), "x < 100")
    assert len(assuming(once, "x < 100").function().nodes) == len(once.function().nodes)
    edited = xopt.parse(str(once).replace("value=100", "value=5"))
    assert holds(edited.function(), "x < 100", [[50], [100]]) == [True, False]
    x = xopt.builder.param("x", 8)
    caller = xopt.Function("g", [x], xopt.builder.invoke(once.function(), x + 50))
    with pytest.raises(XoptError, match="made for another top"):
        assuming(Package.of(caller), "x < 100")


POLLER = """
proc m() {
  a = receive(t, channel=i, blocking=false)
  c = receive(t, channel=j)
  s = send(t, a_d, channel=o)
}"""


def test_a_condition_on_a_channel_is_about_the_values_that_arrive():
    package = assuming(network("i in; j in; o out", POLLER), "i != 0")
    run = xopt.evaluate_procs(package, {"i": [4, 0], "j": [1, 1, 1, 1]})
    assert [(it.time, it.event.text) for it in run.events] == [(1, "assumed: i != 0")]
    with pytest.raises(XoptError, match="name one at a time"):
        assuming(package, "i < j")


def test_a_condition_on_a_port_holds_in_each_cycle():
    package = assuming(xopt.load(ROOT / "tests" / "clocked.ir").with_top("flop"), "rst || d < 9")
    run = xopt.evaluate_block(package, {"rst": [1, 0, 0], "d": [20, 8, 9]})
    assert [it.time for it in run.events] == [2]


SQUARES = lambda x: x * x, lambda x: b.zero_ext(b.umul(x[:7], x[:7], 14), 16)


def test_equiv_compares_only_allowed_inputs_and_says_so(run):
    for name, design in zip("ab", functions_of(*SQUARES, x=16), strict=True):
        Path(f"{name}.ir").write_text(str(Package.of(design)))
    assert run("equiv", "a.ir", "b.ir")[0] == 1
    words = "equiv", "a.ir", "b.ir", "--json", "r.json", "--assume"
    assert run(*words, "x < 100") == (0, "", "proved equivalent, assuming x < 100\n")
    assert json.loads(Path("r.json").read_text())["assumptions"] == ["x < 100"]
    assert run(*words, "x <= 128")[:2] == (1, "bits[16]:0x80\n")
    code, _, message = run(*words, "x < 100", "--assume", "x > 200")
    assert (code, "no input meets the assumptions" in message) == (2, True)


def test_a_counterexample_meets_the_assumptions():
    first, second = functions_of(
        lambda x: x, lambda x, y: b.sel(b.eq(y * 77771, 12345), [x, ~x]), x=32, y=32
    )
    x, _ = xopt.check_equivalence(first, second, assume=["x * x == 1522756"]).counterexample
    assert x.bits == 1234


def test_equiv_assumes_the_asserts_of_the_first_design_alone():
    plain, strict = functions_of(
        lambda t, x: b.tuple_(t, x),
        lambda t, x: b.tuple_(b.assert_(t, b.ult(x, 16), "small"), x & 15),
        t=xopt.TOKEN,
        x=8,
    )
    proof = xopt.check_equivalence(strict, plain, assume_asserts=True)
    assert (proof.status, proof.assumptions) == ("proved", ('assert "small"',))
    assert xopt.check_equivalence(plain, strict, assume_asserts=True).status == "refuted"


SUMMER = """
proc m(sum: bits[8], init={0}) {
  a = receive(t, channel=i)
  k = literal(value=MASK)
  low = and(a_d, k)
  more = add(sum, low)
  limit = literal(value=200)
  ok = ult(more, limit)
  check = assert(t, ok, message="no overflow")
  s = send(a_t, more, channel=o)
  w = next_value(state_element=sum, value=more)
}"""


def summer(mask=255):
    return network("i in; o out", SUMMER.replace("MASK", str(mask)))


def test_equiv_of_procs_under_assumptions():
    check = partial(xopt.check_clocked_equivalence, summer(), summer(15))
    assert check().status == "refuted"
    assert (check(assume=["i < 16"]).status, check(assume="i < 9").assumptions) == (
        "proved",
        ("i < 9",),
    )
    assert max(it.bits for it in check(assume=["i <= 16"]).counterexample["i"]) == 16
    with pytest.raises(XoptError, match="no input meets"):
        check(assume=["i < 16", "i > 16"])


def test_equiv_of_procs_ends_at_the_first_assert_that_fires():
    saturating = SUMMER.replace(
        "s = send(a_t, more,", "c = sel(ok, cases=[k, more])\ns = send(a_t, c,"
    )
    pair = summer(), network("i in; o out", saturating.replace("MASK", "255"))
    assert xopt.check_clocked_equivalence(*pair).status == "refuted"
    assert xopt.check_clocked_equivalence(*pair, assume_asserts=True)
    with pytest.raises(XoptError, match="no input meets"):
        xopt.check_clocked_equivalence(*pair, assume=["i > 220"], assume_asserts=True)


def test_equiv_of_blocks_under_assumptions():
    text = (ROOT / "tests" / "clocked.ir").read_text()
    masked = text.replace(
        "  stored: () = register_write(d,",
        "  k: bits[8] = literal(value=15)\n  low: bits[8] = and(d, k)\n"
        "  stored: () = register_write(low,",
    )
    check = partial(
        xopt.check_clocked_equivalence, *(xopt.parse(it).with_top("flop") for it in (text, masked))
    )
    assert check(assume=["rst || d < 16"])
    assert check(assume=["!rst || d < 16"]).status == "refuted"


def test_asserts_are_assumed_only_when_asked_for(run):
    def multipliers(*flags):
        code, text, message = run("opt", FAULTS / "assume.ir", *flags)
        result = xopt.parse(text).function()
        (outcome,) = xopt.evaluate(result, [[0b011, 1, 2, 3, 4]])
        assert (code, [event.text for event in outcome.events]) == (0, ["s is one-hot"])
        return count(result, "umul"), 'assuming assert "s is one-hot"' in message

    assert multipliers() == (3, False)
    assert multipliers("--assume-asserts") == (1, True)


def test_a_condition_narrows_a_multiplier_and_stays_as_an_assert(run):
    words = FAULTS / "lowin.ir", "--assume", "x < 100"
    outputs = "-o", "out", "--json", "r.json", "--certificate", "out/c"
    code, _, message = run("build", *words, *outputs, "--cycles", 50)
    assert (code, "assuming x < 100" in message, "fired" in message) == (0, True, False)
    assert json.loads(Path("r.json").read_text())["assumptions"] == ["x < 100"]
    assert "<pre>x &lt; 100</pre>" in Path("out/report.html").read_text()
    assert '$error("assumed: x < 100")' in Path("out/lowin.v").read_text()
    result = xopt.load("out/lowin.opt.ir").function()
    (product,) = (node for node in result.nodes if node.op == "umul")
    assert [operand.width for operand in product.operands] == [7, 7]
    assert [bool(each.events) for each in xopt.evaluate(result, [[99], [100]])] == [False, True]
    assert run("equiv", "out/lowin.opt.ir", *words)[0] == 0
    assert run("equiv", "out/lowin.opt.ir", words[0])[0] == 1
    assert run("certify", words[0], "out/lowin.opt.ir", "out/c")[0] == 1
    code, _, message = run("certify", words[0], "out/lowin.opt.ir", "out/c", *words[1:])
    assert (code, "x < 100" in message) == (0, True)


@pytest.mark.parametrize("command", ["opt", "build"])
@pytest.mark.parametrize("more", [("--assume", "x < 3"), ("--assume-asserts", "--no-prove")])
def test_assumptions_that_contradict_are_an_error(run, command, more):
    code, _, message = run(command, FAULTS / "lowin.ir", "-o", "out", "--assume", "x > 200", *more)
    assert (code, "error: no input" in message, Path("out").exists()) == (2, True, False)


def test_an_assert_that_the_initial_state_breaks_cannot_be_assumed():
    doomed = network("i in; o out", SUMMER.replace("MASK", "15").replace("{0}", "{200}"))
    with pytest.raises(XoptError, match="in the first activation of `m`"):
        xopt.optimize(doomed, assume_asserts=True)


def build(package, **options):
    comparison = xopt.build(package, simulator="amaranth", **{"cycles": 60} | options).comparison
    assert (comparison.mismatch, comparison.failed_asserts) == (None, ())
    return comparison


def test_stimulus_meets_a_rare_condition_and_still_varies():
    design = Package.of(function_of(lambda s, x: b.sel(b.ugt(x, 500), [s + 1, ~s]), s=32, x=16))
    comparison = build(design, assume=["one_hot(s)", "x < 100"])
    selectors, numbers = (set(comparison.waves["after"].column(port)) for port in "sx")
    assert {value.bit_count() for value in selectors} == {1}
    assert (len(selectors) > 8, len(numbers) > 8, max(numbers) < 100) == (True, True, True)
    assert comparison.coverage[:4] == (1, 0, 1, 0)


def test_given_stimulus_counts_only_while_it_meets_the_assumptions(run):
    design = xopt.load(FAULTS / "lowin.ir")
    comparison = build(design, calls=[[3], [300], [4]], assume_asserts=True)
    assert (comparison.vectors, "left out 1 of" in comparison.summary()) == (2, True)
    with pytest.raises(XoptError, match="none of the given calls"):
        build(design, calls=[[300]], assume_asserts=True)
    comparison = build(summer(), inputs={"i": [1, 2, 99, 3]}, assume=["i < 16"], cycles=None)
    assert comparison.notes == ("stopped in tick 2, which breaks the assumptions",)
    words = "build", FAULTS / "lowin.ir", "-o", "out", "--assume", "x == 77", "--random-inputs", 20
    assert ", 20 cycles in" in run(*words)[2]


@pytest.mark.parametrize("stages", [1, 3])
def test_streams_keep_an_assert_on_the_state_from_firing(stages):
    options = xopt.CodegenOptions(reset="rst", pipeline_stages=stages)
    comparison = build(summer(), assume_asserts=True, options=options)
    assert (comparison.vectors > 1000, comparison.cycles, comparison.notes) == (True, 60, ())


def test_a_run_says_when_an_assumed_assert_cannot_be_kept_from_firing():
    rising = network("i in; o out", SUMMER.replace("MASK", "50").replace("and(a_d", "and(k"))
    summary = build(rising, assume_asserts=True).summary()
    assert ("the run is short" in summary, "nothing changes" in summary) == (True, False)


def test_rows_of_a_block_meet_a_condition():
    design = xopt.load(ROOT / "tests" / "clocked.ir").with_top("flop")
    values = build(design, assume=["16 <= d < 24"]).waves["after"].column("d")
    assert set(values) == set(range(16, 24))
