"""Proposes other expressions for a cone, and writes each as the Python of a rule."""

from collections.abc import Iterator
from itertools import chain, combinations, islice, permutations
from random import Random

import numpy as np

from xopt.interp import lanes
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.values import mask, signed
from xopt.passes.costed.resub.expressions import Terms
from xopt.rulekit.discovery.cones import SHIFTS, Cone, is_constant

_SAMPLES, _MOST_GUESSES = 512, 24
_SYMBOLS = {"and": "&", "or": "|", "xor": "^", "add": "+", "sub": "-", "umul": "*"}
_KEEP_WIDTH = {*_SYMBOLS, "not", "neg", "sel", "param", "literal"}


def guesses(cone: Cone) -> Iterator[Node]:
    """Yield expressions that agree with the cone on samples. Resubstitution's search finds them."""
    random, root = Random(0), cone.root
    columns = {
        it: lanes.to_lanes((random.getrandbits(it.width) for _ in range(_SAMPLES)), it.width)
        for it in cone.params
    }
    values = lanes.Columns(columns, _SAMPLES)
    given = [it for it in postorder([root]) if it is not root]
    terms = [*given, *_one_op(cone, [it for it in given if not it.operands])]
    if root.width == 1:
        terms += _tests([it for it in terms if it.width > 1], cone.params)
    distinct: dict[object, Node] = {}
    for term in (it for it in terms if it.width in (1, root.width)):
        distinct.setdefault((term.width, values[term].tobytes()), term)
    simple = [it for it in distinct.values() if it in given]
    care = np.full(_SAMPLES, mask(root.width), np.uint64)
    searches = (
        Terms(root.width, words, values.__getitem__).search(values[root], care, ops)
        for words, ops in (([*distinct.values()], 1), (simple, 2))
    )
    return islice(chain.from_iterable(searches), _MOST_GUESSES)


def _one_op(cone: Cone, leaves: list[Node]) -> Iterator[Node]:
    """Besides the cheap ops, only those that the cone has are worth a try."""
    used = {it.op for it in postorder([cone.root])}
    words = [it for it in leaves if it.width > 1]
    yield from (-it for it in words)
    for x, y in permutations(words, 2):
        yield from (Node(op, [x, y]) for op in sorted(used & SHIFTS))
        if x.width == y.width:
            yield from (x & y, x | y, x ^ y, x & ~y, x + y, x - y, *[x * y] * ("umul" in used))
            yield from (b.sel(it, [x, y]) for it in leaves if it.width == 1)


def _tests(words: list[Node], params: list[Node]) -> Iterator[Node]:
    yield from (test(it) for it in words for test in (b.or_reduce, b.and_reduce))
    for x, y in combinations(words, 2):
        if x.width == y.width and (x in params or y in params):
            yield from (b.eq(x, y), b.ult(x, y), b.ult(y, x), b.slt(x, y), b.slt(y, x))


def as_python(name: str, cone: Cone, new: Node, reason: str = "") -> str | None:
    """Return a rule that holds at any width if the guess is right, or None if it has no text."""
    variables = [it for it in cone.params if not is_constant(it)]
    widths = {it.width: f"{it.name}.width" for it in reversed(variables)}
    widths |= {cone.root.width: "node.width", 1: "1"}
    if any(it.width not in widths for it in postorder([new])):
        return None
    words = [it for it in variables if it.width > 1]
    checks = [f"{it.name}.width == 1" for it in variables if it.width == 1]
    checks += [f"are_words({', '.join(it.name for it in words)})"] * bool(words)
    has_one_width = all(it.op in _KEEP_WIDTH for it in postorder([cone.root]))
    checks += [
        f"{it.name}.width == {widths[it.width]}"
        for it in words
        if not has_one_width and widths[it.width] != f"{it.name}.width"
    ]
    lines = [
        f'@rule("{cone.pattern}")',
        f"def {name}({', '.join(['node', *(it.name for it in cone.params)])}):",
        *[f'    """{reason}"""'] * bool(reason),
        f"    if {' and '.join(checks) or True}:",
        f"        return {_expression(new, widths, is_outermost=True)}",
        "    return None",
    ]
    return "\n".join(lines) + "\n"


def _expression(node: Node, widths: dict[int, str], *, is_outermost: bool = False) -> str:
    width, op = widths[node.width], node.op
    if op == "param":
        return f"ops.literal({node.name}, {width})" if is_constant(node) else node.name
    if op == "literal":
        value = signed(node.constant, node.width) if node.width > 1 else node.constant
        return f"ops.literal({value}, {width})"
    if op in ("concat", "sign_ext"):  # of one bit
        kind = "zero_ext" if op == "concat" else op
        return f"ops.{kind}({_expression(node.operands[-1], widths, is_outermost=True)}, {width})"
    is_call = op not in _SYMBOLS and op not in ("not", "neg")
    texts = [_expression(it, widths, is_outermost=is_call) for it in node.operands]
    if op == "sel":
        return f"ops.sel({texts[0]}, [{', '.join(texts[1:])}])"
    if is_call:
        return f"ops.{op}({', '.join(texts)})"
    if op not in _SYMBOLS:
        return ("~" if op == "not" else "-") + texts[0]
    text = f" {_SYMBOLS[op]} ".join(texts)
    return text if is_outermost else f"({text})"
