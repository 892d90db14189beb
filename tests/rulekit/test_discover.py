"""`rules discover` finds rules that hold at any width, and that `opt` can use."""

import json
from pathlib import Path

from support import count, function_of

import xopt
from xopt import rules
from xopt.rulekit.discovery import discover
from xopt.rulekit.discovery.cones import cones_at


def save(name, width, body):
    Path(name).write_text(str(xopt.Package.of(function_of(body, x=width, y=width))))


def test_a_rule_from_one_width_serves_another(run):
    save("sum.ir", 80, lambda x, y: (x & y) + (x | y))
    code, _, said = run("rules", "discover", "sum.ir", "-o", "found.py", "--json", "found.json")
    assert (code, said) == (0, "found and proved 1 rule\n")
    (found,) = json.loads(Path("found.json").read_text())["rules"]
    assert found["pattern"] == "add(and(x, y), or(x, y))" and found["gains"]["sum.ir"] > 0.1
    other = function_of(lambda x, y: (y | x) + (x & y), x=13, y=13)
    result = xopt.optimize(other, passes=[], rules=rules.load("found.py"))
    assert result.proved == 1 and count(result.package.function(), "and") == 0


def test_constants_become_variables():
    root = function_of(lambda x, y: (x ^ 77) + (y & 0) - 77, x=32, y=32).result
    assert "sub(add(xor(x, literal(k)), y), literal(j))" in [it.pattern for it, _ in cones_at(root)]


def test_a_guess_that_is_wrong_is_not_written(run, monkeypatch):
    monkeypatch.setattr(discover, "guesses", lambda cone: [cone.params[0] ^ cone.params[1]])
    save("sum.ir", 80, lambda x, y: (x & y) + (x | y))
    code, text, said = run("rules", "discover", "sum.ir")
    assert (code, said) == (0, "found and proved 0 rules\n") and "@rule" not in text


def test_bad_input_names_its_file_and_line(run):
    Path("bad.ir").write_text("package p\nfn f( {")
    code, _, said = run("rules", "discover", "add.ir", "bad.ir", "-o", "found.py")
    assert code == 2 and said.startswith("bad.ir:2:") and not Path("found.py").exists()
