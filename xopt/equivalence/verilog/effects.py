"""Verilog is compared by its outputs alone, so asserts, traces and covers are taken out."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import EFFECTS


def without_effect(node: Node, *, keep_asserts: bool) -> Node:
    """A `change` for `transform`. Asserts are kept where they are assumed."""
    stays = node.op not in EFFECTS or (keep_asserts and node.op == "assert")
    return node if stays else b.flat_literal(0, node.type)
