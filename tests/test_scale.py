"""Large designs ask few questions. The benchmarks time them."""

import re
import runpy
import subprocess

import pytest
from support import ADD, CORPUS, ROOT, command_after, count, function_of, needs

import xopt
from xopt import builder as b
from xopt.cli import main, optimizing
from xopt.equivalence import clocked
from xopt.ir.assumptions import NONE
from xopt.passes.state import callees
from xopt.proof import solver
from xopt.signoff.prover import GraphProver
from xopt.sim import simulators
from xopt.sim.simulators import affordable_cycles, default_cycles

SHAPES = runpy.run_path(str(ROOT / "benchmarks" / "shapes.py"))


@pytest.fixture
def questions(monkeypatch):
    asked, follow = [], solver._Problem.follow
    monkeypatch.setattr(
        solver._Problem, "follow", lambda it, plan: asked.append(it) or follow(it, plan)
    )
    return asked


def test_a_delay_line_takes_no_question_for_each_tap(questions):
    design = xopt.parse(SHAPES["delay"](250))
    assert xopt.check_clocked_equivalence(design, design)
    assert len(questions) < 10


def test_the_same_logic_on_parts_of_one_port_is_one_question(questions):
    prover, x = GraphProver(), b.param("x", 64)
    for low in range(0, 64, 8):
        one, other = x[low : low + 4], x[low + 4 : low + 8]
        assert prover.equal(one + other, (one ^ other) + ((one & other) << 1))
    assert len(questions) == 1
    differs = prover.holds(b.ne(x[40:48], 0xA5))
    assert differs.model[x] >> 40 & 0xFF == 0xA5


def test_each_read_of_a_table_counts_against_the_simulator():
    tables = xopt.Hardware(xopt.load(CORPUS / "faults" / "scale" / "shared_tables.ir"))
    small = xopt.Hardware(function_of(lambda x: ~x, x=8))
    assert affordable_cycles("icarus", [tables]) < 1000 < affordable_cycles("icarus", [small])


def test_a_proc_is_optimized_once_for_all_its_instances():
    one, four = (
        xopt.optimize(xopt.parse(SHAPES["systolic"](n)), level=0, prove=False) for n in (1, 2)
    )
    assert one.rules == four.rules


def procs_that_call_one_function(procs):
    """Each calls `pick`, whose two multipliers the costed passes make one."""
    x = b.param("x", 33)
    pick = xopt.Function("pick", [x], b.sel(x[32], [x[:8] * x[8:16], x[16:24] * x[24:32]]))
    channel = "chan {}(bits[{}], id={}, kind=streaming, ops={}_only, flow_control=ready_valid)\n"
    head, function = str(xopt.Package.of(pick)).replace("top fn", "fn").split("\n", 1)
    channels = bodies = ""
    for i in range(procs):
        channels += channel.format(f"in{i}", 33, 2 * i, "receive")
        channels += channel.format(f"out{i}", 8, 2 * i + 1, "send")
        bodies += f"""{"top " * (i == 0)}proc cell{i}() {{
          start: token = literal(value=token)
          got: (token, bits[33]) = receive(start, channel=in{i})
          x: bits[33] = tuple_index(got, index=1)
          y: bits[8] = invoke(x, to_apply=pick)
          sent: token = send(start, y, channel=out{i})
        }}\n"""
    return xopt.parse(f"{head}\n{channels}{function}{bodies}")


def test_a_function_is_optimized_once_for_all_the_procs_that_call_it(monkeypatch):
    before = procs_that_call_one_function(3)
    apart = xopt.optimize(before)
    monkeypatch.setattr(callees, "_LEAST_SAVED", 10)
    once = xopt.optimize(before, certificate=True)
    assert apart.proved == 3 * once.proved > 0
    assert [count(it, "umul") for it in once.package.entities] == [1, 1, 1]
    assert once.nodes_before == apart.nodes_before
    assert xopt.certify(before, once.package, once.certificate)
    other = xopt.parse(str(before).replace("start=16,", "start=15,"))
    assert xopt.certify(other, once.package, once.certificate).status == "rejected"


def test_a_large_proc_runs_no_more_cycles_than_the_interpreter_can_follow():
    small = [xopt.Hardware(function_of(lambda x: ~x, x=8))]
    assert default_cycles("amaranth", small, 100) == 1000
    assert default_cycles("amaranth", small, 20_000) < 100


@needs("iverilog")
@needs("verilator")
@pytest.mark.parametrize(("seconds", "expected"), [(600, "icarus"), (0, "verilator")])
def test_icarus_is_tried_before_a_compilation(seconds, expected, monkeypatch):
    monkeypatch.setitem(simulators._WORK, "icarus", 0)
    monkeypatch.setattr(simulators, "_ICARUS_SECONDS", seconds)
    run = xopt.simulate(function_of(lambda x: ~x, x=8), [[1]] * 50)
    assert (run.simulator, run.outcomes[-1].value.bits) == (expected, 254)


def test_instances_of_one_proc_are_proved_equal_once(questions):
    counts = []
    for size in (1, 2):
        text = SHAPES["systolic"](size).replace("invoke(a, b, to_apply=multiply)", "xor(a, b)")
        design = xopt.parse(re.sub(r"invoke\(total, product.*", "add(total, product)", text))
        questions.clear()
        assert xopt.check_clocked_equivalence(design, design)
        counts.append(len(questions))
    assert 0 < counts[1] < 2 * counts[0]


def test_instances_that_are_wired_differently_are_not_taken_for_each_other():
    text = SHAPES["systolic"](2)
    crossed = text.replace("cell1_1(a1_1, b1_1, a1_2, b1_2,", "cell1_1(a1_1, b1_1, b1_2, a1_2,")
    pairs = (xopt.parse(it) for it in (text, crossed))
    kinds = [kind for kind, _ in clocked._Procs(NONE, *pairs).products()]
    assert kinds[0] == kinds[1] == kinds[2] != kinds[3]


def test_a_network_keeps_to_its_timeout(questions):
    design = xopt.parse(SHAPES["delay"](2))
    result = xopt.check_clocked_equivalence(design, design, timeout=0)
    assert (result.status, result.detail, questions) == ("unknown", "no answer in 0 s", [])


@needs("iverilog")
def test_build_fits_in_4_gib_of_address_space(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))"
    (tmp_path / "add.ir").write_text(ADD)
    words = [*command_after(limit), "build", "add.ir", "-o", ".", "--cycles", "4"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Verilog proved" in done.stderr) == (0, True)


def test_opt_estimates_a_large_design_only_when_asked(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(optimizing, "_MOST_NODES_ESTIMATED", 2)
    (path := tmp_path / "add.ir").write_text(ADD)
    for flags, line in ([], "not estimated"), (["--json", str(tmp_path / "a.json")], "estimated:"):
        assert main(["opt", str(path), *flags]) == 0
        assert capsys.readouterr().err.splitlines()[-1].startswith(line)


@needs("verilator")
def test_verilator_compiles_many_rounds_of_a_hash():
    def mixed(x, *turns):
        return b.xor(*[b.concat(x[:it], x[it:]) for it in turns])

    message = b.param("message", 512)
    words = [message[low : low + 32] for low in range(0, 512, 32)]
    for _ in range(48):
        words.append(words[-16] + mixed(words[-15], 7, 18) + words[-7] + mixed(words[-2], 17, 19))
    state = words[:8]
    for word in words:
        a, c, d, e, f, g, h, last = state
        first = last + mixed(f, 6, 11, 25) + ((f & g) | (~f & h)) + word
        state = [
            first + mixed(a, 2, 13, 22) + ((a & c) | (d & (a | c))),
            a,
            c,
            d,
            e + first,
            f,
            g,
            h,
        ]
    design = xopt.Function("f", [message], b.concat(*state))
    run = xopt.simulate(design, [[7]], simulator="verilator")
    assert run.outcomes == xopt.evaluate(design, [[7]])
