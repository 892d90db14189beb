"""RAMs outside of the design: their ports, timing, signature, model and proof."""

import subprocess
from pathlib import Path

import pytest
from procs import numbers
from support import ROOT, header, lint, needs

import xopt
from xopt import builder as b
from xopt.codegen import rams
from xopt.ir.types import UNIT, bits, tuple_of

MOVER = ROOT / "corpus/faults/xls/ram_mover.ir"
TWO_PORTS, ONE_PORT = "mem:1R1W:rd_req:rd_resp:wr_req:wr_done", "m:1RW:req:resp:done:1"
REQUEST = tuple_of(bits(2), bits(8), bits(2), bits(2), bits(1), bits(1))


def options(ram, **more):
    return xopt.CodegenOptions(**{"reset": "rst", "ram_configurations": ram} | more)


def client():
    """It passes each request on to a RAM of one port with masks, and each word read back."""
    p = xopt.ProcBuilder("client")
    asked, words = p.input("asked", REQUEST), p.output("words", 8)
    req, resp = p.output("req", REQUEST), p.input("resp", tuple_of(bits(8)))
    done = p.input("done", UNIT)
    p.send(req, request := p.receive(asked))
    sent, writes, reads = p.token, b.tuple_index(request, 4), b.tuple_index(request, 5)
    p.receive(done, when=writes)
    p.send(words, b.tuple_index(p.receive(resp, when=reads, after=sent), 0), when=reads)
    return p.build()


@needs("verilator")
@needs("iverilog")
def test_a_design_with_a_ram_builds_and_runs_against_a_verilog_ram(run):
    words = ("--reset=rst", f"--ram_configurations={TWO_PORTS}", "--cycles=60", "--no-report")
    code, _, err = run("build", MOVER, "-o", ".", "--simulator=icarus", *words)
    assert (code, "if the RAM `mem` answers" in err, "no mismatch" in err) == (0, True, True)
    assert not lint("ram_mover.v")
    assert header(Path("ram_mover.v").read_text()).endswith(
        "(clk, rst, mem_rd_data, mem_rd_addr, mem_rd_en, mem_wr_addr, mem_wr_data, mem_wr_en)"
    )
    Path("tb.v").write_text("""module tb;
      reg clk = 0, rst = 1; reg [7:0] words [0:15], q; wire [3:0] ra, wa; wire [7:0] d; integer i;
      mover dut(clk, rst, q, ra, re, wa, d, we);
      always @(posedge clk) begin q <= re ? words[ra] : 8'hx; if (we && !rst) words[wa] <= d; end
      initial begin
        for (i = 0; i < 16; i = i + 1) words[i] = 10 + i;
        repeat (5) begin #1 clk = 1; #1 clk = 0; rst = 0; end
        $display("%0d %0d %0d %0d %0d", words[0], words[1], words[2], words[3], words[4]);
      end endmodule""")
    shown = subprocess.check_output("iverilog tb.v ram_mover.v && vvp a.out", shell=True, text=True)
    assert shown.split() == ["10", "10", "11", "12", "14"]  # a word a cycle, from the second on


@pytest.mark.parametrize("more", [{}, {"like_xls": True}, {"pipeline_stages": 4}])
@pytest.mark.parametrize("stalls", [0, 0.6])
def test_the_model_keeps_masks_and_no_word_is_lost_in_a_stall(stalls, more):
    writes = [(1, 0xAB, 3, 0, 1, 0), (1, 0xCD, 1, 0, 1, 0), (2, 0x77, 3, 3, 1, 1)]
    reads = [(1, 0, 0, 3, 0, 1), (1, 0, 0, 2, 0, 1), (0, 0, 0, 0, 0, 0), (2, 0, 0, 3, 0, 1)]
    inputs, chosen = {"asked": writes + reads * 12}, options(ONE_PORT, **more)
    run = xopt.simulate_procs(client(), inputs, stalls=stalls, options=chosen, simulator="amaranth")
    assert (numbers(run)["words"], run.deadlock) == ([0] + [0xAD, 0xA0, 0x77] * 12, None)


def test_sim_needs_no_values_for_the_channels_of_a_ram(run):
    words = ("--reset=rst", f"--ram_configurations={TWO_PORTS}", "--simulator=amaranth")
    code, out, _ = run("sim", MOVER, "--ticks=2", *words)
    assert (code, out.count("bits[8]:0x0")) == (0, 2)


@pytest.mark.parametrize("more", [{}, {"idle_in_reset": True, "reset_data_path": False}])
def test_one_port_is_proved_and_compared(more):
    built = xopt.build(client(), options=options(ONE_PORT, **more), cycles=80, simulator="amaranth")
    assert (built.proof.status, built.comparison.mismatch) == ("proved", None)
    assert header(built.verilog).endswith(
        "m_rd_data, asked_rdy, words, words_vld, m_addr, m_wr_data, m_wr_mask, m_rd_mask, m_we, m_re)"
    )


def delay_line():
    """As DSLX has it, its state is one tuple: an address for stage 0, and a word for stage 1."""
    p = xopt.ProcBuilder("delay")
    given, shown = p.input("given", 8), p.output("shown", 8)
    rd, word = p.output("rd_req", tuple_of(bits(2), UNIT)), p.input("rd_resp", tuple_of(bits(8)))
    wr, done = p.output("wr_req", tuple_of(bits(2), bits(8), UNIT)), p.input("wr_done", UNIT)
    state = p.state("state", tuple_of(bits(2), bits(8)))
    at, total = b.tuple_index(state, 0), b.tuple_index(state, 1)
    p.send(wr, b.tuple_(at, p.receive(given), b.tuple_()))
    p.send(rd, b.tuple_(at + 2, b.tuple_()))
    p.receive(done)
    p.send(shown, total := total + b.tuple_index(p.receive(word), 0))
    p.next(state, b.tuple_(at + 1, total))
    return p.build()


@pytest.mark.parametrize("inputs", [None, {"given": range(30)}])
def test_build_delivers_if_only_the_optimized_design_fits_its_stages(inputs):
    chosen = options(TWO_PORTS, pipeline_stages=2, split_tuple_ports=True)
    with pytest.raises(xopt.XoptError, match="does not fit 2 stages"):
        xopt.Hardware(delay_line(), options=chosen)
    built = xopt.build(delay_line(), options=chosen, inputs=inputs, cycles=60, simulator="amaranth")
    assert (built.proof.status, built.comparison.mismatch) == ("proved", None)
    assert "as given, the design does not fit" in built.comparison.summary() and built.to_html()
    run = xopt.simulate_procs(built.optimized.package, {"given": range(1, 7)}, options=chosen)
    assert numbers(run)["shown"] == [0, 0, 1, 3, 6, 10]


def test_the_signature_has_the_ram_in_place_of_its_channels():
    text = " ".join(xopt.Hardware(xopt.load(MOVER), options=options(TWO_PORTS)).signature.split())
    assert "channel_interfaces" not in text and "mask" not in text
    assert 'rams { name: "mem" ram_1r1w { r_port { request { name: "rd_req" address {' in text
    assert 'response { name: "rd_resp" data { direction: PORT_DIRECTION_INPUT' in text
    text = " ".join(xopt.Hardware(client(), options=options(ONE_PORT)).signature.split())
    assert 'write_mask { direction: PORT_DIRECTION_OUTPUT name: "m_wr_mask" width: 2' in text


@pytest.mark.parametrize(
    ("name", "fault", "rule"),
    [
        ("choose", lambda asked, more, fewer: fewer, "each word finds room|when idle"),
        ("handshake", lambda net, asked, options: ~asked, "is the request's|after its read"),
    ],
)
def test_the_proof_rejects_wrong_ports(monkeypatch, name, fault, rule):
    monkeypatch.setattr(rams, name, fault)
    proof = xopt.prove_verilog(xopt.Hardware(client(), options=options(ONE_PORT)))
    assert proof.status == "undecided" and any(it in proof.detail for it in rule.split("|"))


@pytest.mark.parametrize(
    ("ram", "more", "message"),
    [
        ("mem", {}, "is not of the form NAME:1RW"),
        (f"{TWO_PORTS}:2", {}, "must be 1"),
        (f"{TWO_PORTS},{TWO_PORTS}", {}, "names `mem` twice"),
        ("m:1R1W:rd_resp:rd_req:wr_req:wr_done", {}, "no output channel `rd_resp`; use rd_req"),
        ("m:1RW:rd_req:rd_resp:wr_done", {}, r"must carry a tuple \(addr, wr_data,"),
        (TWO_PORTS, {"generator": "combinational"}, "a cycle later"),
        (TWO_PORTS, {"pipeline_stages": 2}, r"(?s)1 stage after the send.*--pipeline-stages 3"),
    ],
)
def test_a_ram_that_does_not_fit_is_refused(ram, more, message):
    with pytest.raises(xopt.XoptError, match=message):
        xopt.Hardware(xopt.load(MOVER), options=options(ram, **more))
