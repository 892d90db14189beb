"""Tensor programs simplify far enough, and give their recorded results once lowered."""

import json

import pytest
from support import CORPUS, cases
from tensors import op_names

import xopt

pytest.importorskip("jaxlib")
pytest.importorskip("iree")


def one_nan(bits, fields):
    for low, exponent, fraction in fields:
        ones = (1 << exponent + fraction) - 1
        if bits >> low & ones > ones >> fraction << fraction:
            bits |= (2 * ones + 1) << low
    return bits


def check_results(case, source):
    fields = json.loads((case / "meta.json").read_text())["float_fields"]
    function = xopt.parse(str(xopt.import_mlir(source))).function()
    calls = xopt.parse_calls((case / "args.txt").read_text(), function) or [()]
    wanted = [xopt.parse_value(line) for line in (case / "expected.txt").read_text().splitlines()]
    got = [outcome.value for outcome in xopt.evaluate(function, calls)]
    assert [(it.type, one_nan(it.bits, fields)) for it in got] == [
        (it.type, one_nan(it.bits, fields)) for it in wanted
    ]


@cases("tensor", having="input.mlir")
def test_program(case):
    source, meta = (case / "input.mlir").read_text(), json.loads((case / "meta.json").read_text())
    simplified = xopt.simplify_mlir(source)
    assert len(op_names(simplified.text)) <= meta["max_ops"]
    assert not any(name in simplified.text for name in meta.get("gone_ops", ()))
    assert len(simplified.text) <= meta.get("max_bytes", 1e9)
    assert xopt.simplify_mlir(simplified.text).rules == {}
    if (case / "args.txt").exists():
        check_results(case, source)
        check_results(case, simplified.text)


@pytest.mark.parametrize(
    "path",
    sorted(it for it in CORPUS.glob("tensor/*/*.mlir*") if it.name != "input.mlir"),
    ids=lambda it: f"{it.parent.name}/{it.name}",
)
def test_other_spellings(path):
    wanted = xopt.simplify_mlir(path.with_name("input.mlir").read_bytes())
    assert op_names(xopt.simplify_mlir(path.read_bytes()).text) == op_names(wanted.text)
    if path.with_name("args.txt").exists():
        check_results(path.parent, path.read_bytes())
