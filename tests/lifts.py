"""A rule file: the lift through `one_hot_sel` without its condition, and other mistakes."""

from xopt.rules import graph_pass, ops, rule


@rule("one_hot_sel(s, add(x, a), add(x, b))")
def lift_add(s, x, a, b):
    return x + ops.one_hot_sel(s, [a, b])


@rule("one_hot_sel(s, umul(x, a), umul(x, b))")
def lift_umul(node, s, x, a, b):
    return ops.umul(x, ops.one_hot_sel(s, [a, b]), node.width) if a.width == b.width else None


@rule("one_hot_sel(s, *arms)")
def lift_or(known, s, arms):
    if any(arm.op != "or" or len(arm.operands) != 2 for arm in arms):
        return None
    shared, others = zip(*map(known.unfold, arms), strict=True)
    return shared[0] | ops.one_hot_sel(s, others) if len(set(shared)) == 1 else None


@rule("umod(x, literal(k))")
def remainder_as_mask(x, k):
    return x & k - 1


@rule("ugt(add(x, y), x)")
def sum_grows():
    return ops.literal(1, 1)


@graph_pass
def careless_subtract(graph):
    for node in graph.nodes:
        if node.op == "sub":
            graph.replace(node, node.operands[0] + ~node.operands[1])
