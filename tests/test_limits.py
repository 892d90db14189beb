"""Input past the limits, files as people save them, and what can go wrong around a run."""

import os
import resource
import subprocess
from pathlib import Path

import pytest
from support import ADD, ROOT, command_after

EXAMPLES = ROOT / "examples"


def process(*words, limit=(resource.RLIMIT_DATA, 1 << 30), **options):
    """Run the command line with at most 1 GiB, or under another limit of the operating system."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    setup = f"import resource; resource.setrlimit({limit[0]}, ({limit[1]}, {limit[1]}))"
    return subprocess.run(
        [*command_after(setup), *map(str, words)],
        text=True,
        check=False,
        **options,
    )


def identity(type_):
    return f"package p fn f(x: {type_}) -> {type_} {{ ret y: {type_} = identity(x) }}"


def loop(trips):
    return f"""package p fn body(i: bits[32], x: bits[32]) -> bits[32] {{ ret y: bits[32] = add(i, x) }}
    top fn f(x: bits[32]) -> bits[32] {{ ret y: bits[32] = counted_for(x, trip_count={trips}, body=body) }}"""


def doubling(first, later, times=40):
    return "\n".join(
        [
            "package p",
            first,
            *("top " * (i == times) + later.format(i, i - 1) for i in range(1, times + 1)),
        ]
    )


CALLS = doubling(
    "fn f0(x: bits[8]) -> bits[8] { ret y: bits[8] = not(x) }",
    "fn f{0}(x: bits[8]) -> bits[8] {{ a: bits[8] = invoke(x, to_apply=f{1}) ret y: bits[8] = invoke(a, to_apply=f{1}) }}",
)
PROCS = doubling(
    "proc p0<>() {}",
    "proc p{0}<>() {{ proc_instantiation a(proc=p{1}) proc_instantiation b(proc=p{1}) }}",
)
BLOCKS = doubling(
    "block b0() {}",
    "block b{0}() {{ instantiation a(block=b{1}, kind=block) instantiation b(block=b{1}, kind=block) }}",
)
DEEP_FIFO = """package p chan c(bits[8], id=0, kind=streaming, ops=send_receive, fifo_depth=1000000000) proc m() {}"""
TOO_MUCH = {
    "wide": (identity("bits[4000000000]"), "check", "--max-type-bits"),
    "many elements": (identity("()[100000][100000]"), "opt", "--max-type-bits"),
    "parentheses": (identity("(" * 10**5 + ")" * 10**5), "check", "--max-nesting"),
    "dimensions": (identity("bits[1]" + "[1]" * 10**5), "fmt", "--max-nesting"),
    "trips, opt": (loop(10**9), "opt", "--max-unrolled-nodes"),
    "trips, eval": (loop(10**9), "eval --input=1", "--max-unrolled-nodes"),
    "trips, equiv": (loop(10**9), "equiv big.ir", "--max-unrolled-nodes"),
    "calls, build": (CALLS, "build -o out", "--max-unrolled-nodes"),
    "calls, sim": (CALLS, "sim --input=1", "--max-unrolled-nodes"),
    "procs": (PROCS, "eval", "--max-unrolled-nodes"),
    "blocks": (BLOCKS, "codegen", "--max-unrolled-nodes"),
    "fifo": (DEEP_FIFO, "codegen", "--max-unrolled-nodes"),
    "port": (identity("bits[16000000]"), "build -o out", "limited to 65536 bits"),
}


@pytest.mark.parametrize(("text", "words", "message"), TOO_MUCH.values(), ids=TOO_MUCH)
def test_input_past_a_limit_is_refused_with_its_place(tmp_path, text, words, message):
    (tmp_path / "big.ir").write_text(text)
    done = process(*words.split(), "big.ir", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert done.stderr.startswith("big.ir:")
    assert message in done.stderr


def test_a_file_without_end_is_refused():
    assert "/dev/zero: error: a file is limited to" in process("check", "/dev/zero").stderr


@pytest.mark.parametrize(
    ("text", "words", "flag", "enough"),
    [
        (identity("bits[20000000]"), "check", "--max-type-bits", 20000000),
        (identity("(" * 1500 + ")" * 1500), "fmt", "--max-nesting", 1500),
        (loop(100), "codegen", "--max-unrolled-nodes", 301),
        (ADD, "check", "--max-file-bytes", len(ADD)),
    ],
    ids=["type", "nesting", "unrolled", "file"],
)
def test_a_flag_moves_each_limit(text, words, flag, enough):
    codes = [process(words, "-", flag, n, input=text).returncode for n in (enough, enough - 1)]
    assert codes == [0, 2]


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "blank lines": lambda text: "\n" + text.replace("\n", " \n\n"),
    "no final newline": str.rstrip,
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(
    ("design", "flag", "values"),
    [
        (ADD, "--input-file", "bits[8]:1; bits[8]:2\n3; 4\n"),
        ((EXAMPLES / "sequencer.ir").read_text(), "--inputs-for-all-channels", (EXAMPLES / "sequencer.txt").read_text()),
    ],
    ids=["arguments", "channels"],
)  # fmt: skip
def test_a_file_as_people_save_it_gives_the_same_result(run, design, flag, values, save):
    results = []
    for change in (str, save):
        Path("design.ir").write_bytes(change(design).encode())
        Path("values").write_bytes(change(values).encode())
        results.append(run("eval", "design.ir", flag, "values"))
    assert results[0] == results[1]
    assert (results[0][0], "bits" in results[0][1]) == (0, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample : {\n}", "values:1:1: error: there is no channel `sample` here; use samples, gains"),
        ("weighed : {\n}", "there is no channel `weighed` here"),
        ("gains : {\n bits[8]:1\n}", "values:2:2: error: expected a value of bits[12][3]"),
        ("samples : {\n(0, 1)\n", "found the end"),
        ("samples : {}\nsamples : {}", "values:2:1: error: `samples` is given twice"),
    ],
)  # fmt: skip
def test_a_bad_channel_file_is_explained(run, text, message):
    Path("values").write_text(text)
    code, _, err = run("eval", EXAMPLES / "sequencer.ir", "--inputs-for-all-channels", "values")
    assert (code, message in err) == (2, True)


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("add.x", "// A sum.\nfn add(x: u8, y: u8) -> u8 { x + y }", "ir_converter_main"),
        ("dslx.ir", "import std;\npub fn f() {}", "ir_converter_main"),
        ("add.txt", "`timescale 1ns/1ps\nmodule add(); endmodule", "this is Verilog"),
        ("verilog.ir", "module add(input a);\nendmodule", "this is Verilog"),
        ("mlir.ir", "module {\n  func.func @main() {}\n}", "xopt import"),
        ("headless.ir", ADD.replace("package f", ""), "expected `package`"),
    ],
)
def test_a_file_of_another_kind_is_answered_with_what_to_do(run, name, text, advice):
    Path(name).write_text(text)
    code, _, err = run("opt", name)
    assert (code, err.startswith(name), advice in err) == (2, True, True)


@pytest.mark.parametrize("words", ["opt add.ir -o ./add.ir", "codegen add.ir -o link", "opt add.ir --json add.ir", "sim add.ir --cycles 1 --vcd add.ir", "build add.opt.ir -o ."])  # fmt: skip
def test_an_output_never_replaces_the_input(run, words):
    Path("link").symlink_to("add.ir")
    Path("add.opt.ir").write_text(ADD)
    code, _, err = run(*words.split())
    assert (code, "would replace this input" in err) == (2, True)
    assert Path("add.ir").read_text() == Path("add.opt.ir").read_text() == ADD


def test_a_full_disk_leaves_the_old_output_whole(tmp_path):
    (tmp_path / "out.ir").write_text("old")
    done = process(
        "fmt",
        EXAMPLES / "sequencer.ir",
        "-o",
        "out.ir",
        cwd=tmp_path,
        limit=(resource.RLIMIT_FSIZE, 100),
    )
    assert (done.returncode, done.stderr) == (2, "out.ir: error: cannot write: File too large\n")
    assert [(it.name, it.read_text()) for it in tmp_path.iterdir()] == [("out.ir", "old")]
    with Path("/dev/full").open("w") as full:
        done = process("fmt", "-", input=ADD, stdout=full)
    assert (done.returncode, done.stderr) == (2, "xopt: error: No space left on device\n")


def test_a_closed_pipe_is_reported_in_a_line():
    reader, writer = os.pipe()
    os.close(reader)
    done = process("fmt", "-", input=ADD, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr.count("\n"), "closed the pipe" in done.stderr) == (
        141,
        1,
        True,
    )


def test_a_missing_simulator_is_reported_before_anything_is_written(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    code, _, err = run("build", "add.ir", "-o", "out", "--simulator", "verilator")
    assert (code, "`verilator` is not on PATH" in err, Path("out").exists()) == (2, True, False)
