"""The fuzzer on procs and blocks: what it generates, and the planted faults that it finds."""

import re
import runpy

import pytest
from support import CORPUS, ROOT, needs

import xopt
from xopt import rules
from xopt.circuits.blocks import flatten
from xopt.circuits.wiring import CombinationalLoop
from xopt.codegen import component
from xopt.codegen.verilog import expressions
from xopt.fuzzing import procs, subject
from xopt.fuzzing.campaign import random_package
from xopt.fuzzing.checks import examine
from xopt.ir.network import IO, Network

FAULTS = runpy.run_path(str(ROOT / "benchmarks" / "mutants.py"))["FAULTS"]
PROOFS = CORPUS / "faults" / "proofs"
CLOCKED = ("proc", "ring", "network", "block")


@pytest.mark.parametrize("kind", CLOCKED)
@pytest.mark.parametrize("seed", range(2))
def test_a_quick_run_finds_nothing(kind, seed):
    assert list(xopt.fuzz([seed], size=6, kinds=[kind], shrink=False)) == [None]


def test_designs_repeat_and_have_what_makes_procs_and_blocks_hard():
    packages = {kind: [random_package(seed, kind=kind) for seed in range(12)] for kind in CLOCKED}
    assert str(random_package(7, kind="ring")) == str(packages["ring"][7])
    text = "".join(str(package) for each in packages.values() for package in each)
    for feature in (
        "blocking=false", "kind=single_value", "initial_values", r"send\(.*predicate=",
        r"\]\[\d+\] = state_read", r"\]\[\d+\] = register_read", "kind=block", "kind=fifo",
    ):  # fmt: skip
        assert re.search(feature, text), feature
    rings = [Network(package, package.proc()) for package in packages["ring"]]
    assert all(network.has_ring for network in rings)
    bodies = [instance.proc.nodes for network in rings for instance in network.instances]
    ends = [[(op.op, op.attrs[1]) for op in nodes if op.op in IO] for nodes in bodies]
    assert any(len(set(used)) < len(used) for used in ends)


@pytest.mark.parametrize(
    ("name", "first_seed"),
    [
        ("duplicated send", 160),
        ("combinational loop", 0),
        ("request waits for its reply", 11),
        ("deadlock in more stages", 0),
    ],
)
def test_a_lost_safeguard_is_found(name, first_seed):
    """The benchmark searches from seed 0. This starts near its first find, to be quick."""
    fault = FAULTS[name]
    failure = fault.search(range(first_seed, first_seed + 500))
    assert failure.cause.endswith(fault.cause)
    assert examine(xopt.parse(failure.ir), failure.seed, [fault.check]) is None


def test_a_loop_through_an_instance_shrinks():
    def has_loop(package):
        try:
            flatten(package, package.block())
        except xopt.XoptError as error:
            return isinstance(error, CombinationalLoop)

    with FAULTS["combinational loop"].planted():
        looped = xopt.optimize(xopt.load(PROOFS / "block_loop.ir")).package
    small = xopt.reduce(looped, has_loop)
    assert has_loop(small)
    assert sum(len(it.nodes) for it in small.entities) <= 5


def test_a_ring_shrinks_to_the_channels_that_close_it():
    def has_ring(package):
        try:
            return Network(package, package.proc()).has_ring
        except xopt.XoptError:
            return False

    small = xopt.reduce(xopt.load(PROOFS / "deadlock.ir"), has_ring)
    assert {it.name for it in Network(small, small.proc()).channels} == {"req", "resp"}


def first_cause(kind, check):
    results = xopt.fuzz(range(50), size=4, kinds=[kind], checks=[check], shrink=False)
    return next(filter(None, results)).cause


@pytest.mark.parametrize(
    ("kind", "check", "cause"),
    [
        ("proc", "optimizer", "the optimized design sends other values"),
        ("proc", "hardware", "the hardware sends other values"),
        ("proc", "equivalence", "the optimized design is not equivalent"),
        ("block", "optimizer", "the optimized block differs"),
        ("block", "equivalence", "the optimized design is not equivalent"),
    ],
)
def test_a_miscompile_is_found(monkeypatch, kind, check, cause):
    wrong = rules.rule("xor(x, y)")(lambda x, y: x | y)
    unchecked = lambda it, **_: xopt.optimize(it, rules=[wrong], prove=False, level=0)  # noqa: E731
    monkeypatch.setattr(subject, "optimize", unchecked)
    assert first_cause(kind, check) == cause


@pytest.mark.parametrize("kind", ["ring", "block"])
def test_a_certificate_that_is_cut_short_is_found(monkeypatch, kind):
    cut_short = lambda x, y, text: xopt.certify(x, y, text.split("\n")[0])  # noqa: E731
    monkeypatch.setattr(subject, "certify", cut_short)
    assert first_cause(kind, "certificate") == "its certificate is rejected"


def test_an_interpreter_that_stops_early_is_found(monkeypatch):
    one_tick = lambda package, inputs, _: xopt.evaluate_procs(package, inputs, 1)  # noqa: E731
    monkeypatch.setattr(procs, "evaluate_procs", one_tick)
    assert first_cause("ring", "interpreter") == "the interpreter differs from the model"


@pytest.mark.parametrize("kind", ["function", "proc", "block"])
@pytest.mark.parametrize(
    ("back_end", "what"),
    [
        (component, "the Amaranth component"),
        pytest.param(expressions, "the Verilog", marks=needs("iverilog")),
    ],
)
def test_a_wrong_operator_in_one_back_end_is_found(monkeypatch, kind, back_end, what):
    monkeypatch.setitem(back_end.OPERATORS, "xor", back_end.OPERATORS["or"])
    results = xopt.fuzz(range(50), size=4, kinds=[kind], checks=["verilog"], shrink=False)
    assert any(it and it.cause == f"{what} differs from its netlist" for it in results)


def test_a_check_that_applies_to_none_of_the_kinds_is_refused(run):
    code, _, errors = run("fuzz", "--kinds", "ring,block", "--checks", "solver")
    assert code == 2
    assert "none of these checks applies to a ring or a block" in errors
