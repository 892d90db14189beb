"""The HTML report, as headless Chromium shows it."""

import json
import shutil
from dataclasses import replace

import pytest
import z3
from support import CORPUS, ROOT, needs

import xopt
from xopt import builder as b
from xopt.cli import main
from xopt.report import page as report_page

LIFT = CORPUS / "lifting" / "overlap_at_one_key" / "input.ir"
pytestmark = needs("chromium")


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, which must raise no error and ask for no other file."""
    tab, faults = browser.new_page(viewport={"width": 1400, "height": 900}), []
    tab.on("pageerror", faults.append)
    tab.on("console", lambda message: faults.append(message.text))
    tab.on(
        "request", lambda request: request.url.endswith("report.html") or faults.append(request.url)
    )

    def open_(html=None):
        if html:
            (tmp_path / "report.html").write_text(html)
        tab.goto((tmp_path / "report.html").as_uri())
        return tab

    yield open_
    tab.close()
    assert not faults


def quick(package, **options):
    return xopt.build(package, cycles=options.pop("cycles", 4), simulator="amaranth", **options)


@pytest.fixture(scope="module")
def lift():
    return quick(xopt.load(LIFT))


def shown(tab):
    return int(tab.inner_text("#shown").split()[0].replace(",", ""))


def test_figures_and_blocked_lifts(show, lift):
    tab = show(lift.to_html())
    assert tab.locator(".figure h2").all_inner_texts() == [
        "Area transistors, estimated",
        "Depth gates, estimated",
        "Registers bits",
        "Nodes of IR",
    ]
    assert f"{lift.optimized.nodes_before} → {lift.optimized.nodes_after}" in tab.inner_text(
        "#figures"
    )
    assert "selector is never multi-hot: false for s = bits[32]:0x5eed_c0de" in tab.inner_text(
        "#lifts"
    )
    tab.click("#lifts a[href] >> nth=0")
    assert tab.inner_text("#node h3").startswith("one_hot_sel")


def test_each_rewrite_has_a_position_and_a_proof(show, lift):
    tab = show(lift.to_html())
    assert tab.locator("#rows > details").count() == lift.optimized.applied
    tab.select_option("#rule", "operand_order")
    assert tab.locator("#rows > details").count() == lift.optimized.rules["operand_order"]
    assert "input.ir:" in tab.inner_text("#rows summary >> nth=0")
    tab.click("#rows summary >> nth=0")
    assert tab.inner_text(".proof pre >> nth=0").startswith("for all n")
    for _, script in tab.evaluate("DATA.rewrites.proofs"):
        solver = z3.Solver()
        solver.from_string(script)
        assert solver.check() == z3.unsat


def test_an_unproved_run_says_so(show):
    tab = show(quick(xopt.load(LIFT), prove=False).to_html())
    assert "NOT proved" in tab.inner_text("nav")
    assert set(tab.locator("#rows summary > :last-child").all_inner_texts()) == {"unproved"}


def test_a_graph_of_thousands_of_nodes(show, lift):
    x = b.param("x", 8)
    lanes = [x * (i % 200) ^ (i % 251) for i in range(1500)]
    wide = xopt.Function("main", [x], b.concat(*lanes[:-1], b.udiv(lanes[-1], x)))
    tab = show(replace(lift, original=xopt.Hardware(wide)).to_html())
    tab.click("text=Before")
    assert shown(tab) == 3003
    tab.click("#views >> text=Critical path")
    assert shown(tab) == 5
    tab.fill("#find", "udiv")
    assert "Matches (1)" in tab.inner_text("#found")
    tab.press("#find", "Enter")
    tab.click("text=Cone of node")
    assert shown(tab) == 4
    tab.fill("#steps", "1")
    assert shown(tab) == 3
    box = tab.evaluate("[...picture.boxes()].find(([vertex]) => vertex.name === 'x')[1]")
    tab.click("#canvas", position={"x": box["x"] + 9, "y": box["y"] + 9})
    assert "Users (1,501)" in tab.inner_text("#node")
    tab.wait_for_function(
        "() => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"
    )


def test_a_graph_past_the_limit_keeps_its_critical_path(show, lift, monkeypatch):
    path = show(lift.to_html()).inner_text("#node")
    monkeypatch.setattr(report_page, "MOST_VERTICES", 12)
    tab = show(lift.to_html())
    assert "12 are in this file" in tab.inner_text("#shown")
    assert tab.inner_text("#node") == path


def test_a_mismatch_is_marked_in_the_waveform(show, lift):
    x = b.param("x", 8)
    right, wrong = (
        xopt.Function("main", [x], it) for it in (x + 1, b.sel(b.eq(x, 40), [x + 1, x]))
    )
    comparison = xopt.compare(right, wrong, calls=[[i] for i in range(50)], simulator="amaranth")
    tab = show(replace(lift, hardware=xopt.Hardware(wrong), comparison=comparison).to_html())
    assert "MISMATCH" in tab.inner_text("nav")
    assert tab.inner_text("#marked") == "40"
    assert tab.locator("#waves .wrong").all_inner_texts() == ["29", "28"]


def test_the_users_text_stays_text(show):
    text = "</script><img src=x onerror=alert(1)>{{ 7 * 7 }}"
    source = f"""package p
    file_number 0 "<b>.x"
    top fn f(t: token, x: bits[1]) -> token {{
      ret check: token = assert(t, x, message="{text}\\377", pos=[(0,2,4)])
    }}"""
    tab = show(quick(xopt.parse(source, "<i>.ir")).to_html())
    tab.fill("#find", "check")
    tab.press("#find", "Enter")
    assert text in tab.inner_text("#node")
    assert "<b>.x:3:5" in tab.inner_text("#node")
    assert text in tab.inner_text("#simulation")
    assert "<i>.ir" in tab.inner_text("header")


@needs("yosys")
def test_build_reports_synthesis_of_a_pipeline(show, tmp_path):
    flags = [
        "--synth",
        "--pipeline-stages",
        "2",
        "--cycles",
        "4",
        "--json",
        str(tmp_path / "b.json"),
    ]
    assert main(["build", str(ROOT / "examples" / "arbiter.ir"), "-o", str(tmp_path), *flags]) == 0
    after = json.loads((tmp_path / "b.json").read_text())["synthesis"]["after"]
    tab = show()
    assert tab.locator(".figure b").all_inner_texts()[:3] == [
        f"{after[it]:,}" for it in ("area", "depth", "flip_flops")
    ]
    assert after["flip_flops"]
    assert "2 stages" in tab.inner_text("#timing")


def test_each_proc_has_a_graph(show):
    tab = show(quick(xopt.load(CORPUS / "procs" / "delta_network" / "input.ir"), level=0).to_html())
    names = tab.locator("#entity option").all_inner_texts()
    assert len(names) == 3
    tab.select_option("#entity", names[-1])
    tab.fill("#find", "send")
    assert tab.locator("#found a").count()


def test_jupyter_shows_the_report_in_a_frame(show, lift):
    frame = show(lift._repr_html_()).frame_locator("iframe")
    assert frame.locator("#shown").inner_text().endswith("not counting literals")


def test_the_same_build_gives_the_same_page(lift):
    assert quick(xopt.load(LIFT)).to_html() == lift.to_html()
