import pytest
from support import CORPUS, cases, function, functions

import xopt


def load_pair(case, other):
    return [xopt.load(case / name).function() for name in ("input.ir", other)]


@cases("lifting", having="best.ir")
def test_equal_forms_are_proved(case):
    assert xopt.check_equivalence(*load_pair(case, "best.ir")).status == "proved"


@cases("lifting", "traps", having="wrong.ir")
def test_unequal_forms_get_a_real_counterexample(case):
    pair = load_pair(case, "wrong.ir")
    call = xopt.check_equivalence(*pair).counterexample
    assert xopt.evaluate(pair[0], [call]) != xopt.evaluate(pair[1], [call])


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ("assert_(t, ne(x, 77), 'm', 'a')", "assert_(t, ult(x, 77) | ugt(x, 77), 'm', 'b')", "proved"),
        ("assert_(t, ne(x * 77771, 12345), 'm')", "t", "refuted"),
        ("trace(t, x[0], '{}', x)", "trace(t, x[0], '{}', x | 1)", "proved"),
        ("trace(t, eq(x * 77771, 12345), '{}', x)", "trace(t, eq(x * 77771, 12345), '{}', ~x)", "refuted"),
        ("cover(eq(x * 77771, 12345), 'c')", "cover(literal(0, 1), 'c')", "refuted"),
    ],
)  # fmt: skip
def test_effects_are_compared(first, second, status):
    assert xopt.check_equivalence(*functions("t=TOKEN, x=24", first, second)).status == status


def test_out_of_time_is_unknown_and_names_what_remains():
    same = "tuple_(x, udiv(x, y) * y + umod(x, y))", "tuple_(x, sel(eq(y, 0), [x, y]))"
    pair = functions("x=32, y=32", *same)
    result = xopt.check_equivalence(*pair, timeout=0)
    assert (result.status, bool(result), result.outputs) == ("unknown", False, ("out.1",))
    assert "outputs left: out.1" in result.detail
    assert xopt.check_equivalence(*pair).status == "proved"


def test_other_signatures_are_refused():
    with pytest.raises(xopt.XoptError, match="cannot be compared"):
        xopt.check_equivalence(function("x=8", "x"), function("x=9", "x[:8]"))


@pytest.mark.parametrize(
    "name", ["aes_mix_sbox", "crc32_word", "dct8", "fir_const", "mac_requant", "sha256_rounds"]
)
def test_designs_equal_what_xls_makes_of_them(name):
    pair = load_pair(CORPUS / "designs" / name, "xls_opt.ir")
    assert xopt.check_equivalence(*pair, timeout=600).status == "proved"


RARE = "zero_ext(eq({} * 40503, 31337), {})"


@pytest.mark.parametrize(
    ("given", "common", "difference"),
    [
        ("x=16", "x * x", RARE.format("x", 16)),
        ("a=array_of(tuple_of(bits(40), bits(40)), 2)", "tuple_index(array_index(a, 1), 0)[3:19]", RARE.format("tuple_index(array_index(a, 1), 1)[9:25]", 16)),
        ("x=32, y=32, z=32", "(x + y) * z", RARE.format("(x ^ y)", 32)),
        ("x=200, y=200", "(x + y) ^ x", RARE.format("y[50:90]", 200)),
    ],
)  # fmt: skip
def test_a_difference_that_simulation_misses_is_found(given, common, difference):
    pair = functions(given, common, f"({common}) ^ {difference}")
    call = xopt.check_equivalence(*pair, timeout=600).counterexample
    assert xopt.evaluate(pair[0], [call]) != xopt.evaluate(pair[1], [call])
