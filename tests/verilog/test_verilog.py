"""Reading Verilog: what it means, what is refused, and the commands that take it."""

import json
from pathlib import Path

import pytest
import pythondata_cpu_picorv32
import pythondata_cpu_serv
from rtl import RandomModule, differences_from_icarus
from support import ROOT, needs

import xopt
from xopt.circuits.blocks import reset_of

COUNTER = """\
// Counts up to LIMIT.
module counter #(parameter LIMIT = 9) (input clk, input rst, input en, output reg [7:0] count);
  always @(posedge clk)
    if (rst) count <= 3;
    else if (en) count <= count == LIMIT ? 0 : count + 1;
endmodule
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(ports, body, name="m.sv", **options):
        Path(name).write_text(f"module m({ports});\n{body}\nendmodule\n")
        return xopt.read_verilog(name, **options).to_package()

    return read


def outputs(package, port="q", **inputs):
    return [it.bits for it in xopt.evaluate_block(package, inputs).outputs[port]]


@needs("iverilog")
@pytest.mark.parametrize("seed", range(10))
def test_a_random_module_runs_as_in_icarus(seed, tmp_path):
    (tmp_path / "dut.v").write_text(str(RandomModule(seed)))
    assert not differences_from_icarus(tmp_path / "dut.v")


@needs("iverilog")
def test_a_module_that_runs_otherwise_in_icarus_is_noticed(tmp_path):
    text = "module dut(input a, output q); assign q = `ifdef SYNTHESIS ~ `endif a; endmodule"
    (tmp_path / "dut.v").write_text(text)
    assert differences_from_icarus(tmp_path / "dut.v")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("typedef struct packed {logic hi; logic [1:0] lo;} t; t s; assign s = a; assign q = {s.lo, s.hi};", [0, 2, 4, 6, 1, 3, 5, 7]),
        ("function automatic [3:0] f(input [2:0] v); for (int i = 0; i < 3; i++) if (v[i]) return i; return 9; endfunction assign q = f(a);", [9, 0, 1, 0, 2, 0, 1, 0]),
        ("assign q = a inside {[1:2], 3'b11?} ? $countones(a) : 8;", [8, 1, 1, 8, 8, 8, 2, 2 + 1]),
        ("logic [3:0] t [0:7]; for (genvar i = 0; i < 8; i++) assign t[i] = i * i; assign q = t[a];", [0, 1, 4, 9, 0, 9, 4, 1]),
        ("always_comb casez (a) 3'b1??: q = 1; 3'b01?: q = 2; 3'b001: q = 3; 3'b000: q = 4; endcase", [4, 3, 2, 2, 1, 1, 1, 1]),
        ("logic t; always_comb begin q = 5; if (a[0]) t = a[1]; if (a[0]) q = t; end", [5, 0, 5, 1, 5, 0, 5, 1]),
        ("assign q[0] = 1; assign q[3:1] = a & q[2:0];", [1, 3, 1, 7, 1, 3, 1, 15]),
        ("assign q = 3'sd3 ** $signed(a);", [1, 3, 9, 11, 0, 0, 0, 0]),
    ],
)  # fmt: skip
def test_system_verilog(read, body, expected):
    assert outputs(read("input [2:0] a, output logic [3:0] q", body), a=range(8)) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("assign q = a[0] ? 4'bx : 4'd6;", [6, 6, 6, 6]),
        ("assign q = {2'bx1, a};", [4, 5, 6, 7]),
        ("wire [1:0] undriven; assign q = {undriven, a};", [0, 1, 2, 3]),
        ("always_comb unique case (a) 0: q = 7; 1: q = 8; 2: q = 9; endcase", [7, 8, 9, 9]),
        ("always_comb begin q = 1; unique case (a) 0: q = 7; 1: q = 8; endcase end", [7, 8, 1, 1]),
    ],
)
def test_an_x_is_given_a_value(read, body, expected):
    assert outputs(read("input [1:0] a, output logic [3:0] q", body), a=range(4)) == expected


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("always @* if (a) q = d;", "`q` is a latch"),
        ("always_latch if (a) q <= d;", "`q` is a latch"),
        ("always_comb if (a) q = d;", "`q` is a latch"),
        ("always_comb case ({a, b}) 0: q = d; 1, 2: q = 1; endcase", "`q` is a latch"),
        ("assign q = a ? d : q;", "combinational loop through q"),
        ("logic r; always @(posedge a) r <= d; always @(posedge b) q <= r;", "several clocks, `a` and `b`"),
        ("always @(negedge a) q <= d;", "falling edge"),
        ("wire g = a & b; always @(posedge g) q <= d;", "gated or divided clock"),
        ("always @(posedge a) q <= a ^ d;", "the clock `a` is also used as data"),
        ("always @(posedge a or posedge b) if (b) q <= d; else q <= ~q;", "must load a constant"),
        ("wire r = b & d; always @(posedge a or posedge r) if (r) q <= 0; else q <= ~q;", "must be a one-bit input"),
        ("assign q = a ? d : 1'bz;", "tri-state"),
        ("wire w; bufif1 g(w, d, a); assign q = w;", "tri-state"),
        ("wire w; assign w = a; assign w = b; assign q = w;", "more than one driver"),
        ("logic r; always @(posedge a) r <= b; always @(posedge a) r <= d; always @(posedge a) q <= r;", "more than one driver"),
        ("missing inner(a, q);", "unknown module 'missing'"),
        ("assign q = ;", "expected expression"),
        ("reg [31:0] r [0:1 << 27]; always @(posedge a) r[b] <= d; assign q = r[d];", "--max-type-bits"),
    ],
)  # fmt: skip
def test_what_cannot_be_read_is_refused_at_its_line(read, body, message):
    with pytest.raises(xopt.XoptError, match=rf"^m\.sv:2:\d+: .*{message}"):
        read("input a, b, d, output logic q", body)


def test_an_inout_port_is_refused(read):
    with pytest.raises(xopt.XoptError, match=r"^m\.sv:2:\d+: `q` is a tri-state port"):
        read("input a,\ninout q", "")


@pytest.mark.parametrize(
    ("body", "reset", "expected"),
    [
        ("always @(posedge clk) if (rst) q <= 5; else q <= q + 1;", ("rst", False, False), [5, 6, 7, 5]),
        ("always @(posedge clk) begin q <= q + 1; if (first || rst) q <= 5; end", ("rst", False, False), [5, 6, 7, 5]),
        ("always @(posedge clk) q <= q + 4'd1 | {4{~rst}};", ("rst", True, False), [15, 15, 15, 0]),
        ("always @(posedge clk or posedge rst) if (rst) q <= 5; else q <= q + 1;", ("rst", False, True), [5, 6, 5, 5]),
        ("always @(posedge clk) if (first) q <= 5; else q <= q + 1;", None, [0, 1, 2, 3]),
        ("initial q = 9; always @(posedge clk) if (rst) q <= 5; else q <= q + 1;", None, [9, 10, 11, 5]),
    ],
)  # fmt: skip
def test_a_register_starts_at_its_initial_value_or_its_reset_value_or_zero(
    read, body, reset, expected
):
    package = xopt.parse(str(read("input clk, rst, first, output reg [3:0] q", body)))
    assert reset_of(package.block()) == reset
    assert outputs(package, rst=[0, 0, 1, 0], first=[0]) == expected


def test_a_memory_is_an_array_and_its_contents_are_found_beside_the_source(read):
    Path("rtl").mkdir()
    Path("rtl/words.hex").write_text("11 22 33 44\n")
    body = 'reg [7:0] m [0:3]; initial $readmemh("words.hex", m);'
    body += "always @(posedge clk) if (a == 1) m[2][3:0] <= 9; assign q = m[a];"
    package = read("input clk, input [1:0] a, output [7:0] q", body, "rtl/m.v")
    assert "(bits[8][4])" in str(package)
    assert outputs(package, a=[2, 1, 2, 3]) == [0x33, 0x22, 0x39, 0x44]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ("always @(posedge clk) if (a[0]) p <= f(a); always @(posedge clk) q <= f(p);", [0, 1, 3, 3]),
        ("always @* p = f(a); always @* q = f(p);", [3, 0, 1, 2]),
    ],
)  # fmt: skip
def test_two_blocks_can_call_one_static_function(read, calls, expected):
    body = f"reg [1:0] p; function [1:0] f(input [1:0] x); f = x + 1; endfunction {calls}"
    package = read("input clk, input [1:0] a, output reg [1:0] q", body)
    clock = {} if "clk" in calls else {"clk": [0]}
    assert outputs(package, a=[1, 2, 3, 0], **clock) == expected


def test_files_keep_the_names_that_they_were_given_by(read, tmp_path):
    Path("store").mkdir()
    Path("store/blob").write_text("module inner(input a, output q); assign q = ~a; endmodule")
    Path("inner.V").symlink_to("store/blob")
    body = "wire w; inner i(a, w); assign q = w ^ b;"
    package = read("input a, b, output q", body, tmp_path / "m.v", sources=["inner.V"])
    assert sorted(package.files.values()) == [str(tmp_path / "m.v"), "inner.V"]


def test_a_register_file_keeps_one_read_port_when_it_is_optimized(read):
    body = "reg [31:0] m [0:7]; always @(posedge clk) m[w] <= d; assign q = a ? m[a] : 0;"
    package = read("input clk, input [2:0] a, w, input [31:0] d, output [31:0] q", body)
    assert str(xopt.optimize(package).package).count("= array_index(") == 1


def test_an_immediate_assertion_becomes_an_assert(read):
    package = read("input [1:0] a", "always_comb if (a[0]) odd: assert (a[1]);")
    assert [it.time for it in xopt.evaluate_block(package, {"a": [0, 3, 1, 2]}).events] == [2]


def test_a_word_of_system_verilog_can_be_a_name_in_a_v_file(read):
    assert outputs(read("input bit, output q", "assign q = ~bit;", "m.v"), bit=[0, 1]) == [1, 0]


@pytest.mark.parametrize(
    "saved",
    [
        COUNTER.replace("\n", "\r\n").encode(),
        COUNTER.encode("utf-8-sig"),
        COUNTER.rstrip().encode(),
        COUNTER.replace("LIMIT.", "LIMIT. \N{COPYRIGHT SIGN}").encode("latin-1"),
    ],
    ids=["crlf", "bom", "no final newline", "latin-1"],
)
def test_how_a_file_was_saved_changes_nothing(run, saved):
    Path("counter.v").write_text(COUNTER)
    clean = run("import", "counter.v")
    Path("counter.v").write_bytes(saved)
    assert run("import", "counter.v") == clean
    assert "reg count_q(bits[8], reset_value=3)" in clean[1]


def test_a_design_in_several_files(run):
    for name, text in {
        "my rtl/types.sv": "package types; typedef logic [3:0] nibble; endpackage",
        "my rtl/top [1].sv": '`include "step.svh"\nmodule top #(N = 1) (input types::nibble a, output types::nibble q);\n  adder #(N * `STEP) add(a, q);\nendmodule',
        "lib/step.svh": "`define STEP (`BASE + 1)",
        "lib/adder.v": "module adder #(parameter K = 0) (input [3:0] a, output [3:0] q);\n  assign q = a + K;\nendmodule",
    }.items():  # fmt: skip
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    words = (
        "import",
        "my rtl/top [1].sv",
        "--source",
        "my rtl/types.sv",
        "-Ilib",
        "-DBASE=2",
        "-GN=2",
    )
    assert outputs(xopt.parse(run(*words)[1]), a=[1]) == [7]
    Path("lib/adder.v").write_text("module adder #(parameter K = 0) (input a, output q);\n?")
    assert run(*words)[2].startswith("lib/adder.v:2:1: error:")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["import", "two.v"], "choose one of counter, other with --top"),
        (["import", "two.v", "--top", "third"], "'third' is not a valid top-level module"),
        (["import", "gone.v"], "gone.v: error: cannot read"),
        (["import", "two.v", "-I", "gone"], "gone: error: there is no such folder"),
        (["import", "two.v", "-G", "LIMIT"], "-G takes NAME=VALUE"),
        (["import", "two.v", "--top", "counter", "-G", "LIMT=1"], "no parameter `LIMT`"),
        (["opt", "add.ir", "-DX"], "are for Verilog"),
        (["opt", "two.v", "add.ir", "-o", "out"], "two.v:2:1: error: this is Verilog"),
        (["import", "x.v", "--source", "two.v", "-o", "two.v"], "would replace this input"),
        (["build", "two.v", "--top", "counter", "-o", "."], "the Verilog would replace this input"),
    ],
)
def test_a_bad_command_is_explained(run, words, message):
    Path("two.v").write_text(COUNTER + "module other; endmodule")
    code, _, said = run(*words)
    assert (code, message in said) == (2, True), said


def test_the_example_in_the_manual_runs(monkeypatch):
    monkeypatch.chdir(ROOT)
    example = (ROOT / "docs" / "verilog.md").read_text().split("```python")[1].split("```")[0]
    names = {}
    exec(example, names)
    assert "module timer" in names["built"].verilog


def test_opt_and_build_take_verilog(run):
    for name in ("counter.v", "OLD.V"):
        Path(name).write_text(COUNTER)
    assert "reg count_q(bits[4], reset_value=3)" in run("opt", "OLD.V")[1]
    assert run("build", "counter.v", "-o", "out", "--no-report", "--json", "r.json")[0] == 0
    rewrites = json.loads(Path("r.json").read_text())["rewrites"]
    assert rewrites["proved"] == rewrites["applied"] > 0
    for result in ("out/counter.opt.ir", "out/counter.v"):
        assert run("equiv", "counter.v", result) == (0, "", "proved equivalent\n")


@pytest.mark.parametrize(
    ("path", "top", "register"),
    [
        (f"{pythondata_cpu_serv.data_location}/rtl/serv_rf_top.v", None, "rf_ram__memory(bits[2][576])"),
        (f"{pythondata_cpu_picorv32.data_location}/picorv32.v", "picorv32", "cpuregs(bits[32][32])"),
    ],
    ids=["serv", "picorv32"],
)  # fmt: skip
def test_a_processor_is_read_with_its_register_file_as_an_array(path, top, register):
    assert f"reg {register}" in str(xopt.parse(str(xopt.read_verilog(path, top).to_package())))
