"""Each tensor rule is proven where it fires, and stays away from where it must not."""

from dataclasses import replace

import pytest
from tensors import main, needs_module, op_names

import xopt
from xopt.tensor import make
from xopt.tensor.proof.sweep import verify
from xopt.tensor.rules import RULES

BY_NAME = {rule.name: rule for rule in RULES}
ALWAYS_FIRE = {"fold-iota"}
"""Only the element limit stops these, and it has tests of its own."""


@pytest.mark.parametrize("name", BY_NAME)
def test_rule_is_proven_and_has_examples_that_it_declines(name):
    swept = verify(BY_NAME[name])
    assert swept.status == "proved", swept.culprit
    assert swept.declined or name in ALWAYS_FIRE


def test_names_are_unique_and_reasons_given():
    assert len(BY_NAME) == len(RULES)
    assert all(rule.reason for rule in RULES)


def inner(op, name):
    return op.operands[0].made_by(name)


CARELESS = {
    "add-zero": lambda c, op: op.operands[0] if op.operands[1].splat == 0 else None,
    "sub-zero": lambda c, op: op.operands[1] if op.operands[1].splat == 0 else None,
    "mul-zero": lambda c, op: op.operands[1] if op.operands[1].splat == 0 else None,
    "and-ones": lambda c, op: op.operands[0] if op.operands[1].splat == 1 else None,
    "sub-self": lambda c, op: make.constant(op.result.tensor, 0) if len(set(op.operands)) == 1 else None,
    "cmp-self-true": lambda c, op: make.constant(op.result.tensor, 1) if len(set(op.operands)) == 1 and op.word("comparison_direction") == "EQ" else None,
    "cmp-const-right": lambda c, op: make.like(op, op.operands[::-1]),
    "fold-add": lambda c, op: make.elementwise("xor", *op.operands) if op.result.element.width == 1 else None,
    "select-not": lambda c, op: inner(op, "not") and make.like(op, [*inner(op, "not").operands, *op.operands[1:]]),
    "broadcast-same": lambda c, op: op.operands[0],
    "broadcast-to-transpose": lambda c, op: make.transpose(op.operands[0], op.get("broadcast_dimensions")) if len(op.result.shape) == len(op.operands[0].shape) else None,
    "transpose-to-reshape": lambda c, op: make.reshape(op.operands[0], op.result.shape),
    "tuple-repack": lambda c, op: inner(op, "get_tuple_element").operands[0],
    "complex-repack": lambda c, op: inner(op, "real").operands[0],
    "reduce-no-dims": lambda c, op: op.operands[0] if len(op.results) == 1 else None,
    "sort-drop-unused": lambda c, op: op.operands,
    "while-never": lambda c, op: op.operands,
    "dyn-broadcast-nonexpanding": lambda c, op: op.operands[0],
}  # fmt: skip


@pytest.mark.parametrize("name", CARELESS)
def test_sweep_refutes_a_rule_without_its_guard(name):
    swept = verify(replace(BY_NAME[name], rewrite=CARELESS[name]))
    assert swept.status == "refuted"
    assert swept.culprit.startswith(BY_NAME[name].ops)


def test_sweep_does_not_call_an_idle_rule_proven():
    assert verify(replace(RULES[0], rewrite=lambda c, op: None)).status == "never fires"


def simplified(arguments, body, result, **options):
    return xopt.simplify_mlir(main(arguments, body, result), **options).text


@needs_module("jaxlib")
class TestLimits:
    @pytest.mark.parametrize(("limit", "left"), [(5, ["iota"]), (6, [])])
    def test_element_limit(self, limit, left):
        assert (
            op_names(
                simplified(
                    "", "%r = stablehlo.iota dim = 0 : <6xi8>", "<6xi8>", fold_element_limit=limit
                )
            )
            == left
        )

    def test_a_huge_splat_folds_as_one_value(self):
        body = """%c = stablehlo.constant dense<3> : <i8>
        %b = stablehlo.broadcast_in_dim %c, dims = [] : (<i8>) -> <1000000x1000000xi8>
        %r = stablehlo.multiply %b, %b : <1000000x1000000xi8>"""
        assert "dense<9> : tensor<1000000x1000000xi8>" in simplified(
            "", body, "<1000000x1000000xi8>"
        )

    def test_a_huge_iota_is_read_without_being_made(self):
        body = """%i = stablehlo.iota dim = 0 : <1000000000xi32>
        %m = stablehlo.reshape %i : (<1000000000xi32>) -> <1000x1000000xi32>
        %t = stablehlo.transpose %m, dims = [1, 0] : (<1000x1000000xi32>) -> <1000000x1000xi32>
        %r = stablehlo.slice %t [7:8, 2:4] : (<1000000x1000xi32>) -> <1x2xi32>"""
        text = simplified("", body, "<1x2xi32>")
        assert "dense<[[2000007, 3000007]]>" in text
        assert not op_names(text)

    @pytest.mark.parametrize(("fold", "left"), [(True, []), (False, ["add"])])
    def test_floats_fold_unless_told_not_to(self, fold, left):
        body = "%c = stablehlo.constant dense<1.5> : <f32>\n%r = stablehlo.add %c, %c : <f32>"
        assert op_names(simplified("", body, "<f32>", fold_floats=fold)) == left


@needs_module("jaxlib")
class TestWhatStays:
    def test_effects_are_neither_merged_nor_removed(self):
        body = """%a = stablehlo.custom_call @log(%x) {has_side_effect = true} : (<i8>) -> <0xi8>
        %b = stablehlo.custom_call @log(%x) {has_side_effect = true} : (<i8>) -> <0xi8>
        %r = stablehlo.negate %x : <i8>"""
        assert op_names(simplified("%x: <i8>", body, "<i8>")).count("custom_call") == 2

    def test_a_dead_loop_that_calls_an_unknown_function_stays(self):
        body = """%w = stablehlo.while(%a = %x) : <i1> cond { stablehlo.return %a : <i1> }
        do { %n = func.call @outside(%a) : (<i1>) -> <i1>\n stablehlo.return %n : <i1> }
        %r = stablehlo.not %x : <i1>"""
        text = (
            main("%x: <i1>", body, "<i1>") + "func.func private @outside(tensor<i1>) -> tensor<i1>"
        )
        assert "while" in op_names(xopt.simplify_mlir(text).text)

    def test_a_foreign_op_keeps_its_properties_regions_and_callee(self):
        body = """%z = stablehlo.constant dense<0> : <i8>
        %y = stablehlo.add %x, %z : <i8>
        %r = "my.op"() <{size = 3 : i8}> ({ "my.jump"(%y)[^next] : (<i8>) -> ()
        ^next: "my.end"() {callee = @helper} : () -> () }) : () -> <i8>"""
        helpers = "func.func private @helper() { return }\nfunc.func private @idle() { return }"
        text = xopt.simplify_mlir(main("%x: <i8>", body, "<i8>") + helpers).text
        assert "<{size = 3 : i8}>" in text
        assert '"my.jump"(%arg0)[^bb1]' in text
        assert "private @helper" in text
        assert "@idle" not in text

    @needs_module("iree")
    def test_quantized_tensors_are_left_alone(self):
        type_ = "tensor<2x!quant.uniform<i8:f32, 0.5:3>>"
        text = f"func.func @main(%x: {type_}) -> {type_} {{ %r = stablehlo.subtract %x, %x : {type_}\n return %r : {type_} }}"
        assert op_names(xopt.simplify_mlir(text).text) == ["subtract"]

    def test_recursion_stays_a_call(self):
        assert "call @main" in simplified(
            "%x: <i8>", "%r = call @main(%x) : (<i8>) -> <i8>", "<i8>"
        )

    @pytest.mark.parametrize(("type_", "elements"), [("2xi4", "[7, -8]"), ("2xui2", "[3, 1]"), ("2xbf16", "[1.500000e+00, 0x7FC1]"), ("2xf64", "[4.940660e-324, -0.000000e+00]"), ("2xf8E4M3FN", "[1.000000e+00, 2.000000e+00]"), ("2xi1", "[true, false]"), ("2xui64", "[18446744073709551615, 0]"), ("1xcomplex<f32>", "(1.000000e+00,2.000000e+00)")])  # fmt: skip
    def test_constants_of_any_type_survive(self, type_, elements):
        assert f"dense<{elements}>" in simplified(
            "", f"%r = stablehlo.constant dense<{elements}> : <{type_}>", f"<{type_}>"
        )

    def test_resources_are_read(self):
        body = "%c = stablehlo.constant dense_resource<w> : <2xi16>\n%r = stablehlo.negate %c : <2xi16>"
        text = (
            main("", body, "<2xi16>")
            + '{-# dialect_resources: { builtin: { w: "0x0200000001000201" } } #-}'
        )
        assert "dense<[-1, -258]>" in xopt.simplify_mlir(text).text
