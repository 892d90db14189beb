"""A comparison's stimulus: it finds what random inputs miss, and says what it never reached."""

import json
from pathlib import Path

import pytest
from procs import network
from support import CORPUS, function_of, functions_of

import xopt
from xopt import CodegenOptions
from xopt import builder as b
from xopt.sim import functions as calling


def rare(k, product=12345):
    """One value in 2**32 meets it, and that value is not among the design's literals."""
    return b.eq(k * 77771, product)


def compare(first, second=None, **options):
    return xopt.compare(first, second or first, **{"simulator": "amaranth", "cycles": 8} | options)


@pytest.mark.parametrize(
    "select",
    [
        lambda k, a, arm: b.sel(rare(k), [a, arm]),
        lambda k, a, arm: b.sel(b.concat(rare(k), a[0]), [a, a], default=arm),
        lambda k, a, arm: b.priority_sel(b.concat(rare(k), a[0]), [a, arm], default=a),
        lambda k, a, arm: b.priority_sel(~rare(k), [a], default=arm),
        lambda k, a, arm: b.one_hot_sel(b.concat(rare(k), a[0]), [a, arm]),
    ],
)
def test_a_fault_in_an_arm_that_is_one_in_billions_is_found(select):
    pair = functions_of(lambda k, a: select(k, a, ~a), lambda k, a: select(k, a, -a), k=32, a=8)
    comparison = compare(*pair)
    assert comparison.mismatch.inputs[0].bits * 77771 % 2**32 == 12345
    assert (comparison.coverage.steered, comparison.coverage.missed) == (1, 0)


def test_a_selector_is_made_zero_and_multi_hot():
    design = function_of(
        lambda k, a: b.one_hot_sel(b.concat(~rare(k), rare(k, 54321)), [a, ~a]), k=32, a=8
    )
    comparison = compare(design)
    assert {12345, 54321} < {k * 77771 % 2**32 for k in comparison.waves["after"].column("k")}


def test_an_arm_that_no_input_reaches_is_told_from_one_that_was_missed():
    design = function_of(
        lambda k, a: b.sel(b.ult(a, 3) & b.ugt(a, 9), [a, b.sel(rare(k), [a, ~a])]), k=32, a=8
    )
    assert compare(design).coverage[:4] == (3, 1, 1, 0)
    given = compare(design, calls=[[1, 2]])
    assert (given.vectors, given.coverage.reached, given.coverage.missed) == (1, 2, 2)


def test_it_says_when_the_hardware_ran_too_briefly(monkeypatch):
    monkeypatch.setattr(calling, "default_cycles", lambda *_: 2)
    design = function_of(lambda s, a: b.sel(s, [a, ~a, -a, a + 1]), s=2, a=8)
    assert compare(design, cycles=None).notes == (
        "the hardware would need --cycles 4 to reach as much",
    )


def test_a_rare_send_reaches_the_hardware_in_the_same_way_each_time():
    package = xopt.load(CORPUS / "faults" / "proofs" / "double_send_rare.ir")
    first, second = (compare(package, cycles=40, options=CodegenOptions(reset="rst")) for _ in "12")
    assert (first.mismatch, first.coverage[:4]) == (None, (9, 1, 0, 0))
    assert 1 in first.waves["after"].column("qa_vld")
    assert first.vcd() == second.vcd()


LOCK = """
proc front(seen: bits[32], init={0}) {
  x = receive(t, channel=i)
  older: bits[24] = bit_slice(seen, start=0, width=24)
  last: bits[32] = concat(older, x_d)
  keep = next_value(state_element=seen, value=last)
  odd: bits[32] = literal(value=77771)
  hash: bits[32] = umul(last, odd)
  code: bits[32] = literal(value=12345)
  opens = eq(hash, code)
  never = ne(x_d, x_d)
  complaint = assert(x_t, never, message="fires in every tick")
  passed = send(complaint, x_d, predicate=opens, channel=link)
}
proc back() {
  x = receive(t, channel=link)
  y = OP(x_d)
  sent = send(x_t, y, channel=o)
}"""


@pytest.mark.parametrize("stages", [1, 3])
def test_a_network_is_led_through_several_ticks_and_past_an_assert(stages):
    pair = [network("i in; link both; o out", LOCK.replace("OP", op)) for op in ("not", "neg")]
    comparison = compare(*pair, cycles=60, options=CodegenOptions(pipeline_stages=stages))
    assert (comparison.mismatch.port, comparison.coverage[:4]) == ("o", (2, 2, 0, 0))
    assert comparison.failed_asserts == ("fires in every tick",)


BLOCK = """package p
top block m(clk: clock, d: bits[16], q: bits[16]) {
  reg held(bits[16])
  d: bits[16] = input_port(name=d)
  older: bits[16] = register_read(register=held)
  stored: () = register_write(d, register=held)
  both: bits[32] = concat(older, d)
  odd: bits[32] = literal(value=77771)
  hash: bits[32] = umul(both, odd)
  code: bits[32] = literal(value=12345)
  opens: bits[1] = eq(hash, code)
  arm: bits[16] = OP(d)
  picked: bits[16] = sel(opens, cases=[d, arm])
  q: () = output_port(picked, name=q)
}"""


def test_a_block_is_led_through_several_cycles():
    comparison = compare(*(xopt.parse(BLOCK.replace("OP", op)) for op in ("not", "neg")))
    assert (comparison.mismatch.port, comparison.coverage[:4]) == ("q", (2, 1, 0, 0))


SLOW = """
proc m(count: bits[32], init={0}) {
  x = receive(t, channel=i)
  one: bits[32] = literal(value=1)
  more: bits[32] = add(count, one)
  keep = next_value(state_element=count, value=more)
  far: bits[32] = literal(value=1000000)
  late = eq(count, far)
  alarm = send(x_t, x_d, predicate=late, channel=o)
}"""


def test_what_was_never_reached_is_in_the_summary_the_json_and_the_report(run):
    Path("slow.ir").write_text(str(network("i in; o out", SLOW)))
    code, _, message = run("build", "slow.ir", "-o", "out", "--cycles", 8, "--json", "r.json")
    (name,) = json.loads(Path("r.json").read_text())["simulation"]["coverage"]["never_reached"]
    assert name.startswith("the send `alarm` (slow.ir:")
    assert code == 0
    assert f"reached 0 of 1 sends and select arms\n  never reached: {name}" in message
    assert "1 never reached in simulation" in Path("out/report.html").read_text()


def test_a_short_run_says_that_nothing_more_can_happen():
    still = network(
        "o out kind=single_value", "proc m() {\nk = literal(value=1)\ns = send(t, k, channel=o)\n}"
    )
    assert "2 ticks in the interpreter (after which nothing changes)" in compare(still).summary()
