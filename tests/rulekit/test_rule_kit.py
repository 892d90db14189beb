"""Users' rules and passes: verifying them, mending them, loading them and testing them."""

import json
from pathlib import Path

import pytest
from support import CORPUS, ROOT, count, function_of

import xopt
from xopt import builder as b
from xopt import rules, testing
from xopt.analysis import transfer
from xopt.analysis.facts import fact
from xopt.cli import main
from xopt.rulekit.conditions import restricted
from xopt.rulekit.transfers import verify_transfer
from xopt.rulekit.widths import CORNERS
from xopt.rules import graph_pass, ops, rule

WRONG = {it.name: it for it in rules.load(ROOT / "tests" / "lifts.py")}
RIGHT = '''
from xopt.rules import rule

@rule("sub(or(x, y), and(x, y))")
def difference_of_gates(x, y):
\t"""The bits in one, but not in both."""
\treturn x ^ y
'''
FAULTS = CORPUS / "faults" / "proofs"
X, Y = ops.param("x", 8), ops.param("y", 8)


@pytest.mark.parametrize("built_in", rules.built_in(), ids=lambda it: it.name)
def test_built_in_rules_are_proved(built_in):
    testing.assert_proven(built_in, widths=CORNERS, samples=2)


@pytest.mark.parametrize("op", transfer.TRANSFERS)
def test_transfer_functions_are_proved(op):
    result = verify_transfer(op, widths=CORNERS, samples=2)
    assert result, str(result)


def test_a_wrong_transfer_function_is_refuted(monkeypatch):
    careless = lambda n, x, y: fact(n.width, 0, 0, 0, max(x.high, y.high))  # noqa: E731
    monkeypatch.setitem(transfer.TRANSFERS, "add", careless)
    assert verify_transfer("add").status == "refuted"


def test_the_catalogue_page_is_current(capsys):
    assert main(["rules", "list", "--markdown"]) == 0
    advice = "run: xopt rules list --markdown -o docs/rules.md"
    assert capsys.readouterr().out == (ROOT / "docs" / "rules.md").read_text(), advice


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("lift_add", "s is exactly one hot (a power of two)"),
        ("lift_umul", "s is at most one hot"),
        ("lift_or", "s is nonzero"),
        ("remainder_as_mask", "k is a power of two"),
        ("sum_grows", "y is nonzero, and x + y does not overflow"),
    ],
)
def test_a_wrong_rule_is_told_its_weakest_condition(name, words):
    result = rules.verify(WRONG[name], widths=range(5))
    assert (result.status, result.conditions[0].words) == ("refuted", words)
    mended = restricted(WRONG[name], result.conditions[0])
    testing.assert_proven(mended, widths=[1, 5, 64], samples=2)


def test_the_counterexample_is_the_smallest_and_shows_every_value():
    assert rules.verify(
        rule("sub(add(x, y), x)")(lambda x, y: y + x), widths=range(9)
    ).detail.splitlines() == [
        "sub(add(x, y), x) -> add(y, x) for x: bits[1], y: bits[1]",
        "  x                  bits[1]  0b1 = 1",
        "  y                  bits[1]  0b0 = 0",
        "  add(x, y)          bits[1]  0b1 = 1",
        "  sub(add(x, y), x)  bits[1]  0b0 = 0  <- before",
        "  add(y, x)          bits[1]  0b1 = 1  <- after",
    ]


def peek(x):
    return x.operands[0] if x.op == "not" else None


@pytest.mark.parametrize(
    ("pattern", "action", "status", "detail"),
    [
        ("and(x, x)", lambda x: x & (1 << 64) - 1 if x.width > 64 else x, "refuted", "bits[65]"),
        ("and_reduce(x)", lambda x: ops.literal(0, 1) if not x.width else None, "refuted", "bits[0]"),
        ("xor(*xs)", lambda xs: ops.xor(*xs[:3]) if len(xs) > 3 else None, "refuted", "xs[3]"),
        ("add(x, literal(k))", lambda x, k: x if k in (0, 77) else None, "refuted", "add(x, 77)"),
        ("not(x)", lambda x: x[1:], "refuted", "the replacement is bits[0], not bits[1]"),
        ("not(x)", lambda x: ops.param("z", x.type), "refuted", "no rule may add a param"),
        ("not(x)", peek, "refuted", "known.unfold"),
        ("not(x, y)", lambda x: x, "never fires", "no well-typed node matches"),
        ("not(x)", lambda known, x: x if known.never_zero(x) and known.always(ops.eq(x, 0)) else None, "never fires", "declined"),
        ("not(x)", lambda x: x.inverse, "error", "test_rule_kit.py:"),
        ("not(x)", lambda x: xopt.Node("add", [x, x, ~x - x]), "error", "takes 2 operands"),
        ("not(x)", lambda x: 3, "error", "returned 3, not a node"),
        ("not(x)", lambda x: x ^ -1 if x.width == 24 else None, "proved", ""),
    ],
)  # fmt: skip
def test_verdicts(pattern, action, status, detail):
    widths, samples = [*CORNERS, 24], 8 if "77" in detail else 2
    result = rules.verify(rule(pattern)(action), widths=widths, samples=samples)
    assert (result.status, bool(result)) == (status, status == "proved")
    assert detail in result.detail


def test_it_says_which_instances_are_proved():
    result = rules.verify(rule("nand(*xs)")(lambda xs: ~ops.and_(*xs)), samples=1)
    assert str(result).endswith("widths 0-33 63-65 127-129, arities 1-4")
    assert "nand(xs[0]) -> not(and(xs[0])) for xs[0]: bits[64]" in [it.text for it in result.cases]


def test_a_rule_that_is_wrong_at_some_widths_is_told_which(run):
    code, text, _ = run("rules", "verify", FAULTS / "widthbug.py", "--samples", 1)
    assert code == 1
    assert "sub_as_add: WRONG at widths 9-31\n" in text
    assert "mod_self: WRONG at widths 9-16\n" in text


def test_an_in_bounds_mark_must_be_true(run):
    code, text, _ = run("rules", "verify", FAULTS / "mark.py")
    assert (code, "mark: WRONG" in text, "`assumed_in_bounds`" in text) == (1, True, True)

    @rule("array_index(a, i)")
    def true(known, node, a, i):
        if not node.attrs[0] and known.below(i, a.type.size):
            return xopt.Node("array_index", (a, i), (True,))
        return None

    assert rules.verify(true, widths=[8])


LARGE = range(300, 400)


@pytest.mark.parametrize(
    ("action", "widths"),
    [
        (lambda x: x if x.width > 200 else x ^ -1, "201"),
        (lambda x: x if x.width - 50 == 0 else x ^ -1, "50"),
        (lambda x: x if x.width in LARGE else x ^ -1, "300-301 399"),
        (lambda x: x if x.width.bit_length() == 8 else x ^ -1, "128-129"),
    ],
)
def test_the_widths_around_a_number_in_the_code_are_tried(action, widths):
    result = rules.verify(rule("not(x)")(action), samples=1)
    assert f"WRONG at widths {widths}\n" in str(result)


def test_signed_operands_are_shown_as_signed():
    halving = rule("sdiv(x, -2)")(lambda x: -ops.shra(x, ops.literal(1, 1)))
    assert rules.verify(halving, widths=[3]).detail.splitlines() == [
        "sdiv(x, -2) -> neg(shra(x, 1)) for x: bits[3]",
        "  x                bits[3]  0b101 = -3",
        "  sdiv(x, -2)      bits[3]  0b001 = 1   <- before",
        "  shra(x, 1)       bits[3]  0b110 = -2",
        "  neg(shra(x, 1))  bits[3]  0b010 = 2   <- after",
    ]


def test_an_undecided_rule_is_not_proved():
    wide = rule("udiv(x, y)")(
        lambda x, y: ops.udiv(x - ops.umod(x, y), y) if x.width > 200 else None
    )
    assert rules.verify(wide, widths=[4100], samples=1).status == "unknown"


@pytest.mark.parametrize("name", ["lift_add", "careless_subtract"])
def test_the_optimizer_leaves_out_what_is_wrong(name):
    design = function_of(
        lambda s, x, a, c: b.one_hot_sel(s, [x + a, x + c]) - a, s=2, x=8, a=8, c=8
    )
    result = xopt.optimize(xopt.Package.of(design), rules=[WRONG[name]])
    assert result.refuted > 0 == result.rules.get(name, 0)
    assert xopt.check_equivalence(design, result.package.function())
    assert rules.verify(WRONG[name], widths=[4], samples=2).status == "refuted"


def test_a_rule_sees_ops_that_the_built_in_rules_respell():
    own = rule("not(ugt(x, y))")(lambda x, y: ops.ule(x, y))
    result = xopt.optimize(
        xopt.Package.of(function_of(lambda x, y: ~b.ugt(x, y), x=8, y=8)), rules=[own]
    )
    assert result.rules["<lambda>"] == 1


def test_a_pass_may_rely_on_what_lies_deep_below():
    @graph_pass
    def unshared_products(graph):
        for node in graph.nodes:
            if node.op == "umul" and len(graph.users(node)) == 1:
                assert graph.replace(node, node.operands[0] & node.operands[1])

    before = xopt.Package.of(function_of(lambda x, y: ~((x & 1) * (y & 1)), x=4, y=4))
    result = xopt.optimize(before, rules=[unshared_products], passes=[], certificate=True)
    assert count(result.package.function(), "umul") == 0
    assert xopt.certify(before, result.package, result.certificate)


def test_the_assertions_pass_and_fail():
    right = rule("not(not(x))")(lambda x: x)
    assert testing.assert_proven(right, samples=1).cases
    testing.assert_rewrites(right, ~~X + Y, X + Y)
    testing.assert_unchanged(right, ~X)
    with pytest.raises(AssertionError, match="k is a power of two"):
        testing.assert_proven(WRONG["remainder_as_mask"], widths=range(5))
    with pytest.raises(AssertionError, match="and not"):
        testing.assert_unchanged(right, ~~X)
    with pytest.raises(AssertionError, match="left out remainder_as_mask"):
        testing.assert_unchanged(WRONG["remainder_as_mask"], ops.umod(X, 3))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.ir").write_text(
        str(xopt.Package.of(function_of(lambda x, y: (x | y) - (x & y), x=8, y=8)))
    )
    return tmp_path


def applied(*flags):
    assert main(["opt", "in.ir", "-o", "out.ir", "--json", "r.json", *flags]) == 0
    return json.loads(Path("r.json").read_text())["rules"]


def test_rules_from_a_file_as_people_save_it(folder, capsys):
    Path("mine.py").write_bytes(b"\xef\xbb\xbf" + RIGHT.replace("\n", "\r\n").encode())
    assert applied("--rules", "mine.py")["difference_of_gates"] == 1
    assert main(["rules", "verify", "mine.py", "--widths", "3,70", "--json", "v.json"]) == 0
    (verified,) = json.loads(Path("v.json").read_text())["rules"]
    assert {it["width"] for it in verified["cases"]} == {3, 70}
    assert main(["rules", "list", "mine.py"]) == 0
    assert "The bits in one, but not in both." in capsys.readouterr().out


def test_rules_from_an_installed_package(folder, monkeypatch):
    Path("gate_rules.py").write_text(RIGHT)
    (info := Path("gate_rules-1.0.dist-info")).mkdir()
    (info / "METADATA").write_text("Name: gate-rules\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[xopt.rules]\ngates = gate_rules\n")
    monkeypatch.syspath_prepend(folder)
    assert applied("--rules", "gates")["difference_of_gates"] == 1
    assert "difference_of_gates" not in applied()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ndef f(:\n", "mine.py:2: error: invalid syntax"),
        ("\n\nimport nothing_of_the_kind\n", "mine.py:3: error: ModuleNotFoundError"),
        ("x = 1\n", "mine.py: error: it holds no @rule"),
        (RIGHT.replace("sub(", "minus("), "mine.py:4: error: pattern `minus"),
        (RIGHT.replace('("sub(or(x, y), and(x, y))")', ""), "mine.py:4: error: a rule needs a pattern"),
        (RIGHT.replace("x ^ y", "x ^ y[1:]"), "mine.py:7: error: rule difference_of_gates failed on a sub"),
    ],
)  # fmt: skip
def test_a_bad_rule_file_is_explained(folder, capsys, text, message):
    Path("mine.py").write_text(text)
    assert main(["opt", "in.ir", "-o", "out.ir", "--rules", "mine.py"]) == 2
    assert capsys.readouterr().err.startswith(message)
    assert not Path("out.ir").exists()
