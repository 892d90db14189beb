"""The fuzzer finds nothing in a quick run, and does find faults that are planted."""

import shlex
import sys
from collections import Counter
from pathlib import Path

import pytest
from support import CORPUS, ROOT

import xopt
from xopt import rules
from xopt.analysis import facts, transfer
from xopt.cli import main
from xopt.fuzzing import functions, subject
from xopt.fuzzing.campaign import random_package
from xopt.fuzzing.mutants import designs, fate, mutants
from xopt.ir import scalar
from xopt.ir.ops import OPS
from xopt.proof import encoding, solver
from xopt.proof.answers import Answers
from xopt.proof.kernel import Kernel

BY_NAME = {it.name: it for it in rules.built_in()}


@pytest.mark.parametrize("seed", range(24))
def test_a_quick_run_finds_nothing(seed):
    assert list(xopt.fuzz([seed], size=10, kinds=["function"], shrink=False)) == [None]


def test_designs_repeat_and_hold_every_op_of_a_function():
    packages = [random_package(seed) for seed in range(300)]
    used = {node.op for it in packages for entity in it.entities for node in entity.nodes}
    assert used == {name for name, op in OPS.items() if op.scope in (None, "fn")}
    assert str(random_package(7)) == str(packages[7])


def first_failure(check, kind="function", **options):
    results = xopt.fuzz(range(200), kinds=[kind], checks=[check], size=6, **options)
    return next(filter(None, results))


@pytest.mark.parametrize(
    ("check", "table", "meaning"),
    [
        ("solver", encoding.ENCODERS, lambda n, x, y: f"(bvadd {x} {y})"),
        ("analysis", transfer.TRANSFERS, lambda n, x, y: facts.exactly(n.width, 0)),
        ("interpreter", scalar.MEANINGS, lambda n, x, y: x + y),
    ],
)
def test_a_planted_fault_is_found_and_shrunk(monkeypatch, check, table, meaning):
    monkeypatch.setitem(table, "sub", meaning)
    failure = first_failure(check)
    ops = [node.op for node in xopt.parse(failure.ir).function().nodes]
    assert (failure.check, "sub" in ops, len(ops) <= 5) == (check, True, True)


def test_an_unsound_solver_is_found(monkeypatch):
    monkeypatch.setattr(solver._Problem, "follow", lambda *_: solver.PROVED)
    assert first_failure("solver", shrink=False).cause == "different nodes are proved equal"


@pytest.mark.parametrize(
    ("check", "name", "fake"),
    [
        ("parser", "parse", lambda text: int(text)),
        ("printer", "parse", lambda text: xopt.parse(text.replace(" sub(", " add("))),
        ("hardware", "simulate", lambda f, calls, **_: xopt.simulate(f, calls[::-1], simulator="amaranth")),
        ("certificate", "certify", lambda x, y, text: xopt.certify(x, y, text.split("\n")[0])),
    ],
)  # fmt: skip
def test_the_other_checks_can_fail(monkeypatch, check, name, fake):
    monkeypatch.setattr(functions if check == "hardware" else subject, name, fake)
    assert first_failure(check, shrink=False).check == check


@pytest.mark.parametrize("check", ["optimizer", "equivalence"])
def test_a_miscompile_is_found(monkeypatch, check):
    wrong = rules.rule("sub(x, y)")(lambda x, y: x + y)
    unchecked = lambda it, **_: xopt.optimize(it, rules=[wrong], prove=False, level=0)  # noqa: E731
    monkeypatch.setattr(subject, "optimize", unchecked)
    assert "the optimized function" in first_failure(check, shrink=False).cause


def test_the_command_aims_at_a_users_rules(tmp_path, capsys):
    words = ["fuzz", "-n", "3", "--size", "5", "--checks", "optimizer", "-o", str(tmp_path)]
    assert main(words) == 0
    assert main([*words, "--rules", str(ROOT / "tests" / "lifts.py")]) == 1
    assert "proposes a false step" in capsys.readouterr().err
    assert all(len(xopt.load(it).function().nodes) < 12 for it in tmp_path.iterdir())


def has(op):
    return lambda package: any(it.op == op for entity in package.entities for it in entity.nodes)


def test_a_design_shrinks_to_the_op_that_matters():
    small = xopt.reduce(xopt.load(CORPUS / "designs" / "fir_const" / "input.ir"), has("smul"))
    assert has("smul")(small)
    assert sum(len(it.nodes) for it in small.entities) <= 3


def test_procs_and_blocks_shrink_too():
    package = xopt.load(ROOT / "tests" / "clocked.ir")
    small = xopt.reduce(package, has("send"))
    assert has("send")(xopt.parse(str(small)))
    assert len(str(small)) < len(str(package)) / 2


def test_a_users_command_decides_what_fails(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    design = str(CORPUS / "traps" / "signed_divide_as_shift" / "input.ir")
    Path("a b.py").write_text(
        "import sys\nif 'sdiv(' in open(sys.argv[1]).read(): sys.exit('boom')"
    )
    command = ["--command", shlex.join([sys.executable, "-S", "a b.py"])]
    assert main(["reduce", design, *command, "--match", "bo+m", "-o", "small.ir"]) == 0
    assert "bits[1] = sdiv(" in Path("small.ir").read_text()
    for flags, message in [
        ([*command, "--match", "bang"], "does not match"),
        (["--command", "true"], "nothing to reduce"),
        (["--command", "no-such-program {}"], "there is no program `no-such-program`"),
        ([], "passes every check"),
    ]:
        assert main(["reduce", design, *flags]) == 2
        assert message in capsys.readouterr().err


def fates(name):
    answers = Answers()
    roots = designs(BY_NAME[name], answers)
    return Counter(fate(it, roots + designs(it, answers), answers) for it in mutants(BY_NAME[name]))


@pytest.mark.parametrize(
    "name", ["carry_free_add", "shift_by_literal", "inverted_selector", "encode_of_decode"]
)
def test_every_wrong_mutant_is_stopped(name):
    found = fates(name)
    assert found["stopped"] > 0 == found["escaped"]


def test_a_lax_kernel_lets_a_mutant_escape(monkeypatch):
    monkeypatch.setattr(Kernel, "_prove", lambda *_: None)
    assert fates("carry_free_add")["escaped"]
