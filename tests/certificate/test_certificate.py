"""Certificates replay, and nothing that is tampered with does."""

import json
import subprocess
import sys

import bitwuzla
import pytest
from support import CORPUS, ROOT, cases, function_of

import xopt
from xopt import builder as b
from xopt.cli import main
from xopt.passes import optimizer


def certified(package, **options):
    result = xopt.optimize(package, certificate=True, **options)
    return xopt.parse(str(result.package)), result.certificate


def package_of(body, **types):
    return xopt.Package.of(function_of(body, **types))


def edited(certificate, edit):
    """`edit` changes a record in place, or returns True to remove it."""
    records = [json.loads(line) for line in certificate.splitlines()]
    changed = "".join(json.dumps(it) + "\n" for it in records if edit(it) is not True)
    assert json.loads(f"[{','.join(certificate.splitlines())}]") != json.loads(
        f"[{','.join(changed.splitlines())}]"
    )
    return changed


@cases("traps", "missed", "procs")
def test_certificates_replay(case):
    after, certificate = certified(xopt.load(case / "input.ir"))
    assert xopt.certify(xopt.load(case / "input.ir"), after, certificate).status == "proved"


@cases("traps", having="wrong.ir")
def test_another_input_or_output_is_rejected(case):
    before, wrong = (xopt.load(case / name) for name in ("input.ir", "wrong.ir"))
    after, certificate = certified(before)
    assert xopt.certify(before, wrong, certificate).status == "rejected"
    assert xopt.certify(wrong, after, certificate).status == "rejected"


@pytest.mark.parametrize("passes", [None, ["simplify"]])
def test_callees_that_are_optimized_apart_or_kept_replay(passes, monkeypatch):
    monkeypatch.setattr(optimizer, "LARGE", 10)
    i, x, y = b.param("i", 8), b.param("x", 8), b.param("y", 8)
    body = xopt.Function("body", [i, x], ~~x * x ^ i, [b.cover(~~x[0], "odd")])
    before = xopt.Package.of(xopt.Function("f", [y], b.counted_for(body, ~~y, 20)))
    after, certificate = certified(before, passes=passes)
    assert ('"bodies":["body"]' in certificate) == (passes is None)
    assert xopt.certify(before, after, certificate)
    assert not xopt.certify(xopt.parse(str(before).replace("xor(", "or(")), after, certificate)
    assert not xopt.certify(before, xopt.parse(str(after).replace("odd", "even")), certificate)


def forged(before, after, steps):
    """Return the verdict on a certificate written by hand, from `add(x, y)` to `or(x, y)`."""
    nodes = [("param", [], ["x"]), ("param", [], ["y"]), ("add", [0, 1], []), ("or", [0, 1], [])]
    records = [{"format": "xopt certificate", "version": 1, "top": "f"}]
    records += [
        {"node": i, "op": op, "type": "bits[8]", "operands": operands, "attrs": attrs}
        for i, (op, operands, attrs) in enumerate(nodes)
    ]
    outcome = {"function": "f", "inlined": True, "bodies": [], "result": 3, "effects": []}
    text = "\n".join(map(json.dumps, [*records, *steps, outcome]))
    return xopt.certify(package_of(before, x=8, y=8), package_of(after, x=8, y=8), text)


STEP = {"rule": "r", "equal": [2, 3], "given": [], "cut": [], "opaque": []}
BIT = {"type": "bits[1]", "operands": [], "op": "literal"}
BITS = [BIT | {"node": 4, "attrs": ["0x0"]}, BIT | {"node": 5, "attrs": ["0x1"]}]


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([], "do not lead from the input to the result"),
        ([STEP], ":6: this step of `r` is false"),
        ([STEP | {"given": [[2, 3]]}], "no earlier step proves"),
        ([{"fold": 2}], "no fixed value"),
        ([{"drop": 2}], "never fires"),
        ([*BITS, {"roots": [2], "steps": [STEP | {"given": [[4, 5]]}]}], "has no guard that holds"),
        ([*BITS, STEP | {"equal": [2, 4]}], "cannot equal"),
        ([STEP | {"equal": [2, 9]}], "there is no 9"),
        ([BIT | {"node": 4, "attrs": ["0x2"]}], "is no value of bits[1]"),
        ([{"node": 4, "op": "add", "type": "bits[8]", "operands": [0, 1, 1], "attrs": []}], "add takes 2 operands, not 3"),
        ([{"node": 4, "op": "bit_slice", "type": "bits[8]", "operands": [0], "attrs": ["0) x", 8]}], "is no int"),
        ([7], ":6: "),
    ],
)  # fmt: skip
def test_a_forged_step_is_rejected(steps, cause):
    result = forged(lambda x, y: x + y, lambda x, y: x | y, steps)
    assert result.status == "rejected"
    assert cause in result.detail


def test_the_forger_can_write_a_true_certificate():
    assert forged(lambda x, y: x | y, lambda x, y: x | y, []).status == "proved"


def test_a_guarded_step_needs_its_context():
    before = package_of(lambda x, y, s: b.sel(s[0], [x, b.shll(y, s)]), x=8, y=8, s=2)
    after, certificate = certified(before, passes=["specialize"])
    assert xopt.certify(before, after, certificate)

    def observe_always(record):
        if "roots" in record:
            record["roots"].append(record["steps"][0]["equal"][0])

    assert "guard" in xopt.certify(before, after, edited(certificate, observe_always)).detail


def test_an_effect_may_go_only_with_a_proof():
    before = package_of(lambda t, x: b.assert_(t, b.ult(x & 3, 4), "m"), t=xopt.TOKEN, x=8)
    after, certificate = certified(before)
    assert not after.function().effects
    assert xopt.certify(before, after, certificate)
    assert not xopt.certify(before, after, edited(certificate, lambda it: "rule" in it))


def test_an_in_bounds_mark_needs_a_proof():
    before = package_of(
        lambda a, i: b.array_index(a, b.umod(i, 5)), a=xopt.array_of(xopt.bits(8), 5), i=3
    )
    after, certificate = certified(before, passes=["simplify"])
    assert "assumed_in_bounds=true" in str(after)
    assert xopt.certify(before, after, certificate)

    unproved = edited(certificate, lambda it: it.get("rule") in ("premise", "fact", "in_bounds"))
    verdict = xopt.certify(before, after, unproved)
    assert "assumed_in_bounds" in verdict.detail


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "not a certificate"), ("[]", "not a certificate"), ('{"format": "xopt certificate", "version": 3, "top": "f"}', "version 3")],
)  # fmt: skip
def test_other_files_are_refused(text, cause):
    package = package_of(lambda x: x, x=8)
    with pytest.raises(xopt.XoptError, match=cause):
        xopt.certify(package, package, text)


def test_there_is_no_certificate_without_proofs():
    with pytest.raises(xopt.XoptError, match="needs the proofs"):
        certified(package_of(lambda x: x, x=8), prove=False)


def test_the_commands_and_what_the_checker_imports(tmp_path):
    design = CORPUS / "designs" / "alpha_blend" / "input.ir"
    out, steps = tmp_path / "out.ir", tmp_path / "steps.jsonl"
    assert main(["opt", str(design), "-o", str(out), "--certificate", str(steps)]) == 0
    steps.write_bytes(b"\xef\xbb\xbf\r\n" + steps.read_bytes().replace(b"\n", b"\r\n\r\n"))
    script = "import sys, xopt.cli; print(xopt.cli.main(), 'xopt.passes' in sys.modules)"
    words = [sys.executable, "-c", script, "certify", design, out, steps]
    assert subprocess.run(words, capture_output=True, text=True).stdout == "0 False\n"
    out.write_text(out.read_text().replace(" = add(", " = sub(", 1))
    assert main(["certify", str(design), str(out), str(steps)]) == 1


def second_opinion(path):
    options = bitwuzla.Options()
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    parser.parse(path.read_text().replace("(check-sat)", ""), True, False)
    return parser.bitwuzla().check_sat()


def test_a_second_solver_proves_the_dumped_obligations(tmp_path):
    design = CORPUS / "designs" / "lsu_align" / "input.ir"
    assert main(["opt", str(design), "-o", str(tmp_path / "o"), "--dump-smt", str(tmp_path)]) == 0
    scripts = sorted(tmp_path.glob("*.smt2"))
    assert len(scripts) > 30
    assert {second_opinion(path) for path in scripts} == {bitwuzla.Result.UNSAT}
    scripts[0].write_text("(set-logic QF_BV) (declare-const x (_ BitVec 2)) (assert (= x #b01))")
    assert second_opinion(scripts[0]) == bitwuzla.Result.SAT


STORED = ROOT / "tests" / "certificates"


def stored(name, version):
    packages = (xopt.load(STORED / f"{name}{suffix}.ir") for suffix in ("", ".opt"))
    return *packages, (STORED / f"version{version}.jsonl").read_text()


def test_a_certificate_of_each_version_still_holds():
    assert xopt.certify(*stored("function", 1)).status == "proved"
    assert xopt.certify(*stored("proc", 2), assume=["x < 100"]).assumptions == ["x < 100"]


def test_a_certificate_holds_only_under_its_assumptions():
    assert xopt.certify(*stored("proc", 2), assume=["x < 100"])
    assert "pass that to --assume" in xopt.certify(*stored("proc", 2)).detail
    before, after, text = stored("proc", 2)
    hidden = text.replace('"assume":["x < 100"]', '"assume":[]')
    assert hidden != text
    assert xopt.certify(before, after, hidden).status == "rejected"


@pytest.mark.parametrize("key", ["invariant", "recode", "drop", "enable", "join", "assume"])
def test_a_proc_needs_each_kind_of_its_steps(key):
    before, after, text = stored("proc", 2)
    fewer = edited(text, lambda it: key in it and "format" not in it)
    assert xopt.certify(before, after, fewer, assume=["x < 100"]).status == "rejected"


@pytest.mark.parametrize(
    ("old", "new"), [("init={0}", "init={1}"), ("udiv(", "umod("), ("ready_valid", "none")]
)
def test_another_proc_is_rejected(old, new):
    before, after, text = stored("proc", 2)
    assert old in str(after)
    other = xopt.parse(str(after).replace(old, new))
    assert xopt.certify(before, other, text, assume=["x < 100"]).status == "rejected"


def test_a_hierarchy_of_blocks_replays_and_each_block_counts():
    before = xopt.load(CORPUS / "faults" / "proofs" / "block_loop.ir")
    after, certificate = certified(before)
    assert xopt.certify(before, after, certificate).top == "outer"
    assert xopt.certify(before, after, certificate)
    other = xopt.parse(str(after).replace("not(i", "neg(i"))
    assert "in the output's `inc`" in xopt.certify(before, other, certificate).detail


def test_the_certificate_must_be_for_the_top(run):
    design = CORPUS / "faults" / "proofs" / "two.ir"
    run("opt", design, "--top", "helper", "-o", "out.ir", "--certificate", "c")
    code, _, err = run("certify", design, "out.ir", "c")
    assert (code, "it is for `helper`, not `main`" in err) == (1, True)
    code, _, err = run("certify", design, "out.ir", "c", "--top", "helper")
    assert (code, "certified: `helper`" in err) == (0, True)
