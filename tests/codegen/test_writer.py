"""The Verilog as its reader and a linter meet it."""

import re
import subprocess
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from support import CORPUS, ROOT, cases, function_of, header, lint, needs

import xopt
from xopt import CodegenOptions
from xopt import builder as b
from xopt.fuzzing.campaign import random_package
from xopt.fuzzing.subject import random_pipeline

FAULTS = CORPUS / "faults" / "verilog"
PIPELINE = CodegenOptions(
    pipeline_stages=3, reset="rst", input_valid_signal="go", output_valid_signal="done"
)


def modules(text):
    return re.findall(r"^module (\w+)", text, re.MULTILINE)


@pytest.fixture
def written(tmp_path):
    def written(design, **keywords):
        (path := tmp_path / "design.v").write_text(xopt.to_verilog(design, **keywords))
        return path

    return written


def test_the_manual_shows_what_is_written():
    (shown,) = re.findall(r"(?s)```verilog\n(.*?)```", (ROOT / "docs" / "hardware.md").read_text())
    assert xopt.to_verilog(xopt.load(ROOT / "examples" / "timer.ir")).endswith(shown)


@pytest.mark.parametrize(
    ("expression", "verilog"),
    [
        (lambda x, y: (x + y) ^ ~x, "(x + y) ^ ~x"),
        (lambda x: b.sign_ext(x, 12), "{{4{x[7]}}, x}"),
        (lambda x, y: ~b.eq(x, y), "x != y"),
        (lambda x, y: ~b.ne(x, y), "x == y"),
        (lambda x: b.concat(b.literal(1, 1), b.literal(2, 2), x), "{3'd6, x}"),
        (lambda x, y, s: b.sel(s, [x, y, x + y], x - y), "select4x8(s, x, y, x + y, x - y)"),
    ],
)
def test_short_expressions_are_inline(expression, verilog):
    text = xopt.to_verilog(function_of(expression, x=8, y=8, s=2))
    assert f"  assign out = {verilog};\n" in text
    assert ("case (index)" in text) == verilog.startswith("select")


def test_a_long_statement_is_wrapped_between_its_terms():
    s, words = b.param("s", 4), [b.param(f"a_rather_long_name{i}", 9) for i in range(4)]
    picked = b.one_hot_sel(s, [b.concat(it[:4], it[5:]) for it in words])
    lines = xopt.to_verilog(xopt.Function("f", [s, *words], picked)).splitlines()
    assert max(map(len, lines)) <= 100
    assert all(line.count("{") == line.count("}") for line in lines)


def test_source_lines_are_cited_where_they_change():
    package = xopt.parse("""package p
file_number 0 "src/main.x"
file_number 1 "lib.x"
fn f(x: bits[4]) -> bits[4] {
  first: bits[4] = neg(x, pos=[(0,6,2)])
  second: bits[4] = add(first, x, pos=[(0,6,9)])
  ret third: bits[4] = not(second, pos=[(1,2,0)])
}""")
    text = xopt.to_verilog(package)
    assert "Lines are those of main.x." in text
    assert "first = -x;  // line 7\n  wire [3:0] second = first + x;\n" in text
    assert "third = ~second;  // line 3 of lib.x\n" in text


@pytest.mark.parametrize("options", [CodegenOptions(), PIPELINE], ids=["flat", "pipeline"])
def test_a_wire_has_the_name_and_width_of_its_node_in_the_printed_ir(options):
    package = xopt.optimize(xopt.load(CORPUS / "designs" / "gray_code" / "input.ir"), prove=False)
    nodes = re.findall(r"([\w.]+): (.*) = (?!literal)", str(package.package))
    widths = {it.replace(".", "_"): sum(map(int, re.findall(r"\d+", type_))) for it, type_ in nodes}
    text = xopt.to_verilog(package.package, options=replace(options, split_ops=False))
    wires = re.findall(r"^  wire (?:\[(\d+):0\] )?(\w+) =", text, re.MULTILINE)
    assert {name: int(top or 0) + 1 for top, name in wires}.items() <= widths.items()
    assert {name for name, _ in nodes if "." not in name} <= {name for _, name in wires}


def test_each_stage_has_its_logic_and_then_its_registers():
    package = xopt.parse("""package p
fn f(x: bits[8], y: bits[8]) -> bits[8] {
  sum: bits[8] = add(x, y)
  ret square: bits[8] = umul(sum, sum)
}""")
    options = CodegenOptions(
        pipeline_stages=2, reset="rst", input_valid_signal="go", flop_inputs=False, split_ops=False
    )
    _, first, second = re.split(r"// ===== Stage \d\n", xopt.to_verilog(package, options=options))
    assert first.startswith("  wire [7:0] sum = x + y;\n")
    assert "(posedge clk)\n    if (rst) p0_sum <= 8'd0;\n    else if (go) p0_sum <= sum;" in first
    assert second.startswith("  wire [7:0] square = p0_sum * p0_sum;\n")


TWICE = """package p
proc step<a: bits[8] in, y: bits[8] out>() {
  chan_interface a(direction=receive, kind=streaming)
  chan_interface y(direction=send, kind=streaming)
  t: token = literal(value=token)
  got: (token, bits[8]) = receive(t, channel=a)
  NAME: bits[8] = tuple_index(got, index=1)
  negated: bits[8] = neg(NAME)
  sent: token = send(t, negated, channel=y)
}
top proc m<a: bits[8] in, y: bits[8] out>() {
  chan_interface a(direction=receive, kind=streaming)
  chan_interface y(direction=send, kind=streaming)
  chan q(bits[8], id=0, kind=streaming, ops=send_receive, fifo_depth=4)
  chan_interface q(direction=send, kind=streaming)
  chan_interface q(direction=receive, kind=streaming)
  proc_instantiation one(a, q, proc=step)
  proc_instantiation two(q, y, proc=step)
}
"""


def test_a_proc_and_a_fifo_are_written_once():
    text = xopt.to_verilog(xopt.parse(TWICE), options=CodegenOptions(reset="rst"))
    assert sorted(modules(text)) == ["m", "m_fifo1x8", "m_fifo4x8", "m_step"]
    assert (text.count("  m_step u_"), text.count("  m_fifo1x8 u_")) == (2, 2)


def test_a_block_is_written_once():
    package = xopt.parse("""package p
block flip(d: bits[8], q: bits[8]) {
  d: bits[8] = input_port(name=d)
  flipped: bits[8] = not(d)
  q: () = output_port(flipped, name=q)
}
top block m(a: bits[8], z: bits[8]) {
  instantiation one(block=flip, kind=block)
  instantiation two(block=flip, kind=block)
  a: bits[8] = input_port(name=a)
  fed: () = instantiation_input(a, instantiation=one, port_name=d)
  between: bits[8] = instantiation_output(instantiation=one, port_name=q)
  passed: () = instantiation_input(between, instantiation=two, port_name=d)
  back: bits[8] = instantiation_output(instantiation=two, port_name=q)
  z: () = output_port(back, name=z)
}""")
    text = xopt.to_verilog(package)
    assert (modules(text), text.count("  m_flip u_")) == (["m", "m_flip"], 2)


@needs("verilator")
def test_lint_finds_a_wrong_width(written):
    path = written(function_of(lambda x, set: x + set, x=8, set=8))
    assert not lint(path)
    path.write_text(path.read_text().replace("[7:0] x", "[8:0] x"))
    assert "WIDTH" in lint(path)


@needs("verilator")
@pytest.mark.parametrize("name", ["m", "m_step", "u_one", "clk", "a_vld", "p0_fires"])
def test_no_name_hides_another(written, name):
    assert not lint(written(xopt.parse(TWICE.replace("NAME", name))))


@needs("verilator")
def test_a_module_does_not_take_the_name_of_its_port(run):
    design = FAULTS / "port_named_as_module.ir"
    code, _, said = run("codegen", design, "--reset", "rst", "-o", "a.v")
    assert (code, lint("a.v")) == (0, "")
    assert "the module is `checksum_top`" in said
    assert "checksum, checksum_vld" in header(Path("a.v").read_text())
    assert "Verilator refuses" in run("codegen", design, "--module-name", "checksum")[2]


@needs("verilator")
@cases("designs")
def test_designs_pass_lint(written, case):
    assert not lint(written(xopt.load(case / "input.ir")))


@needs("verilator")
@pytest.mark.parametrize("kind", ["function", "proc", "ring", "network"])
@pytest.mark.parametrize("seed", range(5))
def test_random_pipelines_pass_lint(written, kind, seed):
    options = replace(random_pipeline(Random(seed), 1 + seed % 3), worst_case_throughput=0)
    target = ("asic", "fpga")[seed % 2]
    assert not lint(written(random_package(seed, kind=kind), options=options, target=target))


@needs("verilator")
@pytest.mark.parametrize("seed", range(5))
def test_random_blocks_pass_lint_but_for_a_fifo_beside_an_asynchronous_reset(written, seed):
    package = random_package(seed, kind="block")
    is_mixed = "asynchronous=true" in str(package) and "kind=fifo" in str(package)
    warnings = set(re.findall(r"%(\S+):", lint(written(package))))
    assert warnings <= ({"Warning-SYNCASYNCNET", "Error"} if is_mixed else set())


@needs("verilator")
@needs("iverilog")
@needs("yosys")
@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(
    ("design", "options"),
    [
        (CORPUS / "designs" / "crc32_word" / "input.ir", CodegenOptions()),
        (CORPUS / "designs" / "utf8_decode" / "input.ir", PIPELINE),
        (CORPUS / "procs" / "delta_network" / "input.ir", CodegenOptions(reset="rst")),
        (ROOT / "examples" / "timer.ir", CodegenOptions(initial_values=False)),
    ],
    ids=["function", "pipeline", "network", "block"],
)
def test_every_front_end_reads_it(written, design, options, optimize):
    package = xopt.load(design)
    path = written(
        xopt.optimize(package, prove=False).package if optimize else package, options=options
    )
    assert not lint(path)
    assert set(re.findall(r"lint_off (\w+)", path.read_text())) == {"UNUSEDSIGNAL", "SYMRSVDWORD"}
    subprocess.run(["iverilog", "-g2005", "-tnull", path], check=True)
    script = "hierarchy -check -auto-top; proc; check -assert; select -assert-none t:*latch*"
    subprocess.run(["yosys", "-q", "-p", script, path], check=True)
    pytest.importorskip("pyosys")
    assert xopt.read_verilog(path).to_package().name == modules(path.read_text())[0]


@needs("iverilog")
@pytest.mark.parametrize(
    ("flags", "printed"),
    [([], "accepted 8, delivered 5"), (["--idle-in-reset"], "accepted 8, delivered 8")],
)
def test_no_word_is_lost_if_channels_idle_in_reset(run, flags, printed):
    assert run("codegen", FAULTS / "relay.ir", "--reset", "rst", "-o", "relay.v", *flags)[0] == 0
    subprocess.run(["iverilog", "-g2012", "relay.v", FAULTS / "relay_tb.v"], check=True)
    assert printed in subprocess.run(["vvp", "a.out"], capture_output=True, text=True).stdout


@needs("iverilog")
@pytest.mark.parametrize(("flags", "printed"), [([], "0"), (["--no-initial-values"], "x")])
def test_without_initial_values_a_missing_reset_shows(run, flags, printed):
    assert run("codegen", FAULTS / "relay.ir", "--reset", "rst", "-o", "relay.v", *flags)[0] == 0
    Path("tb.v").write_text(
        'module tb; wire v; relay dut(.sink_vld(v)); initial #1 $display("%b", v); endmodule'
    )
    subprocess.run(["iverilog", "relay.v", "tb.v"], check=True)
    assert subprocess.check_output(["vvp", "a.out"], text=True).strip() == printed


@pytest.mark.parametrize("flag", ["--no-initial-values", "--idle-in-reset"])
def test_the_switches_need_a_reset(run, flag):
    code, _, said = run("codegen", FAULTS / "relay.ir", flag)
    assert (code, f"{flag} needs --reset" in said) == (2, True)
