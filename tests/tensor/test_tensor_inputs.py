"""What tensor programs hold in practice: any element type, `index` shapes and older TOSA."""

import re
from pathlib import Path

import pytest
from support import CORPUS
from tensors import main, op_names

import xopt
from xopt.tensor.mlir import bindings

pytest.importorskip("jaxlib")
pytest.importorskip("iree")

FAULTS = CORPUS / "faults" / "tensor"


def simplified(arguments, body, result):
    return xopt.simplify_mlir(main(arguments, body, result)).text


def results(source, *call):
    function = xopt.import_mlir(source).function()
    return xopt.evaluate(function, [call])[0].value.to_python()


@pytest.mark.parametrize(
    ("name", "left", "call", "wanted"),
    [
        ("tosa_short", ["concat"], ([1], [2]), [1, 2]),
        ("tosa_generic_llvm21", ["maximum"], ([-1], [2]), [2]),
        ("fold_f8", [], (), [[0x48, 0x40]]),
        ("fold_cplx_reshape", [], (), [[0x3F800000_40800000, 0x3F800000_40000000]]),
        ("dyn_iota_index", ["slice", "dynamic_iota", "dynamic_broadcast_in_dim"], None, None),
        ("real_window_index", ["reshape", "dynamic_slice"], ([5, 6, 7, 8], [1]), [6, 7]),
        ("reduce_nodims_two", [], ([1, 2, 3, 4], [5, 6, 7, 8]), ([1, 2, 3, 4], [5, 6, 7, 8])),
        ("reduce_nodims_arg", ["broadcast_in_dim", "add"], ([1, 2, 3, 4], 10), [11, 12, 13, 14]),
        ("select_and_scatter", ["select_and_scatter", "compare", "add"], ([1, 2], [5], 9), [9, 14]),
    ],
)
def test_what_once_failed(name, left, call, wanted):
    source = (FAULTS / f"{name}.mlir").read_text()
    text = xopt.simplify_mlir(source).text
    assert op_names(text) == left
    assert call is None or results(source, *call) == results(text, *call) == wanted


ELEMENTS = {
    **dict.fromkeys(["f8E4M3FN", "f8E4M3FNUZ", "f8E5M2FNUZ", "f8E3M4", "f8E8M0FNU", "f6E2M3FN", "f4E2M1FN"], ("1.0", "2.0", "4.0")),
    "f8E4M3": ("0x7F", "-0.0", "0.015625"),
    "complex<f32>": ("(1.0,-0.0)", "(0x7FC00001,2.5)", "(0.0,0.0)"),
    "complex<f64>": ("(1.0,0.1)", "(4.9e-324,2.5)", "(0.0,0.0)"),
    "i2": ("-2", "1", "0"),
}  # fmt: skip


@pytest.mark.parametrize("name", ELEMENTS)
def test_moves_fold_for_every_element_type(name):
    x, y, z = ELEMENTS[name]
    body = f"""%a = stablehlo.constant dense<[{x}, {y}]> : <2xT>
    %z = stablehlo.constant dense<{z}> : <T>
    %b = stablehlo.reverse %a, dims = [0] : <2xT>
    %c = stablehlo.pad %b, %z, low = [0], high = [1], interior = [0] : (<2xT>, <T>) -> <3xT>
    %d = stablehlo.concatenate %c, %a, dim = 0 : (<3xT>, <2xT>) -> <5xT>
    %e = stablehlo.slice %d [0:4] : (<5xT>) -> <4xT>
    %f = stablehlo.reshape %e : (<4xT>) -> <2x2xT>
    %r = stablehlo.transpose %f, dims = [1, 0] : (<2x2xT>) -> <2x2xT>"""
    wanted = f"%r = stablehlo.constant dense<[[{y}, {z}], [{x}, {x}]]> : <2x2xT>"
    moved, written = (main("", it, "<2x2xT>").replace("T>", f"{name}>") for it in (body, wanted))
    parsed = bindings.parse(written, "").module  # as MLIR itself prints it
    assert xopt.simplify_mlir(moved).text.strip() == str(parsed).strip()


@pytest.mark.parametrize(
    ("stored", "name", "first", "second"),
    [
        ("i128", "i128", "-1", str(1 << 100)),
        ("tf32", "tf32", "1.500000e+00", "-2.000000e+00"),
        ("f80", "f80", "1.500000e+00", "-2.000000e+00"),
        ("i8", "!quant.uniform<i8:f32, 0.5:3>", "-128", "7"),
    ],
)
def test_tosa_moves_fold_for_wide_and_quantized_types(stored, name, first, second):
    body = f"""%a = "tosa.const"() <{{values = dense<[{first}, {second}]> : <2x{stored}>}}> : () -> <2xT>
    %r = "tosa.reverse"(%a) <{{axis = 0 : i32}}> : (<2xT>) -> <2xT>"""
    text = xopt.simplify_mlir(main("", body, "<2xT>").replace("T>", f"{name}>")).text
    assert not op_names(text)
    assert f"dense<[{second}, {first}]>" in text


@pytest.mark.parametrize("storage", ["i8", "u8"])
def test_stablehlo_moves_fold_for_quantized_types(storage):
    body = """%a = "stablehlo.constant"() <{value = dense<[1, 2]> : <2xi8>}> : () -> <2xT>
    %r = stablehlo.reverse %a, dims = [0] : <2xT>"""
    source = main("", body, "<2xT>").replace("T>", f"!quant.uniform<{storage}:f32, 0.5:3>>")
    assert "dense<[2, 1]>" in xopt.simplify_mlir(source).text
    assert results(source) == [2, 1]


@pytest.mark.parametrize(
    ("name", "zero", "line"),
    [
        ("f8E4M3FN", "0.0", "stablehlo.add %x, %c : <2xT>"),  # -0.0 + 0.0 is not -0.0
        ("f8E4M3FN", "0x01", "stablehlo.multiply %x, %c : <2xT>"),
        ("f8E4M3FN", "1.0", "stablehlo.negate %c : <2xT>"),
        ("f8E4M3FN", "1.0", "stablehlo.reduce_precision %c, format = e2m1 : <2xT>"),
        ("complex<f32>", "(0.0,0.0)", "stablehlo.add %x, %c : <2xT>"),
        ("complex<f32>", "(0x1,0x0)", "stablehlo.multiply %x, %c : <2xT>"),
    ],
)
def test_bits_that_can_only_be_moved_are_not_taken_for_numbers(name, zero, line):
    body = f"%c = stablehlo.constant dense<{zero}> : <2xT>\n%r = {line}"
    source = main("%x: <2xT>", body, "<2xT>").replace("T>", f"{name}>")
    assert op_names(xopt.simplify_mlir(source).text) == op_names(line)
    with pytest.raises(xopt.XoptError, match="cannot become hardware"):
        xopt.import_mlir(source)


def test_arith_wraps_where_stablehlo_does_not():
    body = """%n = arith.index_cast %x : <2xindex> to <2xi1>
    %r = arith.addi %n, %y : <2xi1>"""
    assert results(main("%x: <2xindex>, %y: <2xi1>", body, "<2xi1>"), [2, 3], [1, 1]) == [1, 0]


def test_a_reduction_over_no_axes_widens_and_keeps_its_order():
    body = """%r = stablehlo.reduce(%x init: %i) across dimensions = [] : (<2xi8>, <i8>) -> <2xi16>
    reducer(%a: <i16>, %b: <i16>) {
      %k = stablehlo.constant dense<256> : <i16>
      %m = stablehlo.multiply %a, %k : <i16>
      %d = stablehlo.subtract %m, %b : <i16>
      stablehlo.return %d : <i16>
    }"""
    text = simplified("%x: <2xi8>, %i: <i8>", body, "<2xi16>")
    assert "reduce" not in op_names(text)
    assert results(text, [1, -1], 2) == [511, 513]


LLVM_20 = {
    "fully_connected": (
        """%w = "tosa.const"() <{value = dense<[[1, 2], [3, -4]]> : <2x2xi8>}> : () -> <2x2xi8>
        %b = "tosa.const"() <{value = dense<[100, 200]> : <2xi32>}> : () -> <2xi32>
        %r = tosa.fully_connected %x, %w, %b {quantization_info = #tosa.conv_quant<input_zp = -1, weight_zp = 1>} : (<1x2xi8>, <2x2xi8>, <2xi32>) -> <1x2xi32>""",
        "<1x2xi32>", [[100 + 8, 200 + 2 * 6 - 5 * 8]]),
    "bounds beyond the type": (
        "%r = tosa.clamp %x {max_fp = 0.0 : f32, max_int = 2147483647 : i64, min_fp = 0.0 : f32, min_int = 6 : i64} : (<1x2xi8>) -> <1x2xi8>",
        "<1x2xi8>", [[6, 7]]),
    "bounds of floats": (
        """%f = tosa.cast %x : (<1x2xi8>) -> <1x2xf16>
        %r = tosa.clamp %f {max_fp = 3.40282347E+38 : f32, max_int = 0 : i64, min_fp = 6.0 : f32, min_int = 0 : i64} : (<1x2xf16>) -> <1x2xf16>""",
        "<1x2xf16>", [[0x4600, 0x4700]]),
    "optional operands": (
        """%s = tosa.const_shape {value = dense<[0, 0, 1, 0]> : <4xindex>} : () -> !tosa.shape<4>
        %k = "tosa.const"() <{value = dense<9> : <i8>}> : () -> <i8>
        %a = tosa.pad %x, %s : (<1x2xi8>, !tosa.shape<4>) -> <1x3xi8>
        %b = tosa.pad %x, %s, %k : (<1x2xi8>, !tosa.shape<4>, <i8>) -> <1x3xi8>
        %n = tosa.negate %a : (<1x3xi8>) -> <1x3xi8>
        %r = tosa.mul %n, %b : (<1x3xi8>, <1x3xi8>) -> <1x3xi32>""",
        "<1x3xi32>", [[0, 2**32 - 25, 2**32 - 49]]),
    "unsigned by type": (
        "%r = tosa.rescale %x {double_round = true, input_zp = 0 : i32, multiplier = array<i32: 16384>, output_zp = 200 : i32, per_channel = false, scale32 = false, shift = array<i8: 14>} : (<1x2xi8>) -> <1x2xui8>",
        "<1x2xui8>", [[205, 207]]),
    "control flow": (
        """%t = tosa.reduce_prod %x {axis = 1 : i32, note = "tosa.add %x : ( }>"} : (<1x2xi8>) -> <1x1xi8>
        %v = tosa.reshape %t {new_shape = array<i64>} : (<1x1xi8>) -> <i8>
        %p = tosa.cast %v : (<i8>) -> <i1>
        %r = tosa.cond_if %p -> (<i8>) {
          %d = "tosa.maximum"(%v, %v) <{nan_mode = "IGNORE"}> {note} : (<i8>, <i8>) -> <i8>
          tosa.yield %d : <i8>
        } else {
          tosa.yield %v : <i8>
        }""",
        "<i8>", 35),
}  # fmt: skip


@pytest.mark.parametrize("name", LLVM_20)
def test_tosa_of_llvm_20(name):
    body, type_, wanted = LLVM_20[name]
    source = main("%x: <1x2xi8>", body, type_)
    assert results(source, [[5, 7]]) == results(xopt.simplify_mlir(source).text, [[5, 7]]) == wanted
    assert xopt.import_mlir(source).function().param_names == ["x"]


def test_older_tosa_on_quantized_types_passes_through():
    body = """%a = tosa.negate %x {quantization_info = #tosa.unary_quant<input_zp = 3, output_zp = 3>} : (<1x2x2x1xT>) -> <1x2x2x1xT>
    %r = tosa.resize %a {border = array<i64: 0, 0>, mode = "NEAREST_NEIGHBOR", offset = array<i64: 0, 0>, scale = array<i64: 2, 1, 2, 1>} : (<1x2x2x1xT>) -> <1x3x3x1xT>"""
    source = main("%x: <1x2x2x1xT>", body, "<1x3x3x1xT>")
    text = xopt.simplify_mlir(source.replace("T>", "!quant.uniform<i8:f32, 0.5:3>>")).text
    assert op_names(text) == ["negate", "resize"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tosa.concat %x, %x {axis = 7 : i32} : (<2xi8>, <2xi8>) -> <2xi8>", "'tosa.concat' op"),
        ("tosa.concat %x, %y {axis = 0 : i32} : (<2xi8>, <2xi8>) -> <2xi8>", "undeclared SSA value"),
        ("tosa.transpose %x, %x : (<2xi8>, <2xi8>) -> <2xi8>", "in no known release"),
        ("tosa.reshape %x {new_shape = 2} : (<2xi8>) -> <2xi8>", "in no known release"),
        ("tosa.nonsense %x : (<2xi8>) -> <2xi8>", "tosa.nonsense"),
    ],
)  # fmt: skip
def test_a_fault_in_older_tosa_is_found_on_its_line(line, message):
    body = f"%a = tosa.reverse %x\n{{axis = 0 : i32}} : (<2xi8>) -> <2xi8>\n%r = {line}"
    with pytest.raises(xopt.XoptError, match=rf"^k\.mlir:4:\d+: .*{re.escape(message)}"):
        xopt.simplify_mlir(main("%x: <2xi8>", body, "<2xi8>"), file="k.mlir")


def test_an_extension_in_upper_case_and_a_file_without_calls(run):
    Path("K.MLIR").write_text((FAULTS / "tosa_short.mlir").read_text())
    Path("none.txt").write_text("// no calls\n\n")
    assert run("eval", "K.MLIR", "--input", "[1]; [2]")[:2] == (0, "[bits[8]:0x1, bits[8]:0x2]\n")
    assert "xopt import" in run("check", "K.MLIR")[2]
    for command in (["eval"], ["sim"], ["build", "-o", "out"]):
        code, _, err = run(*command, "add.ir", "--input-file", "none.txt")
        assert (code, err) == (2, "none.txt: error: it holds no calls; write one on each line\n")
