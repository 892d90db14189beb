"""The commands, as a script sees them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import ADD, CORPUS, ROOT, function_of

import xopt
from xopt import builder as b
from xopt.passes import pipeline
from xopt.passes.engine import rule

CHECKED = CORPUS / "traps" / "assert_in_unused_call" / "input.ir"


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.ir")), ids=lambda p: p.stem)
def test_examples_build(run, example):
    code, _, err = run("build", example, "-o", "out", "--json", "r.json", "--vcd", "w.vcd")
    report = json.loads(Path("r.json").read_text())
    assert code == 0, err
    assert report["rewrites"]["proved"] == report["rewrites"]["applied"] > 0
    assert report["simulation"]["vectors"] >= 2048
    assert f"{report['simulation']['cycles']} cycles in" in err
    assert f"module {report['top']}(" in Path(f"out/{example.stem}.v").read_text()
    assert "$enddefinitions" in Path("w.vcd").read_text()
    assert run("equiv", example, f"out/{example.stem}.opt.ir")[0] == 0


def test_build_of_a_miscompile_fails_and_writes_no_design(run, monkeypatch):
    wrong = rule("add(x, y)")(lambda x, y: x | y)
    monkeypatch.setattr(pipeline, "RULES", [wrong])
    assert run("build", "add.ir", "-o", "proved", "--cycles", 5)[0] == 0
    code, _, err = run("build", "add.ir", "-o", "out", "--no-prove", "--vcd", "w.vcd")
    assert code == 1
    assert "MISMATCH on cycle" in err
    assert [path.name for path in Path("out").iterdir()] == ["report.html"]
    assert Path("w.vcd").exists()


def test_build_does_not_replace_its_input(run):
    Path("add.opt.ir").write_text(ADD)
    assert run("build", "add.opt.ir", "-o", ".")[0] == 2
    assert Path("add.opt.ir").read_text() == ADD


@pytest.mark.parametrize("command", [["eval"], ["sim", "--simulator=amaranth"]])
def test_eval_and_sim_print_one_value_a_call(run, command):
    Path("args").write_bytes(b"\xef\xbb\xbf// two\r\nbits[8]:1;\tbits[8]:0xff\r\n\r\n3; -1")
    assert run(*command, "add.ir", "--input_file=args")[:2] == (0, "bits[8]:0x0\nbits[8]:0x2\n")
    assert run(*command, "add.ir", "--random-inputs", 7)[1].count("\n") == 7
    poisoned = (*command, CHECKED, "--input", "bits[16]:0xbeef")
    assert run(*poisoned) == (0, "bits[16]:0x4110\n", "call 0: assert failed: poisoned\n")
    assert run(*poisoned, "--fail_on_assert")[0] == 1
    assert (
        run(*poisoned, "--fail_on_assert=false")[0] == run(*poisoned, "--nofail_on_assert")[0] == 0
    )


def test_equiv_prints_a_counterexample_that_eval_takes(run):
    Path("or.ir").write_text(str(xopt.Package.of(function_of(lambda x, y: x | y, x=8, y=8))))
    code, out, _ = run("equiv", "add.ir", "or.ir", "--timeout=1m", "--json", "r.json")
    assert (code, json.loads(Path("r.json").read_text())["counterexample"]) == (1, out.strip())
    assert run("eval", "add.ir", "--input", out) != run("eval", "or.ir", "--input", out)
    assert run("sim", "add.ir", "--against", "or.ir", "--simulator", "amaranth")[0] == 1
    assert run("sim", "add.ir", "--against", "add.ir", "--cycles", 3)[0] == 0


def test_check_prints_a_line_for_each_bad_file(run):
    Path("bad.ir").write_text(ADD.replace("add(", "plus("))
    code, _, err = run("check", "bad.ir", "add.ir", "none.ir")
    assert code == 2
    assert [line.split(":")[0] for line in err.splitlines()] == ["bad.ir", "none.ir"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("opt bad.ir", "bad.ir:4:24: error: unknown op `plus`"),
        ("codegen binary.ir", "binary.ir:2: error: not UTF-8 text"),
        ("fmt .", ".: error: cannot read: Is a directory"),
        ("opt add.ir --top g", "add.ir: error: there is no `g`; choose one of f"),
        ("opt add.ir --json no/r.json", "no/r.json: error: cannot write"),
        ("opt add.ir --json kept", "two outputs would be written"),
        ("opt add.ir --pipeline-stages 2", "unrecognized arguments"),
        ("eval add.ir", "give the arguments with"),
        ("eval add.ir --input bits[8]:1", "--input:1:10: error: no value for `y`"),
        ("eval add.ir --input 1;2;3", "too many values"),
        ("eval add.ir --input-file args", "args:2:4: error: argument `y`: expected a value of bits[8]"),
    ],
)  # fmt: skip
def test_bad_input_is_explained_and_touches_nothing(run, words, message):
    Path("bad.ir").write_text(ADD.replace("add(", "plus("))
    Path("binary.ir").write_bytes(b"package p\n\xff")
    Path("args").write_text("1; 2\n1; bits[9]:2\n")
    Path("kept").write_text("old")
    before = set(Path().iterdir())
    code, _, err = run(*words.split(), "-o", "kept")
    assert (code, Path("kept").read_text(), set(Path().iterdir())) == (2, "old", before)
    assert message in err


def test_output_through_a_link_keeps_the_link(run):
    Path("link").symlink_to("real")
    assert run("fmt", "add.ir", "-o", "link")[0] == 0
    assert (Path("link").is_symlink(), Path("real").read_text()) == (True, ADD)


def shell(*words, **options):
    command = [sys.executable, "-m", "xopt", *words]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


@pytest.mark.parametrize("command", ["opt", "codegen"])
def test_same_bytes_from_standard_input_whatever_the_hash_seed(command):
    text = (CORPUS / "designs" / "rv32i_alu" / "input.ir").read_text()
    runs = [shell(command, "-", input=text, env=os.environ | {"PYTHONHASHSEED": n}) for n in "12"]
    assert runs[0] == runs[1] != ""


def test_a_chain_far_deeper_than_pythons_stack(run):
    x, y = b.param("x", 16), b.param("y", 16)
    node, value = x, 1
    for i in range(12_000):
        node, value = (node * y, value * 3 % 65536) if i % 2 else (node ^ x, value ^ 1)
    Path("deep.ir").write_text(str(xopt.Package.of(xopt.Function("f", [x, y], node))))
    assert run("opt", "deep.ir", "-o", "opt.ir")[0] == 0
    assert run("eval", "opt.ir", "--input", "1; 3")[1] == f"bits[16]:{value:#x}\n"


def test_values_of_20000_bits(run):
    design = function_of(lambda x, n: b.shrl(b.udiv(x + 1, 8) ^ x * x, n) ^ -1, x=20000, n=15)
    text = str(xopt.Package.of(design)).replace("value=0x1,", f"value=1{'0' * 5000},")
    Path("wide.ir").write_text(text)
    assert run("opt", "wide.ir", "-o", "opt.ir")[0] == 0
    call = ("--input", f"{'9' * 5000}; 3")
    assert run("eval", "opt.ir", *call) == run("eval", "wide.ir", *call)
    assert len(run("eval", "opt.ir", *call)[1]) > 5000


def test_every_public_name_resolves():
    assert all(getattr(xopt, name) for name in xopt.__all__)
    assert all(callable(getattr(xopt.builder, name)) for name in xopt.builder.__all__)
