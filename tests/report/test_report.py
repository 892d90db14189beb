"""The HTML report, as headless Chromium shows it."""

import json
import re
import shutil
from dataclasses import replace

import pytest
import z3
from support import CORPUS, ROOT, needs

import xopt
from xopt import builder as b
from xopt.cli import main
from xopt.report import explorer, layout

EXAMPLES = ROOT / "examples"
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

    tab.set_default_timeout(15_000)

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


@pytest.fixture(scope="module")
def mac():
    return quick(xopt.load(EXAMPLES / "mac_unit.ir")).to_html()


@pytest.fixture(scope="module")
def staged():
    options = xopt.CodegenOptions(clock_period_ps=120, reset="rst", reset_data_path=False)
    return quick(xopt.load(EXAMPLES / "arbiter.ir"), options=options)


def shown(tab):
    return int(tab.inner_text("#shown").split()[0].replace(",", ""))


def find(tab, text):
    tab.click("#find", click_count=3)
    tab.keyboard.type(text)
    tab.keyboard.press("Enter")


def selected(tab):
    return tab.inner_text("#sides [aria-pressed=true]"), tab.inner_text("#node h3").split(":")[0]


def middle(tab, name):
    """Return where a vertex is drawn, within the canvas."""
    box = tab.evaluate("name => [...picture.boxes()].find(([it]) => it.name === name)[1]", name)
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def zoom(tab):
    return int(tab.inner_text("#zoom").rstrip("%"))


def numbers(text):
    return [int(it.replace(",", "")) for it in re.findall(r"\d[\d,]*", text)]


def test_figures_and_blocked_lifts(show, lift):
    tab = show(lift.to_html())
    before, after = lift.estimates.values()
    assert tab.inner_text(".figure h2 >> nth=0") == f"Area {after.unit}, estimated"
    assert [numbers(it)[:2] for it in tab.locator(".figure p").all_inner_texts()] == [
        [round(before.area), round(after.area)],
        [before.delay_ps, after.delay_ps],
        [0, 0],
        [lift.optimized.nodes_before, lift.optimized.nodes_after],
    ]
    failure = "never multi-hot: false for s = bits[32]:0x5eed_c0de"
    assert failure in tab.inner_text("#lifts")
    tab.click("#lifts a[href] >> nth=0")
    assert tab.inner_text("#node pre >> nth=0").startswith("one_hot_sel")
    assert failure in tab.inner_text("#node")


def test_each_rewrite_has_a_position_and_a_proof(show, lift):
    tab = show(lift.to_html())
    assert tab.locator("#rows > details").count() == lift.optimized.applied
    tab.select_option("#rule", "operand_order")
    assert tab.locator("#rows > details").count() == lift.optimized.rules["operand_order"]
    assert "input.ir:" in tab.inner_text("#rows summary >> nth=0")
    tab.click("#rows summary >> nth=0")
    assert tab.inner_text(".statement").startswith("for all ")
    tab.click("text=As SMT-LIB")
    for script in (tab.inner_text(".proof details pre"), *tab.evaluate("DATA.rewrites.proofs.map(it => it[1])")):  # fmt: skip
        solver = z3.Solver()
        solver.from_string(script)
        assert solver.check() == z3.unsat


def test_the_search_box_takes_keys_shows_what_it_finds_and_lets_tab_go(show, mac):
    tab = show(mac)
    tab.click("#find")
    tab.keyboard.type("by_")  # these names are gone from the result
    assert tab.input_value("#find") == "by_"
    assert "Matches in Before (3)" in tab.inner_text("#found")
    tab.keyboard.press("Enter")
    assert selected(tab) == ("Before", "by_low")
    assert tab.is_visible("#node h3")
    tab.keyboard.press("Enter")
    assert selected(tab) == ("Before", "by_mid")
    tab.keyboard.press("Tab")
    assert tab.evaluate("document.activeElement.id") == "canvas"
    tab.click("#found >> text=by_high")
    assert selected(tab) == ("Before", "by_high")
    find(tab, ":13:")
    assert selected(tab) == ("Before", "band")
    find(tab, "nothing")
    assert tab.inner_text("#found") == "No match"


def test_a_node_of_the_input_leads_to_its_proof_its_replacement_and_its_verilog(show, mac):
    tab = show(mac)
    tab.click("#sides >> text=Before")
    tab.click("#canvas", position=middle(tab, "is_high"))
    tab.click("#node summary:has-text('comparison_form')")
    assert tab.inner_text("#node .statement").splitlines() == [
        "for all address: bits[8]",
        "before  ugt(address, 200)",
        "equals  ult(200, address)",
    ]
    assert tab.inner_text("#node .reason").endswith(".")
    tab.click("#canvas", position=middle(tab, "by_mid"))
    tab.click("#node .rewrite > summary >> nth=0")
    statement = tab.inner_text("#node .statement")
    assert "given " in statement and "band" in statement
    assert not re.search(r"\bn\d|⟦", statement)
    tab.click("#node .fate a >> nth=-1")
    assert selected(tab)[0] == "After"
    assert tab.inner_text("#node pre >> nth=0").startswith("umul(")
    tab.click("#node a:has-text('Line')")
    assert " * " in tab.inner_text("#line")
    assert 0 < tab.locator("#line").bounding_box()["y"] < 900


def test_switching_sides_keeps_the_zoom_and_follows_the_value(show, mac):
    tab = show(mac)
    find(tab, "by_mid")
    tab.click("#zoom-in")
    chosen = zoom(tab)
    tab.click("#sides >> text=After")
    assert tab.inner_text("#node pre >> nth=0").startswith("umul(")
    assert zoom(tab) == chosen
    tab.click("#sides >> text=Before")
    assert (selected(tab), zoom(tab)) == (("Before", "by_mid"), chosen)


def test_a_name_that_both_sides_share_links_nothing(show):
    source = """package p
    top fn f(x: bits[8], y: bits[8]) -> bits[8] {
      not.1: bits[8] = not(x, id=1)
      not.2: bits[8] = not(not.1, id=2)
      unused: bits[8] = umul(x, y, id=3)
      ret xor.4: bits[8] = xor(not.2, y, id=4)
    }"""
    tab = show(quick(xopt.parse(source)).to_html())
    tab.evaluate("VERTICES.at(-1).name = 'not.2'")
    tab.click("#sides >> text=Before")
    find(tab, "not.2")
    tab.click("#sides >> text=After")
    assert selected(tab) == ("After", "x")
    find(tab, "unused")
    assert tab.inner_text("#node .fate") == "It is gone: no output needs it."
    tab.click("#sides >> text=After")
    assert not tab.locator("#node h3").count()


def test_zoom_by_buttons_keys_wheel_and_pinch(show, mac):
    tab = show(mac)
    tab.click("#fit")
    fitted = zoom(tab)
    tab.click("#zoom-in")
    assert zoom(tab) == pytest.approx(1.4 * fitted, abs=2)
    tab.click("#zoom-out")
    tab.click("#canvas", position={"x": 5, "y": 30})
    tab.keyboard.press("+")
    assert zoom(tab) == pytest.approx(1.4 * fitted, abs=2)
    start = middle(tab, "address")
    tab.keyboard.press("ArrowRight")
    assert middle(tab, "address")["x"] < start["x"]

    def scrolled(*travels):
        tab.keyboard.press("0")
        for travel in travels:
            old = tab.evaluate("picture.zoom")
            tab.mouse.wheel(0, -travel)
            tab.wait_for_function("old => picture.zoom !== old", arg=old)
        return zoom(tab)

    assert fitted < scrolled(20) < scrolled(120) == scrolled(40, 40, 40)
    tab.keyboard.press("0")
    corner, touch = tab.locator("#canvas").bounding_box(), tab.context.new_cdp_session(tab)
    for kind, gap in ("touchStart", 100), ("touchMove", 150), ("touchMove", 200), ("touchEnd", 0):
        fingers = [
            {"id": i, "x": corner["x"] + 99 + i * gap, "y": corner["y"] + 99} for i in (0, 1)
        ]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers * bool(gap)})
    assert zoom(tab) == pytest.approx(2 * fitted, abs=2)


def test_dragging_pans_and_selects_nothing(show, mac):
    tab = show(mac)
    start, corner = middle(tab, "sample"), tab.locator("#canvas").bounding_box()
    tab.mouse.move(corner["x"] + start["x"], corner["y"] + start["y"])
    tab.mouse.down()
    tab.mouse.move(corner["x"] + start["x"] + 50, corner["y"] + start["y"] + 20, steps=3)
    tab.mouse.up()
    assert middle(tab, "sample") == pytest.approx({"x": start["x"] + 50, "y": start["y"] + 20}, abs=1)  # fmt: skip
    assert not tab.locator("#node h3").count()


@pytest.mark.parametrize("view", ["All", "Cone of node"])
def test_no_wire_is_drawn_behind_a_box(show, staged, view):
    tab = show(staged.to_html())
    tab.click("#sides >> text=Before")
    find(tab, "address")
    tab.click(f"#views >> text={view}")
    tab.click("#fit")
    drawn, covered = tab.evaluate("""() => {
      const pen = Object.assign(document.createElement("canvas"), { width: 1400, height: 900 }).getContext("2d", { willReadFrequently: true });
      picture.drawWires(pen);
      const inked = (...area) => pen.getImageData(...area).data.some(Boolean);
      const boxes = [...picture.boxes()].filter(([, it]) => inked(it.x + 4, it.y + 1, it.width - 8, it.height - 2));
      return [inked(0, 0, 1400, 900), boxes.map(([it]) => it.name)];
    }""")
    assert drawn and not covered


def test_cards_path_and_stages_agree(show, staged):
    tab = show(staged.to_html())
    _, delays, bits, _ = map(numbers, tab.locator(".figure p").all_inner_texts())
    tab.click("#views >> text=Critical path")
    for side, delay in zip(("Before", "After"), delays, strict=False):
        tab.click(f"#sides >> text={side}")
        assert numbers(tab.inner_text("#path tr:last-child td >> nth=2")) == [delay]
    (schedule,) = staged.schedules.values()
    rows = [numbers(it) for it in tab.locator(".stages tr").all_inner_texts()[1:]]
    assert rows == [[i, schedule.register_bits[i], it] for i, it in enumerate(schedule.delays_ps)]
    assert f"{delays[1]} ps" in schedule.summary()
    total, *parts = numbers(tab.inner_text("#registers"))
    assert total == sum(parts) == bits[1] == staged.to_json()["hardware"]["register_bits"]
    assert parts[0] == sum(schedule.register_bits)
    assert numbers(tab.inner_text("#latency"))[0] == schedule.stages + 1 > 2
    assert numbers(tab.inner_text("#slack")) == [120, abs(120 - delays[1])]
    tab.click("#path a >> nth=-1")
    assert re.match(
        rf"In stage.* with {120 - delays[1]} ps of slack", tab.inner_text("#node .timing")
    )
    assert tab.evaluate("picture.bands.at(-1)[0]") == schedule.stages - 1


@pytest.mark.parametrize("width", [820, 380])
def test_a_narrow_page_can_be_read(show, mac, width):
    tab = show(mac)
    tab.set_viewport_size({"width": width, "height": 700})
    tab.click("#sides >> text=Before")
    assert zoom(tab) >= 70
    tab.click("#views >> text=Critical path")
    assert tab.locator("#path a").all_inner_texts()[-2:] == ["product", "next_total"]
    assert tab.evaluate("[document.documentElement, byId('path')].every(it => it.scrollWidth <= it.clientWidth)")  # fmt: skip


def test_a_proc_shows_its_warning_clock_state_and_fields(show):
    tab = show(quick(xopt.load(EXAMPLES / "sequencer.ir"), cycles=16).to_html())
    assert "warning: without --reset" in tab.inner_text("#remarks")
    names = tab.locator("#waves tr > th:first-child").all_inner_texts()
    assert {"clk", "samples.0", "samples.1", "phase before", "phase after"} <= {it.strip() for it in names}  # fmt: skip
    phases = tab.locator("#waves tr:last-child td").all_inner_texts()
    assert [it for it in map(str.strip, phases) if it][:2] == ["1", "2"]


def test_an_unproved_run_says_so(show):
    tab = show(quick(xopt.load(LIFT), prove=False).to_html())
    assert "NOT proved" in tab.inner_text("nav")
    assert set(tab.locator("#rows summary > :last-child").all_inner_texts()) == {"unproved"}


def test_a_graph_of_thousands_of_nodes(show, lift):
    x = b.param("x", 8)
    lanes = [x * (i % 200) ^ (i % 251) for i in range(1500)]
    wide = xopt.Function("main", [x], b.concat(*lanes[:-1], b.udiv(lanes[-1], x)))
    tab = show(replace(lift, original=xopt.Hardware(wide)).to_html())
    tab.click("#sides >> text=Before")
    assert shown(tab) == 3003
    tab.click("#views >> text=Critical path")
    assert tab.locator("#path a").count() == 5
    find(tab, "udiv")
    assert "Matches (1)" in tab.inner_text("#found")
    tab.click("text=Cone of node")
    assert shown(tab) == 4
    tab.click("#steps")
    tab.keyboard.type("1")
    assert shown(tab) == 3
    tab.click("#canvas", position=middle(tab, "x"))
    assert "Users (1,501)" in tab.inner_text("#node")
    tab.wait_for_function(
        "() => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"
    )


def test_a_graph_past_the_limit_keeps_its_critical_path(show, lift, monkeypatch):
    def path():
        tab = show(lift.to_html())
        tab.click("#sides >> text=Before")
        tab.click("#views >> text=Critical path")
        return tab.inner_text("#path"), tab.inner_text("#shown")

    whole, _ = path()
    monkeypatch.setattr(explorer, "MOST_VERTICES", 8)
    monkeypatch.setattr(layout, "_MOST_LANES", 0)
    limited, count = path()
    assert limited == whole
    assert "8 are in this file" in count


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
    find(tab, "check")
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
    assert tab.locator("#measured b").all_inner_texts() == [
        f"{after[it]:,}" for it in ("area", "flip_flops", "depth")
    ]
    assert after["flip_flops"]
    assert after["unit"] in tab.inner_text("#measured")


def test_synthesis_in_a_library_shows_its_delay(show, lift):
    real = xopt.Synthesis(120, 7, 0, "Yosys")
    real.unit, real.delay_ps = "um2", 1234
    text = show(replace(lift, synthesis={"before": real, "after": real}).to_html()).inner_text("#measured")  # fmt: skip
    assert "Area um2, by Yosys" in text and "1,234" in text


def test_each_proc_has_a_graph(show):
    tab = show(quick(xopt.load(CORPUS / "procs" / "delta_network" / "input.ir"), level=0).to_html())
    names = tab.locator("#entity option").all_inner_texts()
    assert len(names) == 3
    tab.select_option("#entity", names[-1])
    find(tab, "send")
    assert tab.inner_text("#node pre >> nth=0").startswith("send(")


def test_jupyter_shows_the_report_in_a_frame(show, lift):
    frame = show(lift._repr_html_()).frame_locator("iframe")
    assert frame.locator("#shown").inner_text().endswith("not counting literals")


def test_the_same_build_gives_the_same_page(lift):
    assert quick(xopt.load(LIFT)).to_html() == lift.to_html()
