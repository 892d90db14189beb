"""A comparison is the borrow of a subtraction or the carry of a sum: one chain serves both.

before:  d = a - b,  less = a < b          s = a + b,  overflow = s < a
after:   {less, d} = a - b                 {overflow, s} = a + b
"""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.search import Option, Search
from xopt.rewriting.forms import resize, wiring_under
from xopt.rewriting.step import Step


def merge_borrows(search: Search) -> None:
    priced = search.priced
    differences = {
        tuple(search.simplified(it[_idle_bits(node) :]) for it in node.operands): node
        for node in priced.nodes
        if node.op == "sub"
    }
    widths = sorted({x.width for x, _ in differences})
    for node in priced.walk():
        if node.op not in ("ult", "slt") or node.operands[1].op == "literal":
            continue
        total, term = node.operands
        if node.op == "ult" and total.op == "add" and term in total.operands:
            x, y = (resize(it, total.width + 1) for it in total.operands)
            wide = x + y
            overflow = Step("borrow", node, wide[-1], [total])
            search.take_best([[overflow, Step("borrow", total, wide[:-1])]])
            continue
        forward, backward = [], []
        for width in (it for it in widths if node.operands[0].width <= 2 * it):
            x, y = (
                search.simplified(resize(it, width, signed=node.op == "slt"))
                for it in node.operands
            )
            forward += [differences[x, y]] if (x, y) in differences else []
            backward += [differences[y, x]] if (y, x) in differences else []
        # Unless the comparison picks between the two, `share` makes more of the other difference.
        picked = [arm for user in priced.users[node] for arm in user.operands[1:]]
        backward = [it for it in backward if it in picked]
        options = [_option(node, forward, []), _option(node, forward, backward)] if forward else []
        search.take_best(options)


def _idle_bits(difference: Node) -> int:
    """Return how many low bits have nothing subtracted from them."""
    y = difference.operands[1]
    return y.operands[-1].width if y.op == "concat" and y.operands[-1].value == 0 else 0


def _option(less: Node, forward: list[Node], backward: list[Node]) -> Option:
    """For x < y, `forward` are the nodes that compute x - y, and `backward` y - x."""
    width = less.operands[0].width + 1
    x, y = (resize(it, width, signed=less.op == "slt") for it in less.operands)
    wide = x - y
    steps = [Step("borrow", less, wide[-1])]
    for node in (*forward, *backward):
        idle = _idle_bits(node)
        high = resize(wide, node.width - idle, signed=True)
        new = b.concat(high if node in forward else -high, node.operands[0][:idle])
        steps.append(Step("borrow", node, new, wiring_under([*node.operands, *less.operands])))
    return steps
