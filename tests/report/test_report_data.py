"""What the report says of a build, held against the build. None of this needs a browser."""

import io
import json
import re

import pytest
from support import CORPUS, ROOT
from vcd.reader import TokenKind, tokenize

import xopt
from xopt.passes.account.reasons import reasons
from xopt.report.explorer import Explorer
from xopt.report.timing import timed_schedules

EXAMPLES = ROOT / "examples"
BUILDS = {
    "loop": (EXAMPLES / "checksum.ir", {}),
    "stages": (EXAMPLES / "checksum.ir", {"pipeline_stages": 2, "input_valid_signal": "go"}),
    "gates": (EXAMPLES / "arbiter.ir", {"clock_period_ps": 100, "operators": "build"}),
    "block": (EXAMPLES / "timer.ir", {}),
    "state": (CORPUS / "procs" / "uart_tx" / "input.ir", {"reset": "rst"}),
    "procs": (CORPUS / "procs" / "delta_network" / "input.ir", {"reset": "rst"}),
}


@pytest.fixture(scope="module", params=BUILDS)
def built(request):
    path, options = BUILDS[request.param]
    return xopt.build(
        xopt.load(path), options=xopt.CodegenOptions(**options), cycles=1, prove=False
    )


def data_of(built):
    return json.loads(re.search(r'application/json">(.*?)</script>', built.to_html())[1])


def test_the_critical_path_ends_at_the_estimate(built):
    for side, path in data_of(built)["paths"].items():
        times = [it[-1] for it in path if it[-1] is not None]
        assert times == sorted(times)
        assert times[-1] == built.estimates[side].delay_ps
        assert any(it[0] is not None for it in path)


def test_the_schedule_names_the_estimate(built):
    summaries = " ".join(it.summary() for it in timed_schedules(built.hardware).values())
    assert not summaries or max(map(int, re.findall(r"(\d+) ps", summaries))) == built.hardware.estimate.delay_ps  # fmt: skip


def test_each_row_shows_a_change_and_has_a_sentence(built):
    data = data_of(built)
    assert data["rewrites"]["rows"]
    for rule, _, _, before, after, *_ in data["rewrites"]["rows"]:
        assert before != after
        assert data["reasons"][rule]


def test_a_named_node_has_the_line_of_verilog_that_drives_it(built):
    data, checked = data_of(built), 0
    for graph in (it for it in data["graphs"] if it["side"] == "after"):
        for name, *_, links in graph["vertices"]:
            wire = re.compile(rf"  wire (\[\d+:0\] )?{re.escape(name)} = ")
            lines = [i for i, it in enumerate(data["verilog"], 1) if wire.match(it)]
            assert not lines or links["line"] in lines, name
            checked += len(lines)
    assert checked


@pytest.mark.parametrize("path", [EXAMPLES / "checksum.ir", CORPUS / "designs" / "rv32i_alu" / "input.ir"], ids=["loop", "alu"])  # fmt: skip
def test_a_node_has_the_value_of_what_it_became(path):
    """Without the passes that keep a value only where it is used, it is the same on all inputs."""
    built = xopt.build(xopt.load(path), cycles=1, prove=False, passes=["inline", "fold", "simplify", "sweep", "lift"])  # fmt: skip
    explorer = Explorer(built.optimized, built.original, built.hardware)
    before, after = (it.entities[0] for it in explorer._sides.values())
    fates = {it: explorer._lineage.fate(it).became for it in before.nodes if it.width}
    pairs = {old: new for old, new in fates.items() if new}
    assert pairs[before.result] is after.result
    assert len(pairs) > len(fates) / 2
    calls = xopt.random_calls(before, 50)
    values = [
        [it.value for it in xopt.evaluate(xopt.Function("f", side.params, xopt.builder.tuple_(*nodes)), calls)]
        for side, nodes in ((before, pairs.keys()), (after, pairs.values()))
    ]  # fmt: skip
    assert values[0] == values[1]


def test_rewrites_of_a_form_alone_still_show_a_change():
    design = xopt.parse("""package p
    top fn f(s: bits[1], x: bits[4], t: bits[4][2]) -> bits[4] {
      one: bits[1] = literal(value=1)
      y: bits[4] = array_index(t, indices=[one])
      ret z: bits[4] = sel(s, cases=[x], default=y)
    }""")
    rows = data_of(xopt.build(design, cycles=1, level=0))["rewrites"]["rows"]
    sides = {rule: (before, after) for rule, _, _, before, after, *_ in rows}
    assert sides["literal_index_form"] == (
        "array_index(t, bits[1]:1)",
        "array_index(t, bits[32]:1)",
    )
    assert ["default=" in it for it in sides["sel_form"]] == [True, False]


def test_every_kind_of_rewrite_has_a_sentence():
    sources = "".join(it.read_text() for it in (ROOT / "xopt" / "passes").rglob("*.py"))
    kinds = set(re.findall(r'(?:[Ss]tep|_count|record\.count)\(\s*"(\w+)"', sources))
    assert {"lift", "dead_state"} <= kinds <= {kind for kind, text in reasons().items() if text}


def read_vcd(text):
    """Return each signal's changes, by its path."""
    scope, names, changes, now = [], {}, {}, 0
    for token in tokenize(io.BytesIO(text.encode())):
        match token.kind:
            case TokenKind.SCOPE:
                scope.append(token.scope.ident)
            case TokenKind.UPSCOPE:
                scope.pop()
            case TokenKind.VAR:
                names[token.var.id_code] = ".".join([*scope, token.var.reference])
            case TokenKind.CHANGE_TIME:
                now = token.time_change
            case TokenKind.CHANGE_SCALAR | TokenKind.CHANGE_VECTOR:
                changes.setdefault(names[token.data.id_code], {})[now] = int(token.data.value)
    return changes


def test_a_vcd_has_the_clock_the_state_and_the_fields_of_tuples():
    package = xopt.load(EXAMPLES / "sequencer.ir")
    inputs = {"samples": [(1, 5), (0, 6), (1, 7)], "gains": [[1, 2, 3]]}
    options = xopt.CodegenOptions(flop_inputs=False)
    waves = read_vcd(xopt.simulate_procs(package, inputs, options=options).vcd())
    assert [*waves["sequencer.clk"].items()][:4] == [(0, 1), (5, 0), (10, 1), (15, 0)]
    assert [*waves["sequencer.samples_1"].items()][:3] == [(0, 5), (10, 6), (20, 7)]
    assert [*waves["sequencer.samples_0"].values()][:3] == [1, 0, 1]
    assert waves["sequencer.gains_2"] == {0: 3}
    assert waves["sequencer.state.phase"] == {0: 1, 10: 2, 30: 4}  # on the edge after each mark
