"""Procs in the interpreter and as hardware."""

import subprocess
from random import Random

import pytest
from procs import network, numbers, play, random_proc, recorded
from support import CORPUS, SIMULATORS, cases, header, needs

import xopt
from xopt import CodegenOptions
from xopt.circuits.netlist import ON
from xopt.codegen import stages
from xopt.interp.procs import Runtime
from xopt.ir.network import Network

BARE = {"flop_inputs": False, "flop_outputs": False}
RELAY = """proc m() {
  x = receive(t, channel=a)
  square = umul(x_d, x_d)
  sent = send(x_t, square, channel=y)
}"""


@cases("procs")
def test_the_interpreter_gives_xls_streams(case):
    package, inputs, ticks, outputs = recorded(case)
    assert xopt.evaluate_procs(package, inputs, ticks).outputs == outputs


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_a_network_gives_xls_streams_under_stalls(simulator):
    package, inputs, ticks, outputs = recorded(CORPUS / "procs" / "delta_network")
    options = CodegenOptions(pipeline_stages=2, reset="rst")
    run = xopt.simulate_procs(
        package, inputs, ticks, stalls=0.4, simulator=simulator, options=options
    )
    assert (run.outputs, run.deadlock) == (outputs, None)


@pytest.mark.parametrize("seed", range(60))
def test_no_stall_pattern_drops_repeats_or_reorders(seed):
    package, random = random_proc(seed, polls=seed % 3 == 0), Random(seed)
    kinds = ["flop", "skid", "zerolatency"]
    options = {
        "pipeline_stages": random.randint(1, 4),
        "worst_case_throughput": random.choice([1, 2, 0]),
        "flop_inputs": random.random() < 0.5,
        "flop_outputs": random.random() < 0.5,
        "flop_inputs_kind": random.choice(kinds),
        "flop_outputs_kind": random.choice(kinds),
        "reset": random.choice([None, "rst"]),
    }
    inputs = {name: [random.randrange(256) for _ in range(2000)] for name in "ab"}
    episode = play(package, inputs, 300, random.choice([0.2, 0.5]), seed, **options)
    flat = Network(package, package.proc())
    runtime = Runtime(flat, episode.samples if flat.timing_dependent else None)
    runtime.feed(inputs)
    runtime.run(300)
    assert sum(map(len, episode.sent.values())) > 10
    for name, sent in episode.sent.items():
        common = min(len(sent), len(runtime.outputs[name]))
        assert sent[:common] == runtime.outputs[name][:common]
        assert common > len(sent) - 16  # an activation under way has not yet told its samples


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("kind", ["flop", "skid", "zerolatency"])
def test_a_transaction_passes_in_every_cycle(count, kind):
    options = {"pipeline_stages": count, "flop_inputs_kind": kind, "flop_outputs_kind": kind}
    episode = play(network("a in; y out", RELAY), {"a": range(20)}, 40, **options)
    latency = count - 1 + 2 * (kind != "zerolatency")
    assert episode.cycles["y"] == list(range(latency, latency + 20))


@pytest.mark.parametrize("config", ["", "fifo_depth=0", "fifo_depth=1", "fifo_depth=3"])
def test_a_network_passes_a_transaction_in_every_cycle(config):
    procs = RELAY.replace("=y", "=c") + "\n" + RELAY.replace(" m(", " n(").replace("=a", "=c")
    cycles = play(network(f"a in; y out; c both {config}", procs), {"a": range(20)}, 40).cycles["y"]
    assert cycles == list(range(cycles[0], cycles[0] + 20))


def test_a_slow_state_loop_takes_the_cycles_that_it_is_allowed():
    package = network("a in; y out", """proc m(s: bits[8], init={3}) {
      x = receive(t, channel=a)
      p = umul(s, s)
      q = umul(p, x_d)
      sent = send(x_t, q, channel=y)
      w = next_value(state_element=s, value=q)
    }""")  # fmt: skip
    options = {"clock_period_ps": 2, "delay_model": "unit", **BARE}
    with pytest.raises(xopt.XoptError, match=r"(?s)path: p .* -> q .*--worst-case-throughput 2"):
        play(package, {}, 1, **options | {"clock_period_ps": 1})
    episode = play(
        package,
        {"a": [1, 3, 5]},
        20,
        **options | {"clock_period_ps": 1, "worst_case_throughput": 2},
    )
    assert episode.sent["y"] == [9, 243, 243 * 243 * 5 % 256]
    first, second, third = episode.cycles["y"]
    assert second - first == third - second == 2


def test_a_send_waits_for_the_send_that_its_token_follows():
    package = network("y out; z out", """proc m(s: bits[8], init={0}) {
      first = send(t, s, channel=y)
      second = send(first, s, channel=z)
    }""")  # fmt: skip
    cycles = play(package, {}, 200, 0.5, **BARE).cycles
    assert len(cycles["z"]) > 20
    assert all(y <= z for y, z in zip(cycles["y"], cycles["z"], strict=False))


def test_min_delay_sets_the_stages():
    package = network(
        "a in; y out",
        RELAY.replace("sent = send(x_t", "late = min_delay(x_t, delay=3)\nsent = send(late"),
    )
    assert play(package, {"a": [2]}, 9, **BARE).cycles["y"] == [3]
    with pytest.raises(xopt.XoptError, match=r"(?s)`min_delay`.*--pipeline-stages 4"):
        play(package, {}, 1, pipeline_stages=2)


ASK = """proc m() {
  x = receive(t, channel=a)
  asked = send(x_t, x_d, channel=question)
  r = receive(asked, channel=answer)
  sent = send(r_t, r_d, channel=y)
}
proc server() {
  q = receive(t, channel=question)
  twice = add(q_d, q_d)
  told = send(q_t, twice, channel=answer)
}"""


@pytest.mark.parametrize("count", [1, 3])
def test_a_request_and_its_response_share_an_activation(count):
    package = network("a in; y out; question both; answer both fifo_depth=0", ASK)
    assert play(package, {"a": range(9)}, 200, 0.3, pipeline_stages=count).sent["y"] == list(
        range(0, 18, 2)
    )


def test_a_ring_of_wires_is_refused():
    package = network("a in; y out; question both fifo_depth=0; answer both fifo_depth=0", ASK)
    with pytest.raises(xopt.XoptError, match=r"combinational loop through .*question.*give a FIFO"):
        xopt.to_verilog(package)


def test_initial_values_keep_a_ring_going():
    package = network("y out; ring both initial_values={1,2,4} fifo_depth=3 bypass=false", """proc m() {
      x = receive(t, channel=ring)
      shown = send(x_t, x_d, channel=y)
      twice = add(x_d, x_d)
      back = send(x_t, twice, channel=ring)
    }""")  # fmt: skip
    assert numbers(xopt.evaluate_procs(package, {}, 6)) == {"y": [1, 2, 4, 2, 4, 8]}
    jammed = xopt.simulate_procs(package, {}, 6, simulator="amaranth")
    assert "a FIFO may be too shallow" in jammed.deadlock
    roomy = xopt.parse(str(package).replace("fifo_depth=3", "fifo_depth=4"))
    assert numbers(xopt.simulate_procs(roomy, {}, 6, simulator="amaranth")) == {
        "y": [1, 2, 4, 2, 4, 8]
    }


def test_a_deadlock_names_the_channels_and_an_exhausted_input_is_none():
    stuck = ASK.replace(
        "asked = send(x_t, x_d,", "no = ne(x_d, x_d)\nasked = send(x_t, x_d, predicate=no,"
    )
    channels = "a in; y out; question both; answer both"
    run = xopt.evaluate_procs(network(channels, stuck), {"a": [1, 2]})
    assert run.deadlock == "`m` waits on `answer`, `server` waits on `question`"
    assert xopt.evaluate_procs(network(channels, ASK), {"a": [1, 2]}).deadlock is None


@pytest.mark.parametrize(
    ("channels", "procs", "message"),
    [
        ("a both; y out", RELAY, "channel `a` is unconnected: `m` receives on it, but no proc sends"),
        ("a in; y both", RELAY, "channel `y` is unconnected: `m` sends on it, but no proc receives"),
        ("a in; y out", f"{RELAY}\n{RELAY.replace(' m(', ' n(')}", "two procs that receive on it, `m` and `n`"),
    ],
)  # fmt: skip
def test_a_badly_connected_channel_is_refused(channels, procs, message):
    for job in (xopt.to_verilog, lambda package: xopt.evaluate_procs(package, {})):
        with pytest.raises(xopt.XoptError, match=rf"<text>:\d+:\d+: .*{message}"):
            job(network(channels, procs))


def test_single_value_channels_have_no_handshake():
    package = network("a in; gain in kind=single_value; y out; last out kind=single_value", """proc m() {
      g = receive(t, channel=gain)
      x = receive(g_t, channel=a)
      p = umul(x_d, g_d)
      sent = send(x_t, p, channel=y)
      shown = send(x_t, x_d, channel=last)
    }""")  # fmt: skip
    options = CodegenOptions(reset="rst", pipeline_stages=2)
    assert (
        header(xopt.to_verilog(package, options=options))
        == "m(clk, rst, a, a_vld, gain, y_rdy, a_rdy, y, y_vld, last)"
    )
    inputs, expected = {"a": [1, 2, 5], "gain": [3]}, {"y": [3, 6, 15], "last": [5]}
    assert numbers(xopt.evaluate_procs(package, inputs)) == expected
    assert (
        numbers(
            xopt.simulate_procs(package, inputs, stalls=0.5, simulator="amaranth", options=options)
        )
        == expected
    )
    assert (
        xopt.build(package, options=options, simulator="amaranth", cycles=60).comparison.mismatch
        is None
    )


def test_a_stateless_proc_can_be_combinational():
    options = CodegenOptions(generator="combinational", streaming_channel_valid_suffix="_valid")
    assert (
        header(xopt.to_verilog(network("a in; y out", RELAY), options=options))
        == "m(a, a_valid, y_rdy, a_rdy, y, y_valid)"
    )
    with pytest.raises(xopt.XoptError, match="needs the register"):
        xopt.to_verilog(recorded(CORPUS / "procs" / "gcd_fsm")[0], options=options)


WATCHED = RELAY.replace("square =", """three = literal(value=3)
  fine = ne(x_d, three)
  checked = assert(x_t, fine, message="100% \\"three\\"")
  pair: (bits[8], bits[1]) = tuple(x_d, fine)
  told = trace(checked, fine, format="got {:#x} {{{}}} 5%", data_operands=[x_d, pair])
  seen = cover(fine, label="seen")
  square =""")  # fmt: skip


@needs("iverilog")
@needs("yosys")
def test_effects_run_in_simulation_and_stay_out_of_synthesis(tmp_path):
    package, options = (
        network("a in; y out", WATCHED),
        CodegenOptions(reset="rst", pipeline_stages=2),
    )
    run = xopt.simulate_procs(package, {"a": [26, 3]}, stalls=0.5, options=options)
    events = [("trace", "got 0x1a {(26, 1)} 5%"), ("cover", "seen"), ("assert", '100% "three"')]
    for it in (run, xopt.evaluate_procs(package, {"a": [26, 3]})):
        assert sorted(event for _, event in it.events) == sorted(events)
    (tmp_path / "m.v").write_text(xopt.to_verilog(package, options=options))
    (tmp_path / "tb.v").write_text(run.testbench())
    script = "iverilog m.v tb.v && vvp -n a.out && yosys -q -p 'synth; write_verilog flat.v' m.v"
    printed = subprocess.run(
        script, shell=True, cwd=tmp_path, check=True, capture_output=True, text=True
    ).stdout
    assert [printed.count(it) for it in (events[0][1], events[2][1], "PASS")] == [1, 1, 1]
    assert "three" not in (tmp_path / "flat.v").read_text()


@needs("verilator")
@needs("yosys")
@pytest.mark.parametrize("asynchronous", [False, True])
def test_verilog_passes_lint_and_has_no_latch(tmp_path, asynchronous):
    options = CodegenOptions(
        pipeline_stages=2, reset="rst_n", reset_active_low=True, reset_asynchronous=asynchronous
    )
    for package in (
        recorded(CORPUS / "procs" / "delta_network")[0],
        network("a in; y out", WATCHED),
        random_proc(3, True),
    ):
        (tmp_path / "m.v").write_text(xopt.to_verilog(package, "m", options=options))
        script = "verilator --lint-only -Wall -Wno-DECLFILENAME m.v && yosys -q -p 'proc; check -assert; select -assert-none t:*latch*' m.v"
        subprocess.run(script, shell=True, cwd=tmp_path, check=True)


@pytest.mark.parametrize("seed", range(12))
def test_build_compares_ports_where_timing_must_be_equal(seed):
    options = CodegenOptions(
        pipeline_stages=1 + seed % 2, reset="rst", reset_asynchronous=seed % 4 == 1
    )
    comparison = xopt.build(
        random_proc(seed, seed % 3 == 0), options=options, simulator="amaranth", cycles=60
    ).comparison
    assert (comparison.mismatch, comparison.notes, comparison.cycles) == (None, (), 60)
    assert comparison.waves["after"].column("rst").count(1) == 2


def test_the_comparison_says_what_it_compared():
    package = network("a in; y out", RELAY)
    assert (
        "comparing every port on every cycle" in xopt.build(package, cycles=30).comparison.summary()
    )
    assert "comparing each channel's stream" in xopt.compare(package, package, cycles=30).summary()


@pytest.mark.parametrize(
    ("old", "new", "port"),
    [
        ("umul(x_d, x_d)", "add(x_d, x_d)", "y"),
        ("sent = send(x_t, square,", "no = ne(x_d, x_d)\nsent = send(x_t, square, predicate=no,", "y"),
        ("sent =", "ok = ugt(x_d, square)\nwarned = assert(t, ok, message=\"m\")\nsent =", "assert"),
    ],
)  # fmt: skip
def test_a_different_proc_is_a_mismatch(old, new, port):
    pair = [network("a in; y out", text) for text in (RELAY, RELAY.replace(old, new))]
    for first, second in (pair, pair[::-1]):
        assert xopt.compare(first, second, simulator="amaranth", cycles=40).mismatch.port == port


def test_hardware_that_repeats_a_value_is_a_mismatch(monkeypatch):
    package = random_proc(1)
    monkeypatch.setattr(
        stages, "unless", lambda condition: ON if "done" in str(condition) else ~condition
    )
    assert xopt.compare(package, package, simulator="amaranth", cycles=100).mismatch


def test_procs_that_take_different_numbers_of_ticks_agree():
    slow = network("a in; y out", """proc m(s: bits[8], busy: bits[1], init={0, 0}) {
      idle: bits[1] = not(busy)
      x = receive(t, predicate=idle, channel=a)
      square = umul(s, s)
      sent = send(x_t, square, predicate=busy, channel=y)
      keep = next_value(state_element=s, value=x_d)
      flip = next_value(state_element=busy, value=idle)
    }""")  # fmt: skip
    assert (
        xopt.compare(network("a in; y out", RELAY), slow, simulator="amaranth", cycles=50).mismatch
        is None
    )
