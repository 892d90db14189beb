"""Rings of channels that have no depth, and procs that have no clock."""

from dataclasses import replace
from pathlib import Path

import pytest
from procs import network, numbers, play
from support import ROOT, lint, needs

import xopt
from xopt.circuits.netlist import OFF
from xopt.codegen import plan

FAULTS = ROOT / "corpus/faults/xls"
RESET, NO_CLOCK = xopt.CodegenOptions(reset="rst"), xopt.CodegenOptions(generator="combinational")
RING = "a in; y out; ask both fifo_depth=0 bypass=true; reply both fifo_depth=0 bypass=true"


def taking_turns(first, second, start="1, 0"):
    """Each proc sends if `first` holds and receives if `second` does, or the reverse."""
    turns = f"f = {first}\ng = {second}\nws = next_value(state_element=s, value=u)\nwu = next_value(state_element=u, value=s)"
    return network(
        RING,
        f"""proc m(s: bits[8], u: bits[8], init={{{start}}}) {{
        zero = literal(value=0)
        {turns}
        x = receive(t, predicate=f, channel=a)
        sent = send(x_t, x_d, predicate=f, channel=ask)
        r = receive(t, predicate=g, channel=reply)
        shown = send(r_t, r_d, predicate=g, channel=y)
        }}
        proc n(s: bits[8], u: bits[8], kept: bits[8], init={{{start}, 0}}) {{
        zero = literal(value=0)
        {turns}
        q = receive(t, predicate=f, channel=ask)
        answer = send(q_t, kept, predicate=g, channel=reply)
        more = not(q_d)
        w = next_value(state_element=kept, value=more)
        }}""",
    )


@needs("verilator")
@pytest.mark.parametrize(
    ("name", "flag"),
    [
        ("ring", "--reset=rst"),
        ("turn_taking", "--reset=rst"),
        ("two_sends", "--generator=combinational"),
    ],
)
def test_what_xls_builds_is_built_and_proved(run, name, flag):
    words = ("-o", ".", flag, "--cycles=40", "--simulator=amaranth", "--no-report")
    code, _, err = run("build", FAULTS / f"{name}.ir", *words)
    assert (code, "Verilog proved" in err, "no mismatch" in err) == (0, True, True)
    assert not lint(Path(f"{name}.v"))


def test_procs_that_take_turns_need_no_cycle_more():
    package = xopt.load(FAULTS / "turn_taking.ir")
    episode = play(package, {"_i": [1, 2, 3]}, 8, flop_inputs=False, flop_outputs=False)
    assert (episode.sent["_o"], episode.cycles["_o"]) == ([2, 3, 4], [1, 3, 5])


@pytest.mark.parametrize("more", [{}, {"pipeline_stages": 3, "reset_data_path": False}])
def test_a_loop_that_only_unreachable_states_close_is_built(more):
    package, options = taking_turns("ne(s, zero)", "ne(u, zero)"), replace(RESET, **more)
    hardware = xopt.Hardware(package, options=options)
    assert hardware.elaborated.hints.loops.invariants and xopt.prove_verilog(hardware)
    assert play(package, {"a": [1, 2, 3]}, 60, 0.3, **more).sent["y"] == [254, 253, 252]


def test_a_loop_that_a_reachable_state_closes_is_refused():
    with pytest.raises(xopt.XoptError, match="combinational loop through"):
        xopt.Hardware(taking_turns("ne(s, zero)", "ne(u, zero)", start="1, 1"), options=RESET)


@pytest.mark.parametrize("fault", ["value", "invariants"])
def test_the_proof_rejects_a_loop_that_is_wrongly_unrolled(fault):
    hardware = xopt.Hardware(taking_turns("ne(s, zero)", "ne(u, zero)"), options=RESET)
    hints = hardware.elaborated.hints
    if fault == "value":
        hints.netlist.unrolled = dict.fromkeys(hints.netlist.unrolled, OFF)
    else:
        hints.loops.invariants[:] = [OFF]
    assert "no state closes its loop" in xopt.prove_verilog(hardware).detail


def test_build_delivers_if_only_the_design_as_given_has_a_loop():
    """`s` stays below 6, which only the optimizer finds."""
    package = network(
        RING,
        """proc m(s: bits[8], init={0}) {
        one = literal(value=1)
        five = literal(value=5)
        far = literal(value=100)
        more = add(s, one)
        goes_on = ne(s, five)
        w = next_value(state_element=s, value=more, predicate=goes_on)
        never = ugt(s, far)
        x = receive(t, channel=a)
        sent = send(x_t, x_d, predicate=never, channel=ask)
        r = receive(sent, predicate=never, channel=reply)
        sum = add(x_d, r_d)
        shown = send(r_t, sum, channel=y)
        }
        proc n() {
        q = receive(t, channel=ask)
        answer = send(q_t, q_d, channel=reply)
        }""",
    )
    with pytest.raises(xopt.XoptError, match="combinational loop"):
        xopt.Hardware(package, options=RESET)
    built = xopt.build(package, options=RESET, cycles=40, simulator="amaranth")
    assert (built.proof.status, built.comparison.mismatch) == ("proved", None)
    assert "has a combinational loop" in built.comparison.summary() and built.to_html()


def test_the_flops_of_a_channel_are_proved_too():
    hardware = xopt.Hardware(xopt.load(FAULTS / "ring.ir"), options=RESET)
    channels = hardware.elaborated.hints.channels
    assert xopt.prove_verilog(hardware)
    channels["req"] = channels["req"]._replace(after=None)
    assert "channel `req`" in xopt.prove_verilog(hardware).detail


SWITCH = """proc m() {{
    x = receive(t, channel=a)
    k = receive(t, channel=limit)
    low = ult(x_d, k_d)
    high = {high}(x_d, k_d)
    sy = send(x_t, x_d, predicate=low, channel=y)
    sl = send(sy, x_d, predicate=low, channel=last)
    sz = send(sl, x_d, predicate=high, channel=z)
    }}"""
PORTS = "a in; limit in kind=single_value; y out; z out; last out kind=single_value"


def test_single_values_and_exclusive_sends_need_no_clock():
    package = network(PORTS, SWITCH.format(high="ugt"))
    built = xopt.build(package, options=NO_CLOCK, cycles=60, simulator="amaranth")
    assert (built.proof.status, built.comparison.mismatch) == ("proved", None)
    assert "holds still" in built.proof.detail and "`last` is read only as" in built.proof.detail
    inputs = {"a": [1, 9, 2, 5], "limit": [5]}
    run = xopt.simulate_procs(package, inputs, stalls=0.4, options=NO_CLOCK, simulator="amaranth")
    assert numbers(run) == {"y": [1, 2], "z": [9], "last": [2]}


def test_sends_that_can_happen_together_need_a_clock(monkeypatch):
    package = network(PORTS, SWITCH.format(high="ne"))
    with pytest.raises(xopt.XoptError, match="needs the register"):
        xopt.Hardware(package, options=NO_CLOCK)
    monkeypatch.setattr(plan, "excludes_all", lambda *_: True)
    assert xopt.prove_verilog(xopt.Hardware(package, options=NO_CLOCK)).status == "undecided"
