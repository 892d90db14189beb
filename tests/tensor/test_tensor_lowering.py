"""Lookups without tables, refusals, and the commands on MLIR files."""

import json
import sys

import numpy as np
import pytest
from support import CORPUS
from tensors import main, needs_module, op_names, run

import xopt
from xopt.cli import main as command
from xopt.tensor.scalars.questions import is_never_set

pytest.importorskip("jaxlib")
DENSE = CORPUS / "tensor" / "dense_int8" / "input.mlir"


def widest(package):
    return max(node.width for node in package.function().nodes)


@pytest.mark.parametrize("rows", [6, 1_000_000])
def test_a_lookup_in_an_iota_is_a_formula(rows):
    size = rows * 5
    body = f"""%i = stablehlo.iota dim = 0 : <{size}xi32>
    %m = stablehlo.reshape %i : (<{size}xi32>) -> <{rows}x5xi32>
    %t = stablehlo.transpose %m, dims = [1, 0] : (<{rows}x5xi32>) -> <5x{rows}xi32>
    %v = stablehlo.reverse %t, dims = [1] : <5x{rows}xi32>
    %b = stablehlo.bitcast_convert %v : (<5x{rows}xi32>) -> <5x{rows}x2xui16>
    %f = stablehlo.reshape %b : (<5x{rows}x2xui16>) -> <{2 * size}xui16>
    %s = stablehlo.slice %f [3:{2 * size}:3] : (<{2 * size}xui16>) -> <{(2 * size - 1) // 3}xui16>
    %r = stablehlo.dynamic_slice %s, %at, sizes = [2] : (<{(2 * size - 1) // 3}xui16>, <i32>) -> <2xui16>"""
    package = xopt.import_mlir(main("%at: <i32>", body, "<2xui16>"))
    assert widest(package) <= 32
    assert all(len(node.operands) <= 3 for node in package.function().nodes)
    table = np.arange(size, dtype="i4").reshape(rows, 5).T[:, ::-1].copy().view("u2").ravel()[3::3]
    starts = np.array([*range(-1, 22), size // 3, size], "i4")
    for start, (got,) in zip(starts, run(package, [[it] for it in starts]), strict=True):
        assert got.tolist() == table[np.clip(start, 0, len(table) - 2) :][:2].tolist()


def test_a_lookup_in_a_broadcast_holds_only_its_source():
    body = """%c = stablehlo.constant dense<[3, 1, 4]> : <3xi8>
    %b = stablehlo.broadcast_in_dim %c, dims = [1] : (<3xi8>) -> <9000000x3xi8>
    %r = stablehlo.dynamic_slice %b, %i, %i, sizes = [1, 1] : (<9000000x3xi8>, <ui8>, <ui8>) -> <1x1xi8>"""
    package = xopt.import_mlir(main("%i: <ui8>", body, "<1x1xi8>"))
    assert widest(package) <= 24
    assert [it[0].item() for it in run(package, [[np.uint8(i)] for i in (0, 1, 2, 200)])] == [
        3,
        1,
        4,
        4,
    ]


def test_a_table_that_counts_is_a_formula():
    body = f"""%c = stablehlo.constant dense<{list(range(90, 0, -3))}> : <30xi8>
    %r = stablehlo.dynamic_slice %c, %i, sizes = [1] : (<30xi8>, <ui8>) -> <1xi8>"""
    package = xopt.import_mlir(main("%i: <ui8>", body, "<1xi8>"))
    assert widest(package) == 8
    assert [it[0].item() for it in run(package, [[np.uint8(i)] for i in (0, 7, 99)])] == [90, 69, 3]


def test_a_body_that_is_not_associative_keeps_its_order():
    body = """%z = stablehlo.constant dense<0> : <i8>
    %r = stablehlo.reduce(%x init: %z) across dimensions = [0] : (<4xi8>, <i8>) -> <i8>
    reducer(%a: <i8>, %b: <i8>) { %d = stablehlo.add %a, %a : <i8>
      %s = stablehlo.add %d, %b : <i8>\n stablehlo.return %s : <i8> }"""
    assert run(xopt.import_mlir(main("%x: <4xi8>", body, "<i8>")), [[np.int8([1, 1, 0, 1])]]) == [
        [0b1101]
    ]


def loop(limit):
    return f"""%one = stablehlo.constant dense<1> : <i32> {limit}
    %r = stablehlo.while(%i = %one) : <i32>
    cond {{ %go = stablehlo.compare LT, %i, %n : (<i32>, <i32>) -> <i1>\n stablehlo.return %go : <i1> }}
    do {{ %next = stablehlo.add %i, %one : <i32>\n stablehlo.return %next : <i32> }}"""


def doubling(levels):
    square = main("%x: <i8>", "%r = stablehlo.multiply %x, %x : <i8>", "<i8>")
    twice = main(
        "%x: <i8>",
        "%a = call @next(%x) : (<i8>) -> <i8>\n%r = call @next(%a) : (<i8>) -> <i8>",
        "<i8>",
    )
    texts = [*[twice] * levels, square]
    return "".join(
        it.replace("@main", f"@main{i or ''}").replace("@next", f"@main{i + 1}")
        for i, it in enumerate(texts)
    )


REFUSED = {
    "doubling calls": (doubling(40), r"`func.call` .* past the limit"),
    "transcendental": (main("%x: <f32>", "%r = stablehlo.tanh %x : <f32>", "<f32>"), r":2:6: `stablehlo.tanh` cannot become hardware"),
    "foreign": (main("%x: <i8>", "\n%r = arith.muli %x, %x : <i8>", "<i8>"), r":3:6: `arith.muli` cannot"),
    "square root": (main("%x: <f32>", "%r = stablehlo.sqrt %x : <f32>", "<f32>"), r":2:6: .* no circuit for `sqrt` on f32"),
    "dynamic port": (main("%x: <?xi8>", "%r = stablehlo.negate %x : <?xi8>", "<?xi8>"), r":1:\d+: .*tensor<\?xi8> is not static"),
    "dynamic shape": (main("%n: <1xi32>", "%r = stablehlo.dynamic_iota %n, dim = 0 : (<1xi32>) -> <?xi8>", "<?xi8>"), r":2:6: .* shape depends on the data"),
    "wide port": (main("%r: <4000000000xi8>", "", "<4000000000xi8>"), r"wider than a port's limit"),
    "large": (main("%x: <2048xi8>", "%b = stablehlo.broadcast_in_dim %x, dims = [0] : (<2048xi8>) -> <2048x2048xi8>\n%r = stablehlo.dot %b, %x : (<2048x2048xi8>, <2048xi8>) -> <2048xi8>", "<2048xi8>"), r":3:6: `stablehlo.dot` .* past the limit"),
    "unbounded loop": (main("%n: <i32>", loop(""), "<i32>"), r":3:10: `stablehlo.while` .* not proven to end"),
    "long loop": (main("", loop("%n = stablehlo.constant dense<1000000000> : <i32>"), "<i32>"), r":3:10: `stablehlo.while` .* past the limit"),
    "recursion": (main("%x: <i8>", "%r = call @main(%x) : (<i8>) -> <i8>", "<i8>"), r"calls nest at most"),
    "syntax": (main("", "%r = stablehlo.nonsense", "<i8>"), r":2:6: custom op 'stablehlo.nonsense' is unknown"),
    "types": (main("%x: <i8>", "%r = stablehlo.reshape %x : (<i8>) -> <2xi8>", "<2xi8>"), r":2:6: number of output elements"),
    "nesting": ("func.func @main(%x: " + "tuple<" * 100_000, r"nest at most"),
    "empty": ("", r"no function `main`"),
    "binary": (b"\xff\xfe\0", r"neither UTF-8 text nor MLIR bytecode"),
    "truncated": (DENSE.with_name("portable.mlirbc").read_bytes()[:200], r""),
}  # fmt: skip


@pytest.mark.parametrize("name", REFUSED)
def test_refusal(name):
    source, message = REFUSED[name]
    with pytest.raises(xopt.XoptError, match=rf"^k\.mlir.*{message}"):
        xopt.import_mlir(source, file="k.mlir")


@pytest.mark.parametrize(
    ("module", "case", "extra"),
    [
        ("jaxlib.mlir.ir", "dense_int8", "stablehlo"),
        ("iree.compiler.ir", "tosa_dense_int8", "tosa"),
    ],
)
def test_a_missing_library_names_its_extra(monkeypatch, module, case, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(xopt.XoptError, match=rf"pip install 'xopt-hw\[{extra}\]'"):
        xopt.import_mlir((CORPUS / "tensor" / case / "input.mlir").read_bytes())


@pytest.mark.parametrize("newline", [b"\r\n", b"\r"])
def test_a_file_as_people_save_it(newline):
    clean = DENSE.read_bytes()
    saved = b"\xef\xbb\xbf" + clean.rstrip().replace(b"\n", b" // (tosa.add " + newline).replace(
        b" ", b"\t"
    )
    assert str(xopt.import_mlir(saved)) == str(xopt.import_mlir(clean))
    assert xopt.simplify_mlir(saved) == xopt.simplify_mlir(clean)


def test_names_that_xls_reserves_are_changed():
    text = main("%fn: <i8>, %out: <i8>", "%r = stablehlo.add %fn, %out : <i8>", "<i8>")
    function = xopt.parse(str(xopt.import_mlir(text.replace("@main", '@"my kernel"')))).function()
    assert (function.name, function.param_names) == ("my_kernel", ["fn__1", "out__1"])


def test_commands(tmp_path, capsys):
    small, report, lowered = (tmp_path / it for it in ("small.mlir", "report.json", "dense.ir"))
    assert command(["opt", str(DENSE), "-o", str(small), "--json", str(report)]) == 0
    assert json.loads(report.read_text())["nodes"]["after"] == len(op_names(small.read_text()))
    assert command(["opt", str(DENSE), "--fold-element-limit", "0"]) == 0
    assert "transpose" in capsys.readouterr().out
    assert command(["import", str(small), "-o", str(lowered)]) == 0
    assert xopt.load(lowered).function().result.type is xopt.array_of(xopt.bits(8), 4)
    assert (
        command(["build", str(CORPUS / "tensor/alu_switch/input.mlir"), "-o", str(tmp_path)]) == 0
    )
    assert "module" in (tmp_path / "input.v").read_text()
    assert command(["eval", str(DENSE), "--top", "main", "--random-inputs", "2"]) == 0
    assert capsys.readouterr().out.count("bits[8]") == 8
    assert command(["import", str(small), "--top", "other"]) == 2
    assert "choose one of main" in capsys.readouterr().err


@needs_module("iree")
def test_tosa_control_flow():
    body = """%one = "tosa.const"() <{values = dense<1> : <i32>}> : () -> <i32>
    %top = "tosa.const"() <{values = dense<20> : <i32>}> : () -> <i32>
    %p = "tosa.greater"(%x, %one) : (<i32>, <i32>) -> <i1>
    %s = "tosa.cond_if"(%p, %x) ({ ^bb0(%a: <i32>): "tosa.yield"(%a) : (<i32>) -> () },
      { ^bb0(%a: <i32>): "tosa.yield"(%one) : (<i32>) -> () }) : (<i1>, <i32>) -> <i32>
    %r = "tosa.while_loop"(%s) ({ ^bb0(%a: <i32>):
      %go = "tosa.greater"(%top, %a) : (<i32>, <i32>) -> <i1>\n "tosa.yield"(%go) : (<i1>) -> () },
      { ^bb0(%a: <i32>): %d = "tosa.add"(%a, %a) : (<i32>, <i32>) -> <i32>
      "tosa.yield"(%d) : (<i32>) -> () }) : (<i32>) -> <i32>"""
    package = xopt.import_mlir(xopt.simplify_mlir(main("%x: <i32>", body, "<i32>")).text)
    assert run(package, [[np.int32(it)] for it in (-5, 3, 99)]) == [[32], [24], [99]]


@pytest.mark.parametrize("width", [16, 40])
def test_a_bit_that_one_input_sets_is_not_called_never_set(width):
    x = xopt.builder.param("x", width)
    assert is_never_set(xopt.builder.eq(x * 77 + 5, 0x1234), 10**6) is False
    assert is_never_set(xopt.builder.eq(x * 76 + 5, 0x1234), 10**6) is True
