"""The sweep of the clock period."""

import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from libraries import CELLS
from support import ROOT, function_of, needs

import xopt
from xopt import builder as b
from xopt.mapping.forms import Form
from xopt.proof.answers import Answers

MAC = """package p
top fn mac(x: bits[4], y: bits[4], z: bits[8]) -> bits[8] {
  product: bits[8] = umul(x, y)
  ret sum: bits[8] = add(product, z)
}"""
PROC = """package p
top proc total<i: bits[8] in, o: bits[8] out>(sum: bits[8], init={0}) {
  chan_interface i(direction=receive, kind=streaming)
  chan_interface o(direction=send, kind=streaming)
  start: token = after_all()
  got: (token, bits[8]) = receive(start, channel=i)
  after: token = tuple_index(got, index=0)
  x: bits[8] = tuple_index(got, index=1)
  square: bits[8] = umul(x, x)
  sum: bits[8] = state_read(state_element=sum)
  more: bits[8] = add(sum, square)
  sent: token = send(after, more, channel=o)
  kept: () = next_value(state_element=sum, value=more)
}"""


def explored(run, design, *flags):
    Path("in.ir").write_text(design)
    code, out, err = run("explore", "in.ir", "--json", "e.json", *flags)
    assert code == 0, err
    return json.loads(Path("e.json").read_text()), out


@pytest.mark.parametrize(("design", "flags"), [
    (MAC, "--no-flop-inputs --assume x<9 --skip-passes share,lift --clock-margin-percent 10"),
    (MAC, "--liberty cells.lib -O 1"),
    (MAC, "--target fpga"),
    (PROC, "--reset rst"),
], ids=["flags", "liberty", "fpga", "proc"])  # fmt: skip
def test_each_point_is_what_build_makes_with_its_flags(run, design, flags):
    Path("cells.lib").write_text(CELLS)
    found, _ = explored(run, design, "--points", 3, *flags.split())
    assert found["points"][0]["stages"] == 1 < found["points"][-1]["stages"]
    for point in found["points"]:
        quick = ["--cycles", 1, "--no-report", "--json", "b.json"]
        assert run("build", "in.ir", "-o", "out", *quick, *point["flags"])[0] == 0
        built = json.loads(Path("b.json").read_text())
        hardware = built["hardware"]
        assert built["estimate"]["after"] == point["estimate"]
        assert [len(it["stages"]) for it in hardware["schedules"].values()] == [point["stages"]]
        assert all(hardware[key] == point[key] for key in ("latency", "register_bits"))


def test_the_sweep_ends_at_the_shortest_period_and_proves_nothing(monkeypatch):
    monkeypatch.setattr(Form, "proved", None)
    monkeypatch.setattr(Answers, "expect", None)
    found = xopt.explore(xopt.parse(MAC), points=2)
    assert "Nothing was proved" in str(found)
    slowest, fastest = (it.clock_period_ps for it in found.points)
    again = xopt.explore(xopt.parse(MAC), periods=[fastest // 2, slowest])
    assert again.points == found.points[:1]
    assert f"this works: --clock-period-ps {fastest}" in again.unmet[fastest // 2]


def test_workers_give_the_same_table_and_plot(run):
    outputs = [
        (explored(run, MAC, "--periods", "400,150,90", "-j", jobs, "-o", "p.svg"), Path("p.svg").read_text())
        for jobs in (1, 2)
    ]  # fmt: skip
    assert outputs[0] == outputs[1]


def test_dominated_points_are_marked_in_the_table_and_the_plot():
    found = xopt.explore(xopt.parse(MAC), periods=[9000, 8000, 120])
    assert [it.dominated for it in found.points] == [True, False, False]
    assert ["dominated" in it for it in str(found).splitlines()[1:4]] == [True, False, False]
    svg = ElementTree.fromstring(replace(found, _file="<a b>.ir").to_svg())
    dots = svg.findall(".//{*}circle[@class]")[:3]
    assert [it.get("class") for it in dots] == ["dominated", "best", "best"]
    slow, fast = ({key: int(it.get(key)) for key in ("cx", "cy")} for it in dots[1:])
    assert fast["cx"] < slow["cx"] and fast["cy"] < slow["cy"]  # faster, and larger
    assert "xopt build '<a b>.ir'" in "".join(svg.itertext())


def test_wires_have_one_point():
    (point,) = xopt.explore(xopt.Package.of(function_of(lambda x: b.reverse(x), x=4))).points
    assert (point.stages, point.estimate.delay_ps) == (1, 0)


@needs("yosys")
def test_synthesis_measures_each_point(run):
    found, table = explored(run, MAC, "--periods", 400, "--synth")
    (point,) = found["points"]
    assert point["synthesis"]["flip_flops"] == point["register_bits"] == 24
    assert "Yosys transistors" in table


@pytest.mark.parametrize(("words", "cause"), [
    (["add.ir", "--periods", "1"], "this works: --clock-period-ps"),
    (["add.ir", "--periods", "0"], "must be positive"),
    (["add.ir", "--periods", "1ns"], "not a whole number"),
    (["add.ir", "--points", "1"], "at least 2"),
    (["add.ir", "--delay-model", "unit"], "counts ops"),
    (["add.ir", "-o", "plot.png"], "SVG"),
    ([ROOT / "examples" / "timer.ir"], "is a block"),
])  # fmt: skip
def test_bad_usage(run, words, cause):
    code, _, err = run("explore", *words)
    assert code == 2
    assert cause in err
