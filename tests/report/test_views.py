"""Pictures of graphs, synthesis figures, and progress on a terminal."""

import io
import re
import subprocess
import time
from itertools import combinations
from xml.etree import ElementTree

import pytest
from support import CORPUS, ROOT, function_of, needs

import xopt
from xopt import builder as b
from xopt import progress, synthesis
from xopt.cli import main
from xopt.report import layout

DESIGN = r"""package p
top fn f(t: token, a: bits[16], b: bits[16], ok: bits[1]) -> bits[16] {
  one: bits[16] = literal(value=1)
  check: token = assert(t, ok, message="<&amp;\"\\N\001\377")
  slow: bits[16] = umul(a, b)
  fast: bits[16] = xor(a, one)
  ret sum: bits[16] = add(fast, slow)
}"""


def labels(svg):
    return [it.text for it in ElementTree.fromstring(svg).iterfind(".//{*}text[@font-weight]")]


@pytest.mark.parametrize(("options", "names"), [({}, "t a b ok check slow fast sum"), ({"cone": "fast"}, "a fast"), ({"cone": "sum", "depth": 1}, "slow fast sum"), ({"critical_path": True}, "a slow sum"), ({"cone": "one"}, "one")])  # fmt: skip
def test_parts_of_a_graph(options, names):
    assert sorted(labels(xopt.to_svg(xopt.parse(DESIGN), **options))) == sorted(names.split())


@needs("dot")
def test_graphviz_reads_the_dot():
    drawn = subprocess.run(
        ["dot", "-Tsvg"],
        input=xopt.to_dot(xopt.parse(DESIGN)),
        text=True,
        capture_output=True,
        check=True,
    )
    assert drawn.stdout.count('class="edge"') == 7
    assert "xor(a, 1)" in drawn.stdout
    assert not drawn.stderr


def wires_behind_boxes(svg):
    """Return the straight runs of wire that touch a box. Only these cross a column."""
    root = ElementTree.fromstring(svg)
    corners = [[*map(int, re.findall(r"\d+", it.get("transform")))] for it in root.iterfind("{*}g[@transform]")]  # fmt: skip
    assert all(x != u or abs(y - v) > layout.HEIGHT for (x, y), (u, v) in combinations(corners, 2))
    for path in root.iterfind(".//{*}path"):
        for command, text in re.findall(r"([Mhc])([-\d ]+)", path.get("d")):
            *_, dx, dy = [*map(int, text.split())] + [0] * (command == "h")
            if command == "M":
                x, y = dx, dy
                continue
            left, right = sorted((x, x + dx))
            crossed = (top for at, top in corners if left < at + layout.WIDTH and at < right)
            if any(command == "c" or top <= y <= top + layout.HEIGHT for top in crossed):
                yield path.get("d")
            x, y = x + dx, y + dy


@pytest.mark.parametrize("lanes", [10_000, 30])
def test_no_wire_runs_behind_a_box(monkeypatch, lanes):
    monkeypatch.setattr(layout, "_MOST_LANES", lanes)
    svg = xopt.to_svg(xopt.load(CORPUS / "designs" / "fp16_add" / "input.ir"))
    assert not [*wires_behind_boxes(svg)]
    assert ("v-3v6" in svg) == (lanes == 30)  # past the limit, long wires are stubs
    assert [*wires_behind_boxes(svg.replace(f"h{layout.WIDTH}", f"h{layout.PITCH * 3}"))]


def test_a_cone_finds_every_node_of_the_file():
    package = xopt.load(ROOT / "examples" / "checksum.ir")
    text = (ROOT / "examples" / "checksum.ir").read_text()
    for name in set(re.findall(r"(\w+): [^=\n]* = ", text)) - {"byte"}:
        assert name in labels(xopt.to_svg(package, cone=name))
    with pytest.raises(xopt.XoptError, match="in each of `absorb`, `step`; choose one with --top"):
        xopt.to_svg(package, cone="byte")


def test_an_empty_picture_is_an_error():
    with pytest.raises(xopt.XoptError, match="empty: the critical path does not pass through"):
        xopt.to_svg(xopt.parse(DESIGN), cone="ok", critical_path=True)
    with pytest.raises(xopt.XoptError, match="empty: `f` has no logic"):
        xopt.to_dot(xopt.parse("package p fn f() -> bits[1] { ret k: bits[1] = literal(value=1) }"), critical_path=True)  # fmt: skip


@pytest.mark.parametrize("options", [{}, {"delay_model": "sky130"}])
def test_a_picture_has_the_delay_of_the_hardware_through_its_calls(options):
    package, options = xopt.load(ROOT / "examples" / "checksum.ir"), xopt.CodegenOptions(**options)
    delay = xopt.Hardware(package, options=options).estimate.delay_ps
    assert f">{delay} ps<" in xopt.to_svg(package, critical_path=True, options=options)


def test_jupyter_draws_functions_and_packages():
    package = xopt.parse(DESIGN)
    assert "slow" in labels(package._repr_svg_())
    assert package.function()._repr_svg_() == package._repr_svg_()
    assert xopt.Package("empty", [])._repr_svg_() is None


def test_view(tmp_path, capsys):
    source = tmp_path / "f.ir"
    source.write_text(DESIGN)
    assert main(["view", str(source)]) == 0
    assert capsys.readouterr().out.startswith('digraph "f"')
    assert main(["view", str(source), "-o", str(tmp_path / "f.svg"), "--cone", "slow"]) == 0
    assert labels((tmp_path / "f.svg").read_text()) == ["a", "b", "slow"]
    assert main(["view", str(source), "--cone", "slo"]) == 2
    assert "did you mean `slow`?" in capsys.readouterr().err
    assert main(["view", str(source), "-o", str(tmp_path / "f.png")]) == 2
    assert not (tmp_path / "f.png").exists()


@needs("yosys")
def test_synthesis_counts_gates_and_flip_flops():
    gates = function_of(lambda x, y: b.nand(x, y), x=4, y=4)
    assert xopt.synthesize(xopt.to_verilog(gates))[:3] == (16, 1, 0)
    options = xopt.CodegenOptions(pipeline_stages=1, flop_inputs=True, flop_outputs=True)
    assert xopt.synthesize(xopt.to_verilog(gates, options=options), "fpga")[:3] == (4, 1, 12)
    with pytest.raises(xopt.XoptError, match="Yosys failed"):
        xopt.synthesize("module")


def test_a_missing_yosys_is_reported_before_any_work(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(synthesis, "find_spec", lambda name: None)
    assert (
        main(["build", str(ROOT / "examples" / "arbiter.ir"), "-o", str(tmp_path), "--synth"]) == 2
    )
    assert "xopt-hw[synth]" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_progress_is_drawn_on_a_terminal_and_then_wiped(monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    terminal = Terminal()
    with progress.shown_on(terminal), progress.task("optimizing"), progress.task("sharing"):
        for _ in range(1000):
            if "optimizing: sharing" in terminal.getvalue():
                break
            time.sleep(0.01)
    *_, drawn, wiped = filter(None, terminal.getvalue().split("\r"))
    assert drawn.endswith("s] optimizing: sharing")
    assert wiped == " " * len(drawn)


def test_progress_stays_out_of_a_pipe(monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setattr(progress, "_INTERVAL", 0.001)
    with progress.shown_on(pipe := io.StringIO()), progress.task("optimizing"):
        time.sleep(0.05)
    assert not pipe.getvalue()
