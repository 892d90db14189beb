"""XLS's flags and files, IR from its older releases, and the example flows."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from procs import numbers
from support import ROOT, function_of, header, needs

import xopt
from xopt import builder as b

EXAMPLES = ROOT / "examples"
SEQUENCER, VALUES = EXAMPLES / "sequencer.ir", EXAMPLES / "sequencer.txt"
WEIGHED = "weighed : {\n  bits[24]:0x1\n  bits[24]:0x2\n  bits[24]:0x30\n  bits[24]:0x400\n}\n"


@pytest.mark.parametrize(
    "words",
    [
        "eval --ticks=9 --backend=serial_jit --inputs_for_all_channels",
        "eval --optimize_ir --ticks=-1 --logtostderr --inputs_for_all_channels",
        "sim --verilog_simulator=amaranth --reset=rst --pipeline_stages=2 --stalls=0.5 --channel_values_file",
    ],
)
def test_procs_run_with_xls_flags(run, words):
    assert run(*words.split(), VALUES, SEQUENCER)[:2] == (0, WEIGHED)


def test_expected_streams_are_checked(run):
    Path("samples").write_text("(0, 2)\n(0, 3)\n")
    Path("gains").write_text("[5, 6, 7]")
    words = (
        "eval",
        SEQUENCER,
        "--inputs_for_channels=samples=samples,gains=gains",
        "--expected_outputs_for_channels=weighed=out",
    )
    for text, code, said in [
        ("10\n15", 0, ""),
        ("10\n16", 1, "value 1: expected bits[24]:0x10"),
        ("10\n15\n1", 1, "got nothing"),
    ]:
        Path("out").write_text(text)
        result = run(*words)
        assert (result[0], said in result[2]) == (code, True)


def test_expected_results_are_checked(run):
    Path("wanted").write_text("bits[8]:3\nbits[8]:9\n")
    assert run("eval", "add.ir", "--input=1; 2", "--expected=bits[8]:3", "--nouse_llvm_jit")[0] == 0
    assert run("eval", "add.ir", "--input=1; 3", "--expected=bits[8]:3")[0] == 1
    assert run("eval", "add.ir", "--input=1; 2", "--expected_file=wanted")[0] == 1


def test_equiv_takes_xls_exit_codes_and_prints_a_trace_that_eval_takes(run):
    Path("other.ir").write_text(SEQUENCER.read_text().replace("init={1}", "init={2}"))
    assert run("equiv", SEQUENCER, SEQUENCER, "--match_exit_code=7")[0] == 7
    code, trace, _ = run("equiv", SEQUENCER, "other.ir", "--mismatch_exit_code=255")
    Path("trace").write_text(trace)
    first, second = (
        run("eval", it, "--inputs_for_all_channels=trace") for it in (SEQUENCER, "other.ir")
    )
    assert (code, first[0], second[0], first[1] == second[1]) == (255, 0, 0, False)


def test_activation_count_asks_only_for_a_bounded_proof(run):
    timer = (EXAMPLES / "timer.ir").read_text()
    for name in ("5000", "5001"):
        Path(name).write_text(timer.replace("value=49", f"value={name}"))
    assert run("equiv", "5000", "5001", "--activation_count=3")[::2] == (
        0,
        "the first 3 cycles are proved equal, but induction fails\n",
    )
    assert run("equiv", "5000", "5001", "--timeout=1s")[0] == 3


def test_passes_can_be_listed_and_skipped(run):
    assert {"lift", "state"} <= set(run("opt", "--list_passes")[1].split())
    counts = [
        run("opt", SEQUENCER, *skip)[1].count("= umul") for skip in ([], ["--skip_passes=state"])
    ]
    assert counts[0] == 1 < counts[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("codegen --add_idle_output", "--add_idle_output=true is not supported"),
        ("codegen --nomulti_proc", "--nomulti_proc=false is not supported: xopt builds the whole"),
        ("codegen --delay_model=tsmc", "--delay-model: invalid choice"),
        ("codegen --no_such_flag", "unrecognized arguments: --no-such-flag"),
        ("opt --passes_bisect_limit=3", "`xopt reduce`"),
        ("opt --skip_passes=bdd_cse", "there is no pass `bdd_cse`"),
        ("eval --ticks=3", "--ticks is for procs and blocks"),
        ("sim --signature_file=s", "give `xopt sim` the IR"),
    ],
)  # fmt: skip
def test_a_flag_that_cannot_be_honoured_is_refused_by_name(run, words, message):
    code, out, err = run(*words.split(), "add.ir")
    assert (code, out, message in err) == (2, "", True)


def signature(design, **options):
    return " ".join(xopt.Hardware(design, options=xopt.CodegenOptions(**options)).signature.split())


def test_the_signature_describes_the_ports():
    design = function_of(
        lambda wire: b.tuple_(b.array_index(wire, 0)), wire=xopt.array_of(xopt.bits(4), 2)
    )
    four = "type_enum: BITS bit_count: 4"
    assert signature(design) == (
        'module_name: "f" data_ports { direction: PORT_DIRECTION_INPUT name: "wire_" width: 8 '
        f"type {{ type_enum: ARRAY array_size: 2 array_element {{ {four} }} }} }} "
        'data_ports { direction: PORT_DIRECTION_OUTPUT name: "out" width: 4 '
        f"type {{ type_enum: TUPLE tuple_elements {{ {four} }} }} }} combinational {{ }}"
    )
    assert signature(design, pipeline_stages=2, reset="r", input_valid_signal="go").endswith(
        'clock_name: "clk" reset { name: "r" asynchronous: false active_low: false reset_data_path: true } '
        'pipeline { latency: 3 initiation_interval: 1 pipeline_control { valid { input_name: "go" } } }'
    )
    assert (
        'streaming { flow_control: CHANNEL_FLOW_CONTROL_READY_VALID data_port_name: "weighed" '
        'ready_port_name: "weighed_rdy" valid_port_name: "weighed_vld" }'
    ) in signature(xopt.load(SEQUENCER))


@needs("iverilog")
def test_names_that_are_keywords_or_collide_stay_correct():
    text = (
        SEQUENCER.read_text()
        .replace("gains", "clk")
        .replace("weighed", "samples_vld")
        .replace("phase", "always")
    )
    built = xopt.build(
        xopt.parse(text), options=xopt.CodegenOptions(reset="input", pipeline_stages=2), cycles=40
    )
    assert built.comparison.mismatch is None
    assert header(built.verilog).endswith(
        "(clk, input_, samples, samples_vld, clk__1, samples_vld_rdy, samples_rdy, samples_vld__1, samples_vld_vld)"
    )


OLD_PROC = '''package p
chan a(bits[8], id=4, kind=streaming, ops=receive_only, flow_control=none, metadata="""""")
chan y(bits[8], id=9, kind=streaming, ops=send_only, flow_control=none, metadata="""module_port {{ flopped: true }}""")
proc m{} {{
  got: (token, bits[8]) = receive(t, {}, id=1, pos=0,3,11)
  after: token = tuple_index(got, index=0)
  x: bits[8] = tuple_index(got, index=1)
  sum: bits[8] = add(total, x)
  sent: token = send(after, sum, {})
  {}
}}'''


@pytest.mark.parametrize(
    ("header", "ending"),
    [
        ("(t: token, total: bits[8], init=3)", "next (sent, sum)"),
        ("(t: token, total: bits[8], init={3})", "next (sent, sum)"),
        ("(t: token, total: bits[8], init={token, 3})", "next (sent, sum)"),
        ("(t: token, total: bits[8], init={token, 3})", "n: () = next_value(param=total, value=sum)"),
        ("<a: bits[8] streaming in, y: bits[8] out kind=streaming>(t: token, total: bits[8], init={token, 3})", "n: () = next_value(state_read=total, value=sum)"),
    ],
)  # fmt: skip
def test_procs_of_older_releases_are_read(header, ending):
    names = ("channel=a", "channel=y") if "<" in header else ("channel_id=4", "channel_id=9")
    package = xopt.parse(OLD_PROC.format(header, *names, ending))
    assert "pos=[(0,3,11)]" in str(package)
    for it in (package, xopt.parse(str(package))):
        assert numbers(xopt.evaluate_procs(it, {"a": [1, 2]})) == {"y": [4, 6]}


def test_functions_and_blocks_of_older_releases_are_read():
    package = xopt.parse("""package p
    fn f(t: token, s: bits[1], x: bits[4]) -> bits[4] {
      seen: token = cover(t, s, label="seen")
      ret y: bits[4] = priority_sel(s, cases=[x])
    }
    top block b(clk: clock, n: bits[1], q: bits[1]) {
      reg r(bits[1], reset_value=1, asynchronous=true, active_low=true)
      n: bits[1] = input_port(name=n)
      w: () = register_write(n, register=r, reset=n)
      v: bits[1] = register_read(register=r)
      q: () = output_port(v, name=q)
    }""")
    outcomes = xopt.evaluate(xopt.parse(str(package)).function("f"), [[None, 0, 5], [None, 1, 5]])
    assert [(it.value.bits, it.events) for it in outcomes] == [(0, ()), (5, (("cover", "seen"),))]
    assert (
        '#![reset(port="n", asynchronous=true, active_low=true)]\n  reg r(bits[1], reset_value=1)'
        in str(package)
    )


def example(*command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {key: it for key, it in os.environ.items() if key != "PYTEST_CURRENT_TEST"} | {
        "PATH": path
    }
    return subprocess.run(
        command, cwd=folder, env=environment, check=True, capture_output=True, text=True
    ).stdout


@needs("make")
@needs("yosys")
def test_the_makefile_flow_reaches_a_netlist(tmp_path):
    example("make", f"OUT={tmp_path}", folder=EXAMPLES / "yosys")
    assert "SB_LUT4" in (tmp_path / "cells.txt").read_text()
    assert "latency: 4" in (tmp_path / "mac_unit.sig.textproto").read_text()


@needs("iverilog")
def test_the_cocotb_example_passes(tmp_path):
    assert "PASS=1 FAIL=0" in example(
        sys.executable, EXAMPLES / "cocotb_sequencer.py", folder=tmp_path
    )


def test_the_amaranth_example_accumulates(tmp_path):
    assert (
        example(sys.executable, EXAMPLES / "amaranth_design.py", folder=tmp_path) == "total: 123\n"
    )
