"""The flags that XLS's Bazel rules and builds pass to `opt_main` and `codegen_main`."""

import re
import subprocess
from pathlib import Path

import pytest
from support import ROOT, lint, needs

import xopt
from xopt.cli.output import RECORDS
from xopt.codegen.block_ir import block_ir
from xopt.sim.traffic import Traffic

FAULTS, SEQUENCER = ROOT / "corpus/faults/xls", ROOT / "examples/sequencer.ir"
DEFAULTS = """--register_merge_strategy=IdentityOnly --emit_sv_types=True --codegen_version=0
--fifo_module=xls_fifo_wrapper --materialize_internal_fifos=False --add_invariant_assertions=true
--add_idle_output=False --multi_proc=TRUE --preserve_ports --merge_on_mutual_exclusion=true
--source_annotation_strategy=none --ffi_fallback_delay_ps=0 --use_fdo=f --fdo_iteration_number=5
--reset= --module_name= --delay_model= --ram_configurations= --io_constraints= --assert_format=
--input_valid_signal= --output_block_ir_path= --pipeline_stages=0 --flop_inputs=True --opt_level=3
--ir_interface_proto=add.interface.binpb --find_bounds_strategy=sdc"""
CHECKED = """package p
top fn f(x: bits[1]) -> bits[1] {
  t: token = after_all()
  a: token = assert(t, x, message="say \\"no\\"\\n", label="is_set")
  b: token = trace(a, x, format="seen", data_operands=[])
  ret y: bits[1] = not(x)
}"""


def test_the_defaults_of_xls_change_nothing(run):
    assert run("codegen", "add.ir", *DEFAULTS.split()) == run("codegen", "add.ir")


def test_opt_takes_the_command_line_of_its_bazel_rule(run):
    words = """add.ir --delay_model=asap7 --enable_resource_sharing=false --output_path add.opt.ir
    --alsologto add.log --opt_options_used_textproto_file add.textproto"""
    code, _, said = run("opt", *words.split())
    top = xopt.load("add.opt.ir").entity().name
    assert code == 0 and "all proved" in said and Path("add.log").read_text() == said
    assert Path("add.textproto").read_text().splitlines() == [
        f'top: "{top}"',
        'ir_path: "add.ir"',
        "opt_level: 2",
        "enable_resource_sharing: false",
        'delay_model: "asap7"',
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("opt add.ir -pipeline_proto p.binpb", "--pipeline_proto=p.binpb is not supported"),
        ("opt add.ir --alsologto add.ir", "would replace this input"),
        ("opt add.ir add.ir -o out --alsologto log", "--alsologto takes one input"),
        ("codegen add.ir --arc_worst_case_throughput=w:r=2", "use --worst_case_throughput"),
    ],
)
def test_what_bazel_may_pass_in_vain_is_refused_by_name(run, words, cause):
    code, _, said = run(*words.split())
    assert code == 2 and cause in said


def test_every_file_that_bazel_expects_is_written(run):
    files = [f"--{name}={name}" for name in RECORDS]
    words = ("--pipeline_stages=2", "--reset=rst", "--like_xls", "--output_verilog_path=x.v")
    Path("in.ir").write_text((FAULTS / "turn_taking.ir").read_text().replace("depth=0", "depth=1"))
    assert run("codegen", "in.ir", *words, *files)[0] == 0
    text = {name: " ".join(Path(name).read_text().split()) for name in RECORDS}
    assert "pipeline { latency: 1 initiation_interval: 1 }" in text["output_signature_path"]
    assert "pipeline_stages: 2" in text["scheduling_options_used_textproto_file"]
    assert 'reset: "rst"' in text["codegen_options_used_textproto_file"]
    registers = xopt.load("output_block_ir_path").block().declarations
    assert f"flop_count: {sum(it.type.width for it in registers)} " in text["block_metrics_path"]
    scheduled = re.findall(r'node: "(.*?)"', text["output_schedule_path"])
    assert len(scheduled) == sum(
        len(it.nodes) for it in xopt.load("output_schedule_ir_path").entities
    )
    assert all(f" {name}: " in text["output_schedule_ir_path"] for name in scheduled)

    spans = r"source_span \{ line_start: (\d+).*?verilog_span \{ line_start: (\d+) line_end: (\d+)"
    lines, cited = Path("x.v").read_text().splitlines(), {}
    for source, first, last in re.findall(spans, text["output_verilog_line_map_path"]):
        cited[int(source)] = cited.get(int(source), "") + "".join(lines[int(first) : int(last) + 1])
    assert (
        "+ 8'd1" in cited[8]
        and 'source_file: "turn_taking.x"' in text["output_verilog_line_map_path"]
    )


@pytest.mark.parametrize("more", [{}, {"reset_active_low": True, "reset_asynchronous": True}])
def test_the_block_ir_does_what_the_hardware_does(more):
    options = xopt.CodegenOptions(reset="top", pipeline_stages=2, **more)
    hardware = xopt.Hardware(xopt.load(SEQUENCER), options=options)
    traffic = Traffic(hardware, 0.3, 0)
    for _ in range(2):
        traffic.play({"samples": [*range(1, 9)], "gains": [0x030201]}, 20)
    block = xopt.parse(str(block_ir(hardware)))
    inputs = {
        name: [xopt.Value(type_, it) for it in traffic.trace.column(name.rstrip("_"))]
        for name, type_ in xopt.boundary(block, "in").items()
    }
    for name, values in xopt.evaluate_block(block, inputs).outputs.items():
        assert [it.bits for it in values] == [*traffic.trace.column(name)]


def test_the_signature_of_a_proc_counts_its_stages_and_flops():
    options = xopt.CodegenOptions(pipeline_stages=3, flop_outputs_kind="zerolatency")
    signature = xopt.Hardware(xopt.load(FAULTS / "leaf.ir"), options=options).signature
    assert "pipeline { latency: 3 initiation_interval: 1 }" in " ".join(signature.split())


@needs("iverilog")
@needs("verilator")
def test_asserts_take_a_format_and_guards(run):
    Path("in.ir").write_text(CHECKED)
    form = 'always @(posedge {clk}) if (!{rst} && !{condition}) begin : {label} $display("{message}"); end'
    flags = ("--assertion_macro_names=CHECK,!QUIET", "--simulation_macro_name=SHOW", "--reset=r")
    words = ("-o", ".", "--pipeline_stages=1", f"--assert_format={form}", "--simulator=icarus")
    code, _, err = run("build", "in.ir", *words, *flags, "--cycles=9", "--no-report")
    assert (code, "Verilog proved" in err, lint("in.v")) == (0, True, "")
    Path("tb.v").write_text(
        "module tb; reg c = 0, x = 1; f d(c, 1'b0, x, y); "
        "initial repeat (4) begin #1 c = 1; #1 c = 0; x = !x; end endmodule"
    )
    for macros, wanted in ("", ""), ("-DCHECK", 'say "no"'), ("-DCHECK -DQUIET -DSHOW", "seen"):
        command = f"iverilog {macros} in.v tb.v && vvp a.out"
        shown = subprocess.check_output(command, shell=True, text=True)
        assert set(shown.splitlines()) - {""} == {wanted} - {""}


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--assert_format={clk}", "has {clk}, but the module has no such signal"),
        ("--assert_format={clock}", "`clock`"),
        ("--assertion_macro_names=A B", "`A B` is not the name of a Verilog macro"),
        ("--codegen_version=3", "--codegen_version=3 is not supported"),
        ("--ram_configurations=m:1RW:a:b:c", "is for the channels of procs"),
    ],
)
def test_a_wrong_value_is_refused(run, flag, message):
    Path("in.ir").write_text(CHECKED)
    code, _, err = run("codegen", "in.ir", flag)
    assert (code, message in err) == (2, True)


@pytest.mark.parametrize(
    ("words", "note"),
    [
        ("codegen add.ir --worst-case-throughput 2", "--worst-case-throughput has no effect"),
        ("sim add.ir --input=1;2 --simulator=amaranth --reset=r", "--reset has no effect"),
        ("codegen add.ir --noflop_inputs", "--no-flop-inputs has no effect, since the design is comb"),
        ("codegen add.ir --pipeline_stages=1 --reset_active_low", "since there is no --reset"),
        (f"codegen {FAULTS}/leaf.ir --like-xls --noflop_inputs", "each channel's `flop_kind` decides"),
        (f"codegen {FAULTS}/leaf.ir --output_port_name=y", "since `myleaf` is a proc"),
    ],
)  # fmt: skip
def test_a_flag_without_effect_says_so(run, words, note):
    code, _, err = run(*words.split())
    assert (code, note in err, err.count("no effect")) == (0, True, 1)


def test_a_flag_with_an_effect_gets_no_note(run):
    flags = (
        "--reset=r --reset_active_low --noflop_inputs --flop_outputs_kind=skid --noreset_data_path"
    )
    assert "no effect" not in run("codegen", SEQUENCER, *flags.split())[2]
