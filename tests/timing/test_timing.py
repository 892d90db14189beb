"""The timing engine, cell libraries, and what a clock period does."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
from libraries import CELLS, NAND, cell, liberty
from support import CORPUS, function_of

import xopt
from xopt import CodegenOptions
from xopt import builder as b
from xopt.cli import main
from xopt.codegen.pipelining import Forms
from xopt.gates.network import GateNetwork
from xopt.timing.analysis import Timing
from xopt.timing.liberty import read_cells, read_liberty
from xopt.timing.library import Library, Price
from xopt.timing.sketch import Sketch

PRICES = {"and": (1, 10), "xor": (3, 30), "mux": (3, 30), "fork": (0, 0), "fanout": (1, 4), "chain": (0, 10), "flop": (6, 0)}  # fmt: skip
SIMPLE = Library("simple", "asic", "gates", {k: Price(*it) for k, it in PRICES.items()}, 0)
OSU018 = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
GAIN = CORPUS / "faults" / "timing" / "gain.ir"


def test_arrival_slack_and_fanout():
    network = GateNetwork(SIMPLE.delays)
    x, y, z = network.input(), network.input(), network.input(100)
    shared = network.xor(x, y)
    early, late = network.and_(shared, x), network.and_(shared, z)
    network.and_(y, z)  # nothing reads it, so it loads nothing
    timing = Timing(network, [early, late], SIMPLE)
    assert [timing.at(it) for it in (x, shared, early, late)] == [4, 38, 48, 110]
    assert (timing.area, timing.delay) == (7, 110)
    required = timing.required([(early, 110), (late, 110)])
    assert [required[it >> 1] - timing.at(it) for it in (shared, z)] == [62, 0]


def test_each_bit_has_its_own_time():
    design = function_of(lambda x, y: x + y, x=16, y=16)
    sketch = Sketch(design, SIMPLE)
    times = [sketch.timing.at(it) for it in sketch.bits[design.result]]
    assert times[0] < times[3] < times[15]


def test_a_very_large_op_is_timed_as_one_box():
    design = function_of(lambda x, y: x * y, x=2000, y=2000)
    sketch = Sketch(design, SIMPLE)
    assert len(sketch.network.kinds) < 10_000 and sketch.timing.area > 1_000_000


@pytest.mark.parametrize("text", [CELLS, "\ufeff" + CELLS.replace("\n", "\r\n").replace(" : ", "\t:\t")])  # fmt: skip
def test_cells_are_known_by_their_functions(text, tmp_path):
    (tmp_path / "cells.lib").write_bytes(text.encode())
    cells = read_cells(tmp_path / "cells.lib").prices
    assert [cells[it] for it in ("nand", "xor", "mux")] == [(4, 80), (9, 150), (11, 180)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"cells.lib:1: not a Liberty file"),
        (CELLS[:-3], r"cells.lib:\d+: not a Liberty file"),
        ("module top; endmodule", r"cells.lib:1: not a Liberty file"),
        (liberty(cell("inv", 1, "!A", "A", 1)), "no NAND or NOR gate"),
        (liberty(NAND.replace("area : 4", "area : big")), "cannot read `nand`"),
        (liberty(NAND.replace("(A B)'", "(A &")), "cannot read `nand`"),
        (liberty(NAND.replace("cell_", "no_")), "`nand`: it has no tables"),
    ],
    ids=range(7),
)
def test_a_bad_library_is_refused(text, message, tmp_path):
    (tmp_path / "cells.lib").write_text(text)
    with pytest.raises(xopt.XoptError, match=message):
        read_liberty(tmp_path / "cells.lib")


@pytest.mark.skipif(not OSU018.exists(), reason="needs Debian's qflow-tech-osu018")
def test_build_works_in_a_real_library(tmp_path):
    assert read_liberty(OSU018).prices["flop"].area == 96
    arguments = [str(GAIN), "-o", str(tmp_path), "--json", str(tmp_path / "report.json")]
    assert main(["build", *arguments, "--liberty", str(OSU018), "--cycles", "5", "--synth"]) == 0
    report = json.loads((tmp_path / "report.json").read_text())
    before, after = report["estimate"]["before"], report["estimate"]["after"]
    assert after["area"] < before["area"] / 2 and after["delay_ps"] < 1.2 * before["delay_ps"]
    assert report["hardware"]["proof"] == "proved"
    real = report["synthesis"]["after"]
    assert after["area"] == pytest.approx(real["area"], rel=0.35)
    assert after["delay_ps"] == pytest.approx(real["delay_ps"], rel=0.35)
    assert "gain_sum32 u_biased" in (tmp_path / "gain.v").read_text()


@pytest.mark.parametrize("options", [{"delay_model": "sky130"}, {}])
def test_a_library_is_for_an_asic_and_replaces_the_model(options):
    with pytest.raises(xopt.XoptError, match="--liberty"):
        given = CodegenOptions(liberty="cells.lib", **options)
        xopt.to_verilog(function_of(lambda x: -x, x=4), target="fpga", options=given)


def test_opt_estimates_both_sides():
    estimate = xopt.optimize(xopt.load(GAIN), prove=False).to_json()["estimate"]
    assert estimate["after"]["area"] < 0.6 * estimate["before"]["area"]
    assert estimate["after"]["delay_ps"] > 0


def test_one_stage_takes_what_the_estimate_says():
    design = function_of(lambda x, y: b.shll(x + y, y[:3]) - x, x=12, y=12)
    options = CodegenOptions(pipeline_stages=1, flop_inputs=False, flop_outputs=False)
    hardware = xopt.Hardware(design, options=options)
    (delay,) = hardware.schedules["f"].delays_ps
    assert delay == pytest.approx(hardware.estimate.delay_ps, abs=1)


def test_the_gain_stage_needs_fewer_stages_at_slower_clocks():
    package = xopt.optimize(xopt.load(GAIN), prove=False).package
    for period, most in (350, 4), (420, 3), (700, 2):
        found = xopt.Hardware(package, options=CodegenOptions(clock_period_ps=period)).schedules
        assert found["gain"].stages <= most and max(found["gain"].delays_ps) <= period


def test_a_slower_clock_never_gives_more_stages_or_more_area():
    design = function_of(lambda x, y, z: b.umul(x, y, 16) + z, x=8, y=8, z=16)
    found = [
        Forms([design], CodegenOptions(clock_period_ps=it, operators="build"), "asic").best()
        for it in range(130, 900, 70)
    ]
    assert found[0].schedule.stages > 3 and found[-1].schedule.stages == 1
    for faster, slower in pairwise(found):
        assert slower.schedule.stages <= faster.schedule.stages
        assert slower.area <= faster.area
