"""The cache of proofs spares work, and changes no result."""

import pytest
from support import function_of

import xopt
from xopt.cli import main
from xopt.proof import answers, solver
from xopt.rules import rule

DESIGN = function_of(lambda x, y: ~~x + (y ^ y) + (x & x), x=8, y=8)


@pytest.fixture
def asked(monkeypatch):
    questions = []

    def solve(*question):
        questions.append(question)
        return solver.solve(*question)

    monkeypatch.setattr(answers, "solve", solve)
    return questions


def result(design, folder, **options):
    optimized = xopt.optimize(design, level=0, proof_cache=folder, **options)
    return str(optimized.package), optimized.to_json(), optimized.obligations()


def test_only_what_is_new_is_proved(tmp_path, asked):
    first, count = result(DESIGN, tmp_path), len(asked)
    assert (result(DESIGN, tmp_path), len(asked)) == (first, count)
    result(function_of(lambda x, y: ~~x + (y ^ y) + (x & x) + (y - y), x=8, y=8), tmp_path)
    assert count < len(asked) < 2 * count
    assert result(DESIGN, None) == first


@pytest.mark.parametrize("damage", [lambda it: it[:-9], lambda it: b"\xff\0" + it[::-1]])
def test_what_is_damaged_is_proved_again(tmp_path, asked, damage):
    first, path = result(DESIGN, tmp_path), tmp_path / "proved.txt"
    path.write_bytes(damage(path.read_bytes()))
    asked.clear()
    assert (result(DESIGN, tmp_path), bool(asked)) == (first, True)
    asked.clear()
    assert (result(DESIGN, tmp_path), asked) == (first, [])


def test_a_false_step_stays_false(tmp_path):
    careless = rule("add(x, y)")(lambda x, y: x | y)
    design = function_of(lambda x, y: x + y, x=8, y=8)
    for _ in range(2):
        assert xopt.optimize(design, level=0, rules=[careless], proof_cache=tmp_path).refuted


def test_a_file_is_no_folder(tmp_path, capsys):
    (design := tmp_path / "f.ir").write_text(str(xopt.Package.of(DESIGN)))
    assert main(["opt", str(design), "--proof-cache", str(design)]) == 2
    assert capsys.readouterr().err.startswith(f"{design}: error: cannot keep proofs here")
