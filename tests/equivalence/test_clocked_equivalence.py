"""Procs and blocks that differ only in when things can happen are never proved equal."""

from random import Random

import pytest
from procs import network, random_proc
from support import CORPUS

import xopt

FAULTS = CORPUS / "faults" / "proofs"
CHANNELS = "a in; b in; level in kind=single_value; y out; z out"


def proc(lines, state=""):
    return network(CHANNELS, f"proc m({state}) {{\nk = literal(value=0)\n{lines}\n}}".replace("; ", "\n"))  # fmt: skip


def compare(first, second, state=""):
    return xopt.check_clocked_equivalence(proc(first, state), proc(second, state))


def test_a_poll_that_missed_may_hit_the_next_time(run):
    code, out, _ = run("equiv", FAULTS / "poll_a.ir", FAULTS / "poll_b.ir")
    channels = xopt.boundary(xopt.load(FAULTS / "poll_a.ir"), "in")
    expected = xopt.parse_channels((FAULTS / "poll.txt").read_text(), channels)
    assert (code, xopt.parse_channels(out, channels)) == (1, expected)


def test_a_request_that_comes_to_wait_for_its_reply_is_named(run):
    paths = [FAULTS / name for name in ("share_reorder.ir", "share_reorder_shared.ir")]
    for pair, side in [(paths, "second"), (paths[::-1], "first")]:
        for flags in ([], ["--activation-count", "2"]):
            code, _, said = run("equiv", *pair, *flags)
            assert code == 3
            assert f"the send on `req` waits for a receive on `resp` in the {side}" in said


TWO_POLLS = "p = receive(t, channel=a, blocking=false); q = receive(p_t, channel=a, blocking=false); missed: bits[1] = not(p_v); late: bits[1] = and(missed, q_v); w = zero_ext(late, new_bit_count=8); "  # fmt: skip
TWO_READS = "p = receive(t, channel=level); x = receive(p_t, channel=a); q = receive(x_t, channel=level); "  # fmt: skip
X, S = "x = receive(t, channel=a); ", "s = send(t, k, channel=y); "
RARELY = X + "rare = eq(x_d, k); "
UNEQUAL = {
    "a second poll": (TWO_POLLS + "s = send(q_t, w, channel=y)", TWO_POLLS + "s = send(q_t, k, channel=y)", "activation 0 differs"),
    "a second read of a single value": (TWO_READS + "s = send(q_t, p_d, channel=y)", TWO_READS + "s = send(q_t, q_d, channel=y)", "activation 0 differs"),
    "which receive polls": ("p = receive(t, channel=a, blocking=false); q = receive(t, channel=a)", "q = receive(t, channel=a); p = receive(t, channel=a, blocking=false)", "activation 0 differs"),
    "when a value is read": (X + "p = receive(x_t, channel=level); s = send(x_t, p_d, channel=y)", "p = receive(t, channel=level); " + X + "s = send(x_t, p_d, channel=y)", "the receive on `level` waits for a receive on `a`"),
    "a send below a receive": (X + S, S + X, "the send on `y` waits for a receive on `a`"),
    "a wait that is rare": (RARELY + S + "r = receive(t, predicate=rare, channel=b)", RARELY + "r = receive(t, predicate=rare, channel=b); " + S, "the send on `y` waits for a receive on `b`"),
    "an early receive": (X + "r = receive(t, channel=b); u = receive(t, channel=a)", "r = receive(t, channel=b); " + X + "u = receive(t, channel=a)", "the receive on `a` waits for a receive on `b`"),
    "a token between sends": (S + "u = send(s, k, channel=z)", S + "u = send(t, k, channel=z)", "a send on `y` in the"),
    "a token from a receive": (X + "s = send(x_t, k, channel=y)", X + S, "a token puts the send on `y` after a receive on `a`"),
    "a delay": (X + "d = min_delay(x_t, delay=2); s = send(d, k, channel=y)", X + "s = send(x_t, k, channel=y)", "the send on `y` 2 cycles after a receive on `a`"),
}  # fmt: skip


@pytest.mark.parametrize("case", UNEQUAL)
def test_a_difference_in_timing_is_not_proved_away(case):
    first, second, reason = UNEQUAL[case]
    for result in (compare(first, second), compare(second, first)):
        assert (result.status, result.steps) == ("unknown", 0)
        assert reason in result.detail
    assert compare(first, first)


def test_a_token_in_the_state_orders_activations():
    lines = "x = receive(last, channel=a); s = send(x_t, x_d, channel=y); w = next_value(state_element=last, value={})"  # fmt: skip
    state = "last: token, init={token}"
    assert compare(lines.format("s"), lines.format("s"), state)
    result = compare(lines.format("s"), lines.format("x_t"), state)
    assert "the receive on `a` after a send on `y` of an earlier activation" in result.detail


EITHER = "x = receive(t, channel=b); f = eq(x_d, k); g = ne(x_d, k); "
EQUAL = {
    "receives in another order": (X + "r = receive(t, channel=b)", "r = receive(t, channel=b); " + X),
    "sends in another order": (S + "u = send(t, k, channel=z)", "u = send(t, k, channel=z); " + S),
    "a token beside the data": (X + "s = send(t, x_d, channel=y)", X + "s = send(x_t, x_d, channel=y)"),
    "data that is not needed": (X + "v = and(x_d, k); s = send(t, v, channel=y)", X + S),
    "exclusive ops merged": (
        EITHER + "p = receive(t, predicate=f, channel=a); q = receive(t, predicate=g, channel=a); s = send(t, p_d, predicate=f, channel=y); u = send(t, q_d, predicate=g, channel=y)",
        EITHER + "p = receive(t, channel=a); s = send(t, p_d, channel=y)",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", EQUAL)
def test_the_same_order_written_otherwise_is_proved(case):
    assert compare(*EQUAL[case])


def test_the_second_may_wait_for_fewer_sends_where_no_token_orders_them():
    lines = S + "x = receive(s, channel=a); v = and(x_d, k); u = send(t, {}, channel=z)"
    assert compare(lines.format("v"), lines.format("k"))
    result = compare(lines.format("k"), lines.format("v"))
    assert "the send on `z` waits for a send on `y` in the second" in result.detail


def test_an_event_may_wait_for_less_but_not_for_more():
    text = """proc m() {{
      k = literal(value=0)
      x = receive(t, channel=idle)
      yes = eq({0}, {0})
      c = cover(yes, label="met")
      s = send(x_t, k, channel=idle)
    }}"""
    late, early = (network("idle both", text.format(word)) for word in ("x_d", "k"))
    assert xopt.check_clocked_equivalence(late, early)
    result = xopt.check_clocked_equivalence(early, late)
    assert 'the cover "met" waits for a receive on `idle` in the second' in result.detail


STUCK = """proc m() {{
  k = literal(value=0)
  x = receive(t, channel=idle)
  v = and(x_d, k)
  o = send({token}, {value}, channel=w)
  s = send(x_t, k, channel=idle)
}}
proc n() {{
  e = receive(t, channel=w)
  yes = eq(e_d, e_d)
  c = cover(yes, label="met")
  {last}
}}"""


@pytest.mark.parametrize("last", ["", "f = send(e_t, e_d, channel=y)"])
def test_a_result_may_go_further_than_a_ring_that_is_stuck_on_data(last):
    channels = "idle both; w both" + "; y out" * bool(last)
    on_data, on_token = (
        network(channels, STUCK.format(token=token, value=value, last=last))
        for token, value in [("t", "v"), ("x_t", "k")]
    )
    built = xopt.build(on_data, simulator="amaranth", cycles=20)
    assert built.comparison.mismatch is None
    assert "deadlock in the design as given" in built.comparison.summary()
    free = built.optimized.package
    result = xopt.check_clocked_equivalence(on_data, free)
    assert result.status == "unknown"
    assert "the send on `w` waits for a receive on `idle` in the first" in result.detail
    assert xopt.check_clocked_equivalence(free, on_data).status == "refuted"
    assert xopt.check_clocked_equivalence(on_token, free).status == "refuted"


def test_in_a_ring_only_tokens_and_data_give_the_order():
    ask, wait = "asked = send(t, k, channel=question)\n", "r = receive(t, channel=answer)\n"
    first, swapped, stuck = (
        network("question both; answer both", f"proc m() {{\nk = literal(value=1)\n{lines}}}\nproc n() {{\nq = receive(t, channel=question)\ntold = send(q_t, q_d, channel=answer)\n}}")
        for lines in (ask + wait, wait + ask, wait + ask.replace("(t,", "(r_t,"))
    )  # fmt: skip
    assert xopt.check_clocked_equivalence(first, swapped)
    assert "`question` waits for" in xopt.check_clocked_equivalence(first, stuck).detail


def test_a_channel_without_ready_is_another_channel():
    pair = [network(f"a in {flow}", f"proc m() {{\n{X[:-2]}\n}}") for flow in ("", "flow_control=valid_data")]  # fmt: skip
    assert xopt.check_clocked_equivalence(*pair).status == "unknown"


def proved_alike(seed):
    """Move one line down. If that is proved equal, both must agree however early input ends."""
    random, pair = Random(seed), [random_proc(seed, polls=seed % 2) for _ in range(2)]
    nodes = pair[1].proc().nodes
    op = random.choice([node for node in nodes if node.op in ("send", "receive")])
    moved = []
    for node in nodes:
        moved += [node] * (node is op or any(operand in moved for operand in node.operands))
    pair[1].proc().nodes = [node for node in nodes if node not in moved] + moved
    if not xopt.check_clocked_equivalence(*pair, steps=2):
        return False
    for _ in range(10):
        inputs = {name: random.choices(range(256), k=random.randrange(6)) for name in "ab"}
        assert xopt.evaluate_procs(pair[0], inputs, 8) == xopt.evaluate_procs(pair[1], inputs, 8)
    return True


def test_procs_that_are_proved_equal_stop_at_the_same_point():
    assert {*map(proved_alike, range(8))} == {True, False}


BLOCK = """package p block f(x: bits[8], ready: bits[8], y: bits[8]) {{
  x: bits[8] = input_port(name=x)
  ready: bits[8] = input_port(name=ready)
  some: bits[8] = and(x, ready)
  same: bits[8] = or(x, some)
  y: () = output_port({}, name=y)
}}"""


def test_a_block_may_lose_a_combinational_path_but_not_gain_one():
    direct, roundabout = (xopt.parse(BLOCK.format(value)) for value in ("x", "same"))
    assert xopt.check_clocked_equivalence(roundabout, direct)
    result = xopt.check_clocked_equivalence(direct, roundabout)
    assert (result.status, result.steps) == ("unknown", 0)
    assert "`y` depends combinationally on `ready`" in result.detail
