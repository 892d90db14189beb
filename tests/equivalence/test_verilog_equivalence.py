"""`equiv` on Verilog: right RTL is proved, and wrong RTL is refuted with a counterexample."""

from pathlib import Path

import pytest
from support import CORPUS, ROOT, function_of, functions_of

import xopt
from xopt import builder as b

TIMER = """
module timer(input clk, rst, enable, output tick);
  reg [5:0] left;
  assign tick = enable && left == 0;
  always @(posedge clk)
    if (rst || tick) left <= 49;
    else if (enable) left <= left - 1;
endmodule"""

PIPELINE = """
module f(input clk, rst, in_vld, input [7:0] x, y, output reg [7:0] out, output reg out_vld);
  reg [7:0] square, late;
  reg valid;
  always @(posedge clk) begin
    if (in_vld) {square, late} <= {x * x, y};
    if (valid) out <= square + late;
    {valid, out_vld} <= rst ? 0 : {in_vld, valid};
  end
endmodule"""


@pytest.fixture
def equiv(run):
    def equiv(design, verilog, *flags):
        Path("a.ir").write_text(design if isinstance(design, str) else str(xopt.Package.of(design)))
        Path("b.sv").write_text(verilog)
        return run("equiv", "a.ir", "b.sv", *flags)

    return equiv


def module(body, ports="input [7:0] x, y, output [7:0] out"):
    return f"module f({ports});\n{body}\nendmodule"


@pytest.mark.parametrize("name", ["bitonic_sort8", "csr_file", "mac_requant", "rv32i_decoder"])
def test_xls_verilog_equals_its_ir(run, name):
    case = CORPUS / "designs" / name
    assert run("equiv", case / "xls_opt.ir", case / "xls.v") == (0, "", "proved equivalent\n")


def test_wrong_rtl_is_refuted_on_the_one_input_that_shows_it(equiv, run):
    design, ports = function_of(lambda x: x + x, x=32), "input [31:0] x, output [31:0] out"
    assert equiv(design, module("assign out = x << 1;", ports))[0] == 0
    code, call, said = equiv(design, module("assign out = x * 7 == 861 ? 0 : x << 1;", ports))
    assert (code, call) == (1, "bits[32]:0x7b\n")
    assert "out is bits[32]:0xf6 in the first, bits[32]:0x0 in the second" in said
    assert run("eval", "a.ir", "--input", call.strip())[1] == "bits[32]:0xf6\n"
    assert "bits[32]:0x0 in the first" in run("equiv", "b.sv", "a.ir")[2]


@pytest.mark.parametrize(
    ("ports", "body", "code"),
    [
        ("input [7:0] a, input [4:0] t, output [4:0] out", "assign out = {a[7:4], t[0]};", 0),
        ("input [7:0] a, input [4:0] t, output [4:0] out", "assign out = {a[3:0], t[0]};", 1),
        ("input [7:0] a, input [3:0] t_0, input t_1, output [3:0] p, output q", "assign p = a[7:4], q = t_1;", 0),
    ],
)  # fmt: skip
def test_tuples_and_arrays_lie_on_ports_as_xls_lays_them(equiv, ports, body, code):
    design = function_of(
        lambda a, t: b.tuple_(b.array_index(a, 1), b.tuple_index(t, 1)),
        a=xopt.array_of(xopt.bits(4), 2),
        t=xopt.tuple_of(xopt.bits(4), xopt.bits(1)),
        unused=3,
    )
    assert equiv(design, module(body, ports))[0] == code


@pytest.mark.parametrize(
    ("ports", "message"),
    [
        ("input [7:0] x, output [7:0] out", "the parameter `y` has 8 bits, and `f` has no port for it"),
        ("input [7:0] x, y, output [8:0] out", "the result has 8 bits, and `f` gives it 9"),
        ("input [7:0] x, y, z, output [7:0] out", "`f` has no parameter for the input `z`"),
    ],
)  # fmt: skip
def test_ports_that_do_not_match_are_refused(equiv, ports, message):
    body = "assign out = x + z;" if "z" in ports else "assign out = x;"
    code, _, said = equiv(function_of(lambda x, y: x + y, x=8, y=8), module(body, ports))
    assert (code, said) == (2, f"b.sv:1:8: error: {message}\n")


def test_an_x_that_can_reach_the_output_is_a_difference(equiv):
    design = function_of(lambda x: x, x=8, y=8)
    assert equiv(design, module("wire [7:0] t = y[0] ? x : 'x; assign out = y[0] ? t : x;"))[0] == 0
    verilog = module("assign out = y < 200 ? x : 'x;")
    code, call, said = equiv(design, verilog)
    assert (code, xopt.parse_calls(call, design)[0][1].bits >= 200) == (1, True)
    assert "for some value of an `x` (see b.sv:2:" in said
    assert "that `xopt import` gives to `x`, they are proved equal" in said
    assert (
        equiv(design, verilog, "--assume", "y < 200")[2] == "proved equivalent, assuming y < 200\n"
    )


def test_the_asserts_of_the_first_design_can_be_assumed(equiv, run):
    strict, plain = functions_of(
        lambda t, x: b.tuple_(b.assert_(t, b.ult(x, 16), "small"), x),
        lambda t, x: b.tuple_(t, x),
        t=xopt.TOKEN,
        x=8,
    )
    verilog = module(
        "assign out = x[3:0]; always_comb assert (x < 9);", "input [7:0] x, output [7:0] out"
    )
    assert equiv(strict, verilog)[0] == 1
    assert equiv(strict, verilog, "--assume-asserts")[0] == 0
    assert equiv(plain, verilog, "--assume-asserts")[0] == 1
    assert run("equiv", "b.sv", "a.ir", "--assume-asserts")[0] == 0


def test_a_pipeline_is_compared_at_its_latency(equiv):
    said = "proved equivalent at a latency of 2 cycles, assuming rst == 0; in_vld == 1\n"
    assert equiv(function_of(lambda x, y: x * x + y, x=8, y=8), PIPELINE) == (0, "", said)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("square + late", "square - late", "out is"),
        ("square + late", "square + y", "at a latency of 1 cycle"),
        ("if (valid) out", "if (in_vld) out", "out is"),
        ("if (valid) out", "if (out_vld || !in_vld) out", "out is"),
        ("{x * x, y}", "{x * x, y | late}", "some values in other cycles"),
        ("{in_vld, valid}", "{in_vld, in_vld}", "out_vld follows in_vld"),
    ],
)
def test_a_wrong_pipeline_is_refuted(equiv, right, wrong, message):
    code, _, said = equiv(
        function_of(lambda x, y: x * x + y, x=8, y=8), PIPELINE.replace(right, wrong)
    )
    assert (code, message in said) == (1, True), said


def test_a_pipeline_that_xopt_writes_equals_its_function(run):
    design = ROOT / "examples" / "arbiter.ir"
    flags = (
        "--pipeline-stages=3",
        "--reset=rst",
        "--input-valid-signal=in_vld",
        "--output-valid-signal=out_vld",
    )
    assert run("codegen", design, *flags, "-o", "arbiter.v")[0] == 0
    assert run("equiv", design, "arbiter.v")[2].startswith(
        "proved equivalent at a latency of 4 cycles"
    )


def test_a_block_is_compared_in_every_cycle_and_for_all_time(equiv, run):
    design = (ROOT / "examples" / "timer.ir").read_text()
    counting_up = (
        TIMER.replace("left == 0", "left == 49").replace("<= 49", "<= 0").replace("- 1", "+ 1")
    )
    assert equiv(design, counting_up) == (0, "", "proved equivalent\n")
    code, trace, said = equiv(design, TIMER.replace("49", "4"))
    assert (code, "`tick` is bits[1]:0x0 in the first, bits[1]:0x1 in the second" in said) == (
        1,
        True,
    )
    Path("trace.txt").write_text(trace)
    run("import", "b.sv", "-o", "b.ir")
    shown = {
        run("eval", it, "--inputs-for-all-channels", "trace.txt")[:2] for it in ("a.ir", "b.ir")
    }
    assert [code for code, _ in shown] == [0, 0]


@pytest.mark.parametrize(
    ("body", "code", "message"),
    [
        ("always @(posedge clk) q <= rst ? 7 : d;", 0, "proved equivalent\n"),
        ("always @(posedge clk) q <= rst ? 6 : d;", 1, "in cycle 0"),
        ("initial q = 7; always @(posedge clk) q <= d;", 1, "`q` is bits[8]:0x7 in the first"),
        ("always @(posedge clk or posedge rst) if (rst) q <= 7; else q <= d;", 1, "`q` is"),
        ("always @(posedge clk) q <= rst ? 7 : d == 99 ? 'x : d;", 1, "some value of an `x`"),
        ("reg stuck; always @(posedge clk) {stuck, q} <= {stuck, rst ? 8'd7 : d ^ {8{stuck}}};", 0, "assuming `stuck` at 0 on power-up"),
    ],
)  # fmt: skip
def test_registers_and_resets(equiv, body, code, message):
    design = (ROOT / "tests" / "clocked.ir").read_text()
    verilog = module(body, "input clk, rst, input [7:0] d, output reg [7:0] q")
    found, _, said = equiv(design, verilog, "--top", "flop")
    assert (found, message in said) == (code, True), said


def test_a_proc_is_refused(equiv):
    code, _, said = equiv((ROOT / "tests" / "clocked.ir").read_text(), TIMER)
    assert (code, "only a function or a block can be compared" in said) == (2, True)
