"""Large designs ask few questions. The benchmarks time them."""

import runpy

import pytest
from support import CORPUS, ROOT, function

import xopt
from xopt import builder as b
from xopt.proof import solver
from xopt.signoff.prover import GraphProver
from xopt.sim.simulators import affordable_cycles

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
    small = xopt.Hardware(function("x=8", "~x"))
    assert affordable_cycles("icarus", [tables]) < 1000 < affordable_cycles("icarus", [small])


def test_a_proc_is_optimized_once_for_all_its_instances():
    one, four = (
        xopt.optimize(xopt.parse(SHAPES["systolic"](n)), level=0, prove=False) for n in (1, 2)
    )
    assert one.rules == four.rules
