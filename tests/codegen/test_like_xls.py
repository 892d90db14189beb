"""`--like-xls`, `--io-constraints`, and the timing that stays without them."""

import subprocess
from pathlib import Path

import pytest
from procs import network, play, random_proc
from support import ROOT, header, needs

import xopt
from xopt.codegen.block_ir import block_ir
from xopt.codegen.remarks import remarks

FAULTS = ROOT / "corpus/faults/xls"
BARE = {"flop_inputs": False, "flop_outputs": False}


def hardware(design, **options):
    return xopt.Hardware(design, options=xopt.CodegenOptions(**options))


@needs("iverilog")
@pytest.mark.parametrize(
    ("name", "bench", "flags", "own", "like_xls"),
    [
        ("leaf", "leaf_tb", "--pipeline_stages=2", "6 at cycle 3", "6 at cycle 0"),
        ("fifo_default", "fifo_tb", "--flop_inputs=False --noflop_outputs", "cycle 1", "cycle 0"),
        ("fifo_spelled", "fifo_tb", "--flop_inputs=False --noflop_outputs", "cycle 0", "cycle 0"),
        ("fifo_spelled", "fifo_tb", "", "cycle 2", "cycle 4"),
    ],
)
def test_a_testbench_sees_the_latency_of_xls_only_with_the_flag(
    run, name, bench, flags, own, like_xls
):
    for more, wanted in ([], own), (["--like-xls"], like_xls):
        run("codegen", FAULTS / f"{name}.ir", "--reset=rst", "-o", "x.v", *flags.split(), *more)
        subprocess.run(["iverilog", "x.v", FAULTS / f"{bench}.v"], check=True)
        assert subprocess.check_output(["vvp", "a.out"], text=True).strip().endswith(wanted)


def test_ports_come_in_the_order_of_xls():
    valid = {"pipeline_stages": 1, "input_valid_signal": "go", "output_valid_signal": "done"}
    function = xopt.load(FAULTS / "fn.ir")
    assert header(hardware(function, **valid).verilog).endswith("(clk, go, x, y, out, done)")
    made = hardware(function, like_xls=True, **valid)
    assert header(made.verilog).endswith("(clk, go, x, y, done, out)") and xopt.prove_verilog(made)
    made = hardware(xopt.load(FAULTS / "two_sends.ir"), like_xls=True, generator="combinational")
    assert header(made.verilog).endswith("(a_rdy, b_rdy, in, in_vld, a, a_vld, b, b_vld, in_rdy)")


FORK = """proc m() {
    k = literal(value=7)
    sy = send(t, k, channel=y)
    sz = send(sy, k, channel=z)
    x = receive(t, channel=a)
    }"""


@pytest.mark.parametrize(("like_xls", "sent"), [(False, 2), (True, 1)])
def test_in_xls_a_send_waits_for_every_receive_of_its_stage(like_xls, sent):
    episode = play(network("a in; y out; z out", FORK), {"a": [1]}, 9, like_xls=like_xls, **BARE)
    assert len(episode.sent["y"]) == sent


@pytest.mark.parametrize(("like_xls", "valid"), [(False, 0), (True, 1)])
def test_in_xls_a_send_does_not_wait_for_another_of_its_stage(like_xls, valid):
    made = hardware(network("a in; y out; z out", FORK), like_xls=like_xls, **BARE)
    inputs = {"a": [0], "a_vld": [1], "y_rdy": [0], "z_rdy": [0]}
    assert xopt.evaluate_block(block_ir(made), inputs).outputs["z_vld"][0].bits == valid
    assert xopt.prove_verilog(made)


def test_in_xls_a_reply_comes_a_stage_after_its_request():
    package = xopt.load(FAULTS / "ring.ir")
    stages = [hardware(package, like_xls=it).schedules["p"].stages for it in (False, True)]
    assert stages == [1, 2]


def test_flops_within_a_design_that_needs_none_wait_for_the_flag():
    text = (FAULTS / "fifo_spelled.ir").read_text()
    package = xopt.parse(text.replace("bypass=true", "bypass=true, input_flop_kind=skid"))
    cycles = [play(package, {"in": [5]}, 5, like_xls=it, **BARE).cycles["out"] for it in (0, 1)]
    assert cycles == [[0], [1]]
    assert any("`mid` are built only with --like-xls" in it for it in remarks(hardware(package)))


def test_the_flop_kind_is_that_of_the_proc_that_uses_the_channel():
    leaf = (FAULTS / "leaf.ir").read_text().replace("flop_kind=none", "flop_kind=flop", 1)
    p = xopt.ProcBuilder("outer")
    p.spawn(xopt.parse(leaf), p.input("a", 32), p.output("y", 32))
    assert play(p.build(), {"a": [5]}, 5, like_xls=True).cycles["y"] == [1]


@pytest.mark.parametrize("seed", range(4))
def test_any_proc_is_proved_and_keeps_its_streams(seed):
    options = xopt.CodegenOptions(like_xls=True, reset="rst", worst_case_throughput=0)
    package = random_proc(seed, polls=seed % 2)
    built = xopt.build(package, options=options, passes=[], cycles=60, simulator="amaranth")
    assert (built.proof.status, built.comparison.mismatch) == ("proved", None)


@pytest.mark.parametrize("flop", [False, True])
def test_a_single_value_output_is_a_wire(flop):
    body = "proc m() {\nx = receive(t, channel=a)\ns = send(x_t, x_d, channel=y)\n}"
    package = network("a in; y out kind=single_value", body)
    options = {"like_xls": True, "flop_inputs": False, "flop_outputs": flop}
    made = hardware(package, **options)
    assert made.to_json()["register_bits"] == 8 * flop and xopt.prove_verilog(made)
    assert play(package, {"a": [3, 4]}, 9, **options).sent["y"] == [4]


@pytest.mark.parametrize(
    ("constraint", "options", "cycle"),
    [
        ("in:recv:out:send:3:3", {}, 3),
        ("in:recv:out:send:2:none", {"pipeline_stages": 5, "split_ops": False}, 2),
        ("out:send:in:recv:none:-1", {}, 1),
    ],
)
def test_io_constraints_set_the_latency(constraint, options, cycle):
    package = xopt.load(FAULTS / "leaf.ir")
    episode = play(package, {"in": [5]}, 9, io_constraints=constraint, **options, **BARE)
    assert (episode.sent["out"], episode.cycles["out"]) == ([6], [cycle])


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("in:recv:out:send:3:3 --pipeline_stages=2", 2, "at least 3 stages after the receive"),
        ("out:send:in:recv:1:1", 2, "must be at least 1 stage after the send on `out`"),
        ("in:recv:out:send:3", 2, "is not of the form"),
        ("in:recv:out:send:3:2", 2, "the minimum is above the maximum"),
        ("in:recv:nowhere:send:1:1", 2, "there is no channel `nowhere`"),
        ("in:send:out:send:1:1", 0, "has no effect"),
    ],
)
def test_an_io_constraint_that_cannot_hold_says_why(run, flags, code, message):
    result = run("codegen", FAULTS / "leaf.ir", "--io_constraints", *flags.split())
    assert (result[0], message in result[2]) == (code, True)


def test_no_node_takes_the_name_of_a_state_element(run):
    assert run("opt", FAULTS / "state_name.ir", "-o", "out.ir")[0] == 0
    lines = Path("out.ir").read_text().splitlines()
    assert [" state_read(" in line for line in lines if line.startswith("  count:")] == [True]
