"""One adder, shifter, multiplier or divider for ops whose results are never used together."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import or_

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.passes.forms import pick, resize, spread, wiring_under
from xopt.passes.query import NEARBY
from xopt.passes.search import Option, Search
from xopt.proof.kernel import Step
from xopt.proof.observability import Context, Cube, Turn, condition

_KINDS = {
    **dict.fromkeys(("add", "sub", "neg", "ult", "slt"), "adder"),
    **dict.fromkeys(("shll", "shrl", "shra", "dynamic_bit_slice"), "shifter"),
    **dict.fromkeys(("umul", "smul"), "multiplier"),
    **{op: op for op in ("udiv", "sdiv", "umod", "smod")},
}
_NARROWEST = 4
_MOST_RIVALS = 16
Picker = Callable[[Sequence[Node]], Node]
"""Takes one value for each op, and returns that of the op in use."""


def share_operators(search: Search) -> None:
    ledger = search.ledger
    candidates = [
        node
        for node in ledger.nodes
        if node.op in _KINDS
        and node.operands[0].width >= _NARROWEST
        and any(it.op != "literal" for it in node.operands[node.op != "neg" :])
    ]
    if len(candidates) < 2:
        return
    sharer = _Sharer(search, search.kernel.open_context(ledger.roots))
    rivals: dict[tuple[str, Node], list[Node]] = {}
    candidates.sort(key=lambda node: -ledger.model.cost(node)[0])
    keys = {node: sharer.keys(node) for node in candidates}
    for node in candidates:
        for key in keys[node]:
            rivals.setdefault(key, []).append(node)
    for node in candidates:
        others = dict.fromkeys(it for key in keys[node] for it in rivals[key][:_MOST_RIVALS])
        if ledger.is_live(node):
            sharer.grow(node, [it for it in others if it is not node and ledger.is_live(it)])


class _Sharer:
    def __init__(self, search: Search, context: Context) -> None:
        self.search = search
        self.context = context

    def keys(self, node: Node) -> list[tuple[str, Node]]:
        """Ops can exclude each other only if some select lies above both."""
        selectors = (_source(turn.selector) for cube in self.context.cubes[node] for turn in cube)
        return [(_KINDS[node.op], selector) for selector in dict.fromkeys(selectors)]

    def grow(self, first: Node, others: Sequence[Node]) -> None:
        """Add one op at a time to the group, for as long as that pays."""
        search, group = self.search, [first]
        best: Option = ()
        for other in others:
            if (
                _KINDS[other.op] not in ("adder", "shifter", "multiplier")
                and other.type is not first.type
            ):
                continue
            trial = [*group, other]
            if any(
                search.ledger.depends(x, [y]) for it in group for x, y in ((it, other), (other, it))
            ):
                continue
            cubes = self._early_cubes(trial)
            if not all(all(it) for it in cubes):
                continue
            option = min(self._options(trial, cubes), key=search.price)
            if search.price(option) < search.price(best) and self._exclusive(cubes):
                group, best = trial, option
        if best:
            search.take_best(
                [best, *self._options(group, self._fewest_turns(self._early_cubes(group)))]
            )

    def _early_cubes(self, group: Sequence[Node]) -> list[list[Cube]]:
        """Return when each op is used, leaving out the turns that depend on any of them."""
        cubes = [self.context.cubes[node] for node in group]
        selectors = {turn.selector for it in cubes for cube in it for turn in cube}
        late = {it for it in selectors if self.search.ledger.depends(it, group)}
        return [[tuple(t for t in cube if t.selector not in late) for cube in it] for it in cubes]

    def _exclusive(self, cubes: Sequence[Sequence[Cube]], only_last: bool = True) -> bool:
        conditions = [condition(it) for it in cubes]
        return all(
            self.search.known.always(~(conditions[i] & b.or_(*conditions[:i])), NEARBY)
            for i in range(len(cubes) - 1 if only_last else 1, len(cubes))
        )

    def _fewest_turns(self, cubes: list[list[Cube]]) -> list[list[Cube]]:
        """Drop the selectors that exclusion does not need, the latest first."""
        selectors = dict.fromkeys(turn.selector for it in cubes for cube in it for turn in cube)
        for selector in sorted(selectors, key=self.search.ledger.arrival)[:0:-1]:
            fewer = [[_without(cube, selector) for cube in it] for it in cubes]
            if all(all(it) for it in fewer) and self._exclusive(fewer, only_last=False):
                cubes = fewer
        return cubes

    def _options(self, group: Sequence[Node], cubes: Sequence[Sequence[Cube]]) -> Iterator[Option]:
        # The op with the most involved condition is the default, and so needs none.
        uses = sorted(zip(group, cubes, strict=True), key=lambda it: sum(map(len, it[1])))
        nodes = [node for node, _ in uses]
        whens = [condition(it) for _, it in uses[:-1]]
        whens.append(~b.or_(*whens))
        results = _BUILDERS.get(_KINDS[nodes[0].op], _same_op)(nodes, lambda it: pick(whens, it))
        steps = []
        for i, (node, new) in enumerate(zip(nodes, results, strict=True)):
            guard = whens[i] & ~reduce(or_, whens[:i] + whens[i + 1 :])
            steps.append(Step("share", node, new, wiring_under(node.operands), guard=guard))
        yield steps


def _source(selector: Node) -> Node:
    while selector.op in ("bit_slice", "not"):
        selector = selector.operands[0]
    return selector


def _without(cube: Cube, selector: Node) -> tuple[Turn, ...]:
    return tuple(turn for turn in cube if turn.selector is not selector)


def _resizer(width: int) -> Callable[..., Node]:
    """Return a `resize` that gives equal results as one node, so that `pick` sees them equal."""
    made: dict[tuple[Node, bool], Node] = {}
    return lambda x, signed=False: made.setdefault((x, signed), resize(x, width, signed=signed))


def _aligned(nodes: Sequence[Node]) -> list[tuple[Node, ...]]:
    """Return each op's operands, commuted where that lines them up with the others'."""
    commutes = [node.op in ("add", "umul", "smul") for node in nodes]
    lined = [None if free else node.operands for node, free in zip(nodes, commutes, strict=True)]
    for i, node in enumerate(nodes):
        if commutes[i]:
            placed = [it for it in lined if it]

            def fit(
                order: tuple[Node, ...], placed: list[tuple[Node, ...]] = placed
            ) -> tuple[int, int]:
                same = sum(
                    any(_core(it[k - 2]) is _core(order[k]) for it in placed if len(it) + k > 1)
                    for k in (0, 1)
                )
                return same, order[0].width

            lined[i] = max(node.operands, node.operands[::-1], key=fit)
    return [it for it in lined if it]


def _core(node: Node) -> Node:
    """Look through an extension."""
    extends = node.op == "concat" and len(node.operands) == 2 and node.operands[0].value == 0
    return node.operands[-1] if extends or node.op == "sign_ext" else node


def _adder(nodes: Sequence[Node], choose: Picker) -> list[Node]:
    width = max(node.operands[0].width + (node.op in ("ult", "slt")) for node in nodes)
    zero, one = b.literal(0, 1), b.literal(1, 1)
    pairs = [(zero, *it)[-2:] for it in _aligned(nodes)]

    def column(side: int) -> Node:
        """Pick the operands' common low bits apart from their extensions, which are cheap."""
        values = [pair[side] for pair in pairs]
        low = max(_core(it).width for it in values)
        fit, signs = _resizer(low), [node.op == "slt" for node in nodes]
        extended = [
            resize(it, width, signed=signed) for it, signed in zip(values, signs, strict=True)
        ]
        cores = [
            _core(it) if _core(it).width == low else fit(it, signed)
            for it, signed in zip(values, signs, strict=True)
        ]
        return b.concat(choose([it[low:] for it in extended]), choose(cores))

    subtracts = choose([zero if node.op == "add" else one for node in nodes])
    x, y = column(0), column(1)
    if subtracts.op == "literal":
        total = x - y if subtracts.value else x + y
    else:
        total = x + (y ^ spread(subtracts, width)) + resize(subtracts, width)
    return [total[-1] if node.op in ("ult", "slt") else total[: node.width] for node in nodes]


def _shifter(nodes: Sequence[Node], choose: Picker) -> list[Node]:
    """A left shift is a right shift between two reversals."""
    width = max(node.operands[0].width for node in nodes)
    fit, zero = _resizer(width), b.literal(0, 1)
    amount = _resizer(max(node.operands[1].width for node in nodes))
    by = choose([amount(node.operands[1]) for node in nodes])
    if all(node.op == "shll" for node in nodes):
        moved = b.shll(choose([fit(node.operands[0]) for node in nodes]), by)
        return [moved[: node.width] for node in nodes]
    data = [b.reverse(it.operands[0]) if it.op == "shll" else it.operands[0] for it in nodes]
    x = choose(
        [
            fit(it, node.op == "shra" and it.width < width)
            for it, node in zip(data, nodes, strict=True)
        ]
    )
    fill = choose([node.operands[0][-1] if node.op == "shra" else zero for node in nodes])
    moved = b.shrl(x, by) if fill is zero else b.shra(b.concat(fill, x), by)
    return [b.reverse(moved[: it.width]) if it.op == "shll" else moved[: it.width] for it in nodes]


def _multiplier(nodes: Sequence[Node], choose: Picker) -> list[Node]:
    signed = any(node.op == "smul" for node in nodes)
    operands = []
    for column in zip(*_aligned(nodes), strict=True):
        pairs = list(zip(column, nodes, strict=True))
        fit = _resizer(max(x.width + (signed and node.op == "umul") for x, node in pairs))
        operands.append(choose([fit(x, node.op == "smul") for x, node in pairs]))
    product = (b.smul if signed else b.umul)(
        operands[0], operands[1], max(it.width for it in nodes)
    )
    return [product[: node.width] for node in nodes]


def _same_op(nodes: Sequence[Node], choose: Picker) -> list[Node]:
    columns = zip(*[node.operands for node in nodes], strict=True)
    return [nodes[0].copy(tuple(map(choose, columns)))] * len(nodes)


_BUILDERS = {"adder": _adder, "shifter": _shifter, "multiplier": _multiplier}
