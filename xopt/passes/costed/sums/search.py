"""Offers several builds of each sum."""

import heapq
from collections.abc import Iterator
from itertools import combinations, product

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.values import mask
from xopt.passes.costed.sums.adders import AdderBuilder, Row, butterflies, rows_of
from xopt.passes.costed.sums.linear import Addend, Linear, Reader, assume_bounds, is_sum
from xopt.passes.search import Option, Search
from xopt.passes.shapes import operands_of, within
from xopt.rewriting.forms import parts_of, resize, wiring_under

_PASSES_THROUGH = ("sign_ext", "concat", "not", "bit_slice")
_NEIGHBOURS, _REACH = 12, 6


def rebuild_sums(search: Search) -> None:
    """Rebuild each sum from its own operands."""
    sums = _Sums(search)
    absorbed: set[Node] = set()
    roots, forms = [], {}
    for node in reversed(search.priced.nodes):
        if is_sum(node) and node not in absorbed:
            roots.append(node)
            forms[node], entered = sums.read(node)
            terms = [addend.node for addend in forms[node].terms]  # sums among them may wrap
            kept = {*terms, *operands_of(wiring_under(terms))}
            absorbed.update(set(entered) - kept)
    related: dict[Node, list[Node]] = {}  # by their oldest operand
    for node in reversed(roots):
        if operands := [addend.node for addend in forms[node].terms]:
            related.setdefault(min(operands, key=lambda it: it.serial), []).append(node)
    for nodes in related.values():
        if 1 < len(nodes) <= _NEIGHBOURS:
            search.take_best(sums.joint_options(nodes))
    for node in filter(search.priced.is_live, reversed(roots)):
        search.take_best(sums.options(node))


def reuse_sums(search: Search) -> None:
    """Build a sum from another that differs from it in few terms.

    As in Prim's algorithm, the sum that is cheapest to make from those made so far comes next.
    """
    sums, priced = _Sums(search), search.priced
    roots = [node for node in priced.nodes if is_sum(node) and not sums.is_interior(node)]
    forms = {node: sums.read_nearby(node) for node in roots}
    by_addend: dict[Addend, list[Node]] = {}
    for node in roots:
        for addend in forms[node].terms:
            by_addend.setdefault(addend, []).append(node)
    sizes = {node: len(rows_of(forms[node], node.width)) for node in roots}
    heap = sorted((sizes[node], i) for i, node in enumerate(roots))
    index = {node: i for i, node in enumerate(roots)}
    offers: dict[Node, list[tuple[Node, int]]] = {node: [] for node in roots}
    while heap:
        node = roots[heapq.heappop(heap)[1]]
        if node not in offers:
            continue
        search.take_best(
            it for other, sign in offers.pop(node) for it in sums.reusing(node, other, sign, forms)
        )
        near = (it for addend in forms[node].terms for it in by_addend[addend][:_NEIGHBOURS])
        for later in (it for it in dict.fromkeys(near) if it in offers and it.width <= node.width):
            for sign in (1, -1):
                rest = forms[later].plus(forms[node], -sign).modulo(later.width)
                if (size := 1 + len(rows_of(rest, later.width))) <= min(sizes[later], 3):
                    offers[later].append((node, sign))
                    heapq.heappush(heap, (size, index[later]))


class _Sums:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.known = search.known
        self.priced = search.priced
        self.builder = AdderBuilder(self.priced.arrival, search.target)
        self.butterflies = butterflies(self.priced.nodes) if self.builder.merged else set()

    def is_private(self, node: Node) -> bool:
        """Whether the node, and the wiring above it, has one user."""
        while not self.priced.is_shared(node) and node not in self.butterflies:
            users = self.priced.users.get(node, ())
            if not users or users[0].op not in _PASSES_THROUGH:
                return True
            node = users[0]
        return False

    def is_interior(self, node: Node) -> bool:
        users = self.priced.users[node]
        return not self.priced.is_shared(node) and bool(users) and is_sum(users[0])

    def read(self, root: Node) -> tuple[Linear, list[Node]]:
        """Read through the adders that nothing else needs, and return those too."""
        reader = Reader(self.known, lambda it: it is root or self.is_private(it))
        return reader.loose(root).modulo(root.width), reader.entered

    def read_nearby(self, root: Node) -> Linear:
        """Read through shared adders too."""
        return Reader(self.known, within(root, _REACH).__contains__).loose(root).modulo(root.width)

    def _option(self, node: Node, form: Linear, rows: list[Row]) -> Option:
        new = self.builder.build(rows, form.constant, node.width)
        return [self.known.step("sum", node, new)]

    def options(self, node: Node) -> Iterator[Option]:
        self.known.reset()
        form, _ = self.read(node)
        assume_bounds(self.known, form)
        yield from self._builds(node, form)
        yield from self._before_the_shift(node, form)

    def _before_the_shift(self, node: Node, form: Linear) -> Iterator[Option]:
        """(x + y >> 8) + z is x + y + (z << 8) >> 8, which takes one carry chain."""
        for addend, factor in form.terms.items():
            part = addend.node
            if factor != 1 or part.op != "bit_slice" or not part.start:
                continue
            inner = part.operands[0]
            wraps_too = part.width >= node.width
            is_top = part.start + part.width == inner.width
            if not (is_sum(inner) and self.is_private(inner) and (wraps_too or is_top)):
                continue
            self.known.unfold(part)
            reader = Reader(self.known, self.is_private)
            whole = reader.loose(inner) if wraps_too else reader.exact(inner, addend.signed)
            assume_bounds(self.known, whole)
            width = part.start + node.width
            total = whole.plus(form.plus(Linear({addend: -1})), 1 << part.start).modulo(width)
            if all(it.node is not inner for it in whole.terms):
                yield [self.known.step("sum", node, self.builder.word(total, width)[part.start :])]

    def joint_options(self, nodes: list[Node]) -> Iterator[Option]:
        """Build several sums of the same operands, with the partial sums that they can share."""
        forms, steps = [], []
        for node in nodes:
            self.known.reset()
            forms.append(self.read(node)[0])
            assume_bounds(self.known, forms[-1])
            steps.append(self.known.step("sum", node, node))
        apart = [rows_of(form, node.width) for form, node in zip(forms, nodes, strict=True)]
        for levels in (1, 3):
            together = self.builder.share_pairs(apart, max(it.width for it in nodes), levels)
            if sum(map(len, together)) < sum(map(len, apart)):
                option = [
                    step._replace(new=self.builder.build(rows, form.constant, step.old.width))
                    for step, form, rows in zip(steps, forms, together, strict=True)
                ]
                alone = (min(map(self.search.price, self.options(it)), default=0) for it in nodes)
                if self.search.price(option) < sum(alone):
                    yield option

    def _builds(self, node: Node, form: Linear) -> Iterator[Option]:
        for each in (
            form,
            *self._with_fields_apart(form),
            *self._with_merged_products(form),
            *self._with_common_factors(form, node),
        ):
            rows = rows_of(each, node.width)
            yield self._option(node, each, rows)
            # The mapper counts bits best if it is handed them in one sum.
            if not self.priced.model.builds and (counted := self.builder.count_bits(rows)) != rows:
                yield self._option(node, each, counted)
            for levels in (1, 3) if len(rows) > 3 else ():
                (fewer,) = self.builder.share_pairs([rows], node.width, levels)
                if len(fewer) < len(rows):
                    yield self._option(node, each, fewer)

    def reusing(
        self, node: Node, other: Node, sign: int, forms: dict[Node, Linear]
    ) -> Iterator[Option]:
        is_cheap = node in self.butterflies
        if is_cheap or not self.priced.uses[other] or self.priced.depends(other, [node]):
            return
        self.known.reset()
        for each in (node, other):
            assume_bounds(self.known, self.read_nearby(each))
        rest = forms[node].plus(forms[other], -sign).modulo(node.width)
        whole = Addend(other[: node.width], False, 0, (1 << node.width) - 1)
        yield self._option(node, rest, [Row(whole, 0, sign), *rows_of(rest, node.width)])

    def _with_fields_apart(self, form: Linear) -> Iterator[Linear]:
        """Where a word and a field of it are both terms, the field may cancel or combine."""
        words = {addend.node: addend for addend in form.terms if not addend.signed}
        reader = Reader(self.known, lambda _: False)
        for word, addend in words.items():
            for at, part in parts_of(word) if word.op == "concat" else [(0, word)]:
                if part.op == "bit_slice" and (whole := words.get(part.operands[0])):
                    apart = form
                    for each, start in ((addend, at), (whole, part.start)):
                        x, k, end = each.node, form.terms[each], start + part.width
                        apart = apart.plus(Linear({each: -k}))
                        for field, shift in ((x[:start], 0), (part, start), (x[end:], end)):
                            if field.width:
                                apart = apart.plus(reader.addend(field), k << shift)
                    self.known.unfold(word)
                    self.known.unfold(part)
                    yield apart

    def _products(self, form: Linear) -> Iterator[tuple[Addend, Addend]]:
        """Yield the pairs of products that have one coefficient and no other user."""
        products = [
            it for it in form.terms if it.node.op in ("umul", "smul") and self.is_private(it.node)
        ]
        for first, second in combinations(products[:_NEIGHBOURS], 2):
            is_alike = first.node.op == second.node.op
            if is_alike and abs(form.terms[first]) == abs(form.terms[second]):
                yield first, second

    def _with_merged_products(self, form: Linear) -> Iterator[Linear]:
        """In x * a + y * (k - a), each bit of `a` picks one row of the two."""
        for first, second in self._products(form):
            if form.terms[first] != form.terms[second] or first.node.op != "umul":
                continue
            for one, other in (first, second), (second, first):
                for (x, a), (y, rest) in product(_orders(one.node), _orders(other.node)):
                    reader = Reader(self.known, {rest}.__contains__)
                    total = reader.exact(rest).plus(whole := reader.exact(a))
                    if total.terms or total.constant < mask(a.width) or not whole.terms:
                        continue
                    self.known.unfold(first.node)
                    self.known.unfold(second.node)
                    assume_bounds(self.known, whole)
                    k, width = form.terms[first], max(x.width, y.width)
                    merged = form.plus(Linear({first: 1, second: 1}), -k)
                    merged = merged.plus(reader.addend(y), k * (total.constant - mask(a.width)))
                    for i in range(a.width):
                        row = b.sel(a[i], [resize(y, width), resize(x, width)])
                        merged = merged.plus(reader.addend(row), k << i)
                    yield merged

    def _with_common_factors(self, form: Linear, node: Node) -> Iterator[Linear]:
        """x * a + x * b is x * (a + b)."""
        for first, second in self._products(form):
            is_signed, k = first.node.op == "smul", form.terms[first]
            for (x, one), (y, other) in product(_orders(first.node), _orders(second.node)):
                if x is not y:
                    continue
                self.known.unfold(first.node)
                self.known.unfold(second.node)
                inner = max(one.width, other.width) + 2
                one, other = (resize(it, inner, signed=is_signed) for it in (one, other))
                total = one + other if k == form.terms[second] else one - other
                factored = b.smul(resize(x, x.width + 1, signed=is_signed), total, node.width)
                rest = form.plus(Linear({first: k, second: form.terms[second]}), -1)
                yield rest.plus(Reader(self.known, lambda _: False).addend(factored), k)


def _orders(product: Node) -> tuple[tuple[Node, ...], ...]:
    return product.operands, product.operands[::-1]
