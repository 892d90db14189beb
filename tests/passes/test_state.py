"""Optimization of state, induction, and the equivalence of procs and blocks."""

import pytest
from designs import COUNTER
from procs import network, random_proc, recorded
from support import cases, count

import xopt
from xopt import builder as b
from xopt.analysis.facts import fact
from xopt.circuits.circuit import State
from xopt.ir.storage import cells_of, roots_of
from xopt.proof.verdict import Verdict
from xopt.rewriting.invariants import Invariant, decide_quickly, find_invariant, step_holds


def optimized(package, **options):
    result = xopt.optimize(package, certificate=True, **options)
    assert (result.refuted, result.proved) == (0, result.applied)
    written = xopt.parse(str(result.package))
    assert xopt.check_clocked_equivalence(package, written)
    assert xopt.certify(package, written, result.certificate).detail == ""
    return result


def widths(result):
    return {it.name: it.initial.type.width for it in cells_of(result.package.entity())}


@cases("procs")
def test_optimized_procs_give_xls_streams(case):
    package, inputs, ticks, outputs = recorded(case)
    assert xopt.evaluate_procs(optimized(package).package, inputs, ticks).outputs == outputs


@pytest.mark.parametrize("seed", range(100, 115))
def test_random_procs_stay_equal(seed):
    package = random_proc(seed, polls=seed % 2)
    inputs = xopt.random_inputs(package, 50, seed)
    assert (
        xopt.evaluate_procs(optimized(package).package, inputs, 40).outputs
        == xopt.evaluate_procs(package, inputs, 40).outputs
    )


def test_dead_constant_repeated_and_unused_bits_of_state_go():
    result = optimized(network("a in; y out", """proc m(dead: bits[8], fixed: bits[8], low: bits[8], twin: bits[8], sum: bits[8], init={0, 9, 0, 0, 0}) {
      x = receive(t, channel=a)
      seven = literal(value=7)
      few = and(x_d, seven)
      kept = or(fixed, low)
      nine = and(kept, fixed)
      more = add(sum, x_d)
      junk = umul(dead, x_d)
      part = and(sum, fixed)
      mixed = umul(low, twin)
      shown = xor(mixed, part)
      sent = send(x_t, shown, channel=y)
      w1 = next_value(state_element=dead, value=junk)
      w2 = next_value(state_element=fixed, value=nine)
      w3 = next_value(state_element=low, value=few)
      w4 = next_value(state_element=twin, value=few)
      w5 = next_value(state_element=sum, value=more)
    }"""))  # fmt: skip
    assert widths(result) == {"low": 3, "sum": 4}
    assert result.to_json()["state"]["bits"] == {"before": 40, "after": 7}


def counter(limit, width=32):
    return network("y out", f"""proc m(n: bits[{width}], init={{0}}) {{
      limit: bits[{width}] = literal(value={limit})
      one: bits[{width}] = literal(value=1)
      none: bits[{width}] = literal(value=0)
      wraps = eq(n, limit)
      more: bits[{width}] = add(n, one)
      after: bits[{width}] = sel(wraps, cases=[more, none])
      tick = zero_ext(wraps, new_bit_count=8)
      sent = send(t, tick, channel=y)
      w = next_value(state_element=n, value=after)
    }}""")  # fmt: skip


def test_a_counter_is_as_wide_as_its_limit_however_far_off():
    result = optimized(counter(999_999))
    assert (widths(result), result.state.invariants) == ({"n": 20}, ("`n` is from 0 to 999999",))


FSM = """proc m(phase: bits[3], init={1}) {
  x = receive(t, channel=a)
  u = receive(t, channel=b)
  v = receive(t, channel=c)
  both = umul(x_d, u_d)
  other = umul(x_d, v_d)
  square = umul(x_d, x_d)
  chosen = one_hot_sel(phase, cases=[both, other, square])
  sent = send(t, chosen, channel=y)
  high: bits[1] = bit_slice(phase, start=2, width=1)
  rest: bits[2] = bit_slice(phase, start=0, width=2)
  turned: bits[3] = concat(rest, high)
  go = ult(u_d, v_d)
  w = next_value(state_element=phase, value=turned, predicate=go)
}"""


@pytest.mark.parametrize(("start", "invariants", "products"), [(1, ("`phase` is one-hot",), 1), (3, (), 3)])  # fmt: skip
def test_a_lift_goes_through_a_selector_that_induction_proves_one_hot(start, invariants, products):
    result = optimized(network("a in; b in; c in; y out", FSM.replace("{1}", f"{{{start}}}")))
    assert result.state.invariants == invariants
    assert (count(result.package.entity(), "umul") == 1) == (products == 1)


def test_useless_io_and_token_edges_go_and_the_others_stay():
    result = optimized(network("a in; y out; z out", """proc m() {
      x = receive(t, channel=a)
      never = ne(x_d, x_d)
      always = eq(x_d, x_d)
      lost = receive(x_t, predicate=never, channel=a)
      first = send(lost_t, x_d, predicate=always, channel=y)
      skipped = send(first, lost_d, predicate=never, channel=y)
      joined = after_all(x_t, skipped)
      last = send(joined, x_d, predicate=never, channel=z)
    }"""))  # fmt: skip
    receive, first, last = roots_of(result.package.entity())
    assert (first.operands[0].operands, len(first.operands)) == ((receive,), 2)
    assert last.operands[0] is first  # the only send on `z` stays, and stays in order
    assert last.operands[2].value == 0


def test_a_register_is_narrowed_only_if_reset_gives_it_a_start():
    text = COUNTER[: COUNTER.index("top block")].replace("literal(value=1)", "literal(value=4)")
    assert widths(optimized(xopt.parse(text))) == {"count": 2}
    unreset = text.replace(", reset_value=7", "").replace(", reset=rst", "")
    assert widths(optimized(xopt.parse(unreset))) == {"count": 4}


def test_induction_rejects_what_only_simulation_suggests():
    n, key = b.param("n", 8), b.param("key", 32)
    state = [State(n, b.sel(b.eq(key * 77771, 12345), [n, b.literal(129, 8)]), 1)]
    assert step_holds(Invariant(state), state, [n], decide_quickly).status == "refuted"
    found = find_invariant(state)
    assert [found.holds({n: value}) for value in (1, 129, 3)] == [True, True, False]
    found.facts[n] = fact(8, sparse=True)
    assert step_holds(found, state, [n], decide_quickly).status == "refuted"


def test_what_the_solver_cannot_decide_is_no_invariant():
    n = b.param("n", 8)
    found = find_invariant([State(n, n, 1)], lambda *_: Verdict("unknown"))
    assert all(found.holds({n: value}) for value in range(256))


def test_a_rare_difference_between_procs_gets_a_trace_that_shows_it():
    text = """proc m(s: bits[32], init={0}) {
      x = receive(t, channel=a)
      rest: bits[24] = bit_slice(s, start=0, width=24)
      moved: bits[32] = concat(rest, x_d)
      key: bits[32] = literal(value=0x12345678)
      opened = eq(s, key)
      shown = zero_ext(opened, new_bit_count=8)
      sent = send(x_t, shown, channel=y)
      w = next_value(state_element=s, value=moved)
    }"""
    pair = [network("a in; y out", it) for it in (text, text.replace("eq(s, key)", "ne(s, s)"))]
    result = xopt.check_clocked_equivalence(*pair)
    assert [value.bits for value in result.counterexample["a"][:4]] == [0x12, 0x34, 0x56, 0x78]
    first, second = (xopt.evaluate_procs(it, result.counterexample) for it in pair)
    assert first.outputs != second.outputs


def test_a_difference_beyond_the_search_is_undecided():
    result = xopt.check_clocked_equivalence(counter(999_999), counter(999_998), steps=5)
    assert (result.status, result.steps) == ("unknown", 5)


RETIMED = """package p block f(clk: clock, x: bits[16], y: bits[16], z: bits[16]) {{
  reg a(bits[16]) reg b(bits[16])
  x: bits[16] = input_port(name=x)
  y: bits[16] = input_port(name=y)
  p: bits[16] = register_read(register=a)
  q: bits[16] = register_read(register=b)
  early: bits[16] = add(x, y)
  late: bits[16] = add(p, q)
  wa: () = register_write({}, register=a)
  wb: () = register_write(y, register=b)
  z: () = output_port({}, name=z)
}}"""


def test_retimed_blocks_are_proved_equal_and_different_ones_refuted():
    early, late, wrong = (
        xopt.parse(RETIMED.format(*it)) for it in [("early", "p"), ("x", "late"), ("early", "late")]
    )
    assert xopt.check_clocked_equivalence(early, late)
    result = xopt.check_clocked_equivalence(early, wrong)
    first, second = (
        xopt.evaluate_block(it, result.counterexample).outputs["z"] for it in (early, wrong)
    )
    assert (first[:-1] == second[:-1], first[-1] == second[-1]) == (True, False)
