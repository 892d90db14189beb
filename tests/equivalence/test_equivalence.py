import pytest
from support import CORPUS, cases, function_of, functions_of

import xopt
from xopt import builder as b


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
        (lambda t, x: b.assert_(t, b.ne(x, 77), 'm', 'a'), lambda t, x: b.assert_(t, b.ult(x, 77) | b.ugt(x, 77), 'm', 'b'), "proved"),
        (lambda t, x: b.assert_(t, b.ne(x * 77771, 12345), 'm'), lambda t: t, "refuted"),
        (lambda t, x: b.trace(t, x[0], '{}', x), lambda t, x: b.trace(t, x[0], '{}', x | 1), "proved"),
        (lambda t, x: b.trace(t, b.eq(x * 77771, 12345), '{}', x), lambda t, x: b.trace(t, b.eq(x * 77771, 12345), '{}', ~x), "refuted"),
        (lambda x: b.cover(b.eq(x * 77771, 12345), 'c'), lambda: b.cover(b.literal(0, 1), 'c'), "refuted"),
    ],
)  # fmt: skip
def test_effects_are_compared(first, second, status):
    assert xopt.check_equivalence(*functions_of(first, second, t=xopt.TOKEN, x=24)).status == status


def test_out_of_time_is_unknown_and_names_what_remains():
    same = (
        lambda x, y: b.tuple_(x, b.udiv(x, y) * y + b.umod(x, y)),
        lambda x, y: b.tuple_(x, b.sel(b.eq(y, 0), [x, y])),
    )
    pair = functions_of(*same, x=32, y=32)
    result = xopt.check_equivalence(*pair, timeout=0)
    assert (result.status, bool(result), result.outputs) == ("unknown", False, ("out.1",))
    assert "outputs left: out.1" in result.detail
    assert xopt.check_equivalence(*pair).status == "proved"


def test_other_signatures_are_refused():
    with pytest.raises(xopt.XoptError, match="cannot be compared"):
        xopt.check_equivalence(function_of(lambda x: x, x=8), function_of(lambda x: x[:8], x=9))


@pytest.mark.parametrize(
    "name", ["aes_mix_sbox", "crc32_word", "dct8", "fir_const", "mac_requant", "sha256_rounds"]
)
def test_designs_equal_what_xls_makes_of_them(name):
    pair = load_pair(CORPUS / "designs" / name, "xls_opt.ir")
    assert xopt.check_equivalence(*pair, timeout=600).status == "proved"


def field(a, index):
    return b.tuple_index(b.array_index(a, 1), index)


@pytest.mark.parametrize(
    ("types", "common", "trigger"),
    [
        ({"x": 16}, lambda x: x * x, lambda x: x),
        ({"a": xopt.array_of(xopt.tuple_of(xopt.bits(40), xopt.bits(40)), 2)}, lambda a: field(a, 0)[3:19], lambda a: field(a, 1)[9:25]),
        ({"x": 32, "y": 32, "z": 32}, lambda x, y, z: (x + y) * z, lambda x, y: x ^ y),
        ({"x": 200, "y": 200}, lambda x, y: (x + y) ^ x, lambda y: y[50:90]),
    ],
)  # fmt: skip
def test_a_difference_that_simulation_misses_is_found(types, common, trigger):
    right, source = functions_of(common, trigger, **types)
    rare = b.zero_ext(b.eq(source.result * 40503, 31337), right.result.width)
    pair = right, xopt.Function("f", right.params, right.result ^ rare)
    call = xopt.check_equivalence(*pair, timeout=600).counterexample
    assert xopt.evaluate(pair[0], [call]) != xopt.evaluate(pair[1], [call])
