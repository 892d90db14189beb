"""Rules for every op, and for tokens and effects."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import OPS
from xopt.passes.engine import rule
from xopt.passes.query import Query
from xopt.rewriting.forms import zero_like


@rule("identity(x)")
def identity(x: Node) -> Node:
    """It does nothing."""
    return x


@rule("any(*_operands)")
def known_value(known: Query, node: Node) -> Node | None:
    """Only one value is possible."""
    if not node.width:
        return None if node.type.has_token else zero_like(node)
    value = known.value(node)
    return None if value is None else b.flat_literal(value, node.type)


@rule("and|or|xor|add|umul|smul|eq(*xs)")
def operand_order(node: Node, xs: tuple[Node, ...]) -> Node | None:
    """Older operands first and literals last, so that commuted copies become one node."""
    assert OPS[node.op].commutative
    ordered = tuple(sorted(xs, key=lambda x: (x.op == "literal", x.serial)))
    return None if ordered == xs else node.copy(ordered)


@rule("gate(literal(on), x)")
def constant_gate(on: int, x: Node) -> Node | None:
    """A gate saves power, so it goes only when its condition is constant."""
    return x if on else None if x.type.has_token else zero_like(x)


@rule("after_all(*tokens)")
def repeated_token(tokens: tuple[Node, ...]) -> Node | None:
    """Waiting twice, or for the token that waits for nothing, adds no order."""
    kept = list(dict.fromkeys(token for token in tokens if token.op != "literal"))
    return kept[0] if len(kept) == 1 else b.after_all(*kept) if len(kept) < len(tokens) else None


@rule("assert(token, 1)", "trace(token, 0, *_data)")
def effect_never_fires(token: Node) -> Node:
    """Only its place in the order of effects remains."""
    return token
