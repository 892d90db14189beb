"""Inlining and unrolling: the definition of `invoke`, `map` and the loops."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from xopt import limits
from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.entities import UNKNOWN, Block, Function, Origin, Proc, callee, has_effect
from xopt.ir.liveness import Constants, live_nodes
from xopt.ir.naming import Uniquifier, apart_from
from xopt.ir.node import Node, postorder
from xopt.ir.ops import CALLS, EFFECTS, OPS
from xopt.ir.values import mask

Body = TypeVar("Body", bound=Proc | Block)


def inline(
    function: Function,
    *,
    foreign: bool = False,
    bodies: Mapping[Function, Function] | None = None,
    prune: bool = True,
) -> Function:
    """Return the function with its calls inlined and its loops unrolled.

    A dynamic loop with no small bound stays. So does a call of a foreign function, unless
    `foreign` asks for its body, which models the user's Verilog. `bodies` has equal functions to
    inline in place of some callees. With `prune`, a select on a constant becomes the arm that it
    picks, and of the other arms only the effects are entered.
    """
    if not function.callees:
        return function
    unrolled_sizes(function, prune=prune)
    inliner = _Inliner(foreign, bodies or {}, prune)
    result = inliner.expand(function, function.params, None)
    return Function(
        function.name,
        function.params,
        result,
        inliner.effects,
        origins=apart_from(function.origins, inliner.origins),
        attributes=function.attributes,
        place=function.place,
    )


def inline_body(
    entity: Body, *, foreign: bool = False, bodies: Mapping[Function, Function] | None = None
) -> Body:
    """Like `inline`, for a proc or block. Its own ops keep their order; dead logic goes."""
    own = b.tuple_(*[node for node in entity.nodes if OPS[node.op].scope])
    whole = Function(entity.name, [], own, entity.nodes, origins=entity.origins, place=entity.place)
    flat: Function = inline(whole, foreign=foreign, bodies=bodies)
    nodes = postorder([*flat.result.operands, *flat.effects])
    return replace(entity, nodes=nodes, origins=flat.origins)


def unrolled_sizes(top: Function, *, prune: bool = True) -> dict[Function, int]:
    """Return the nodes of the function and each live callee once unrolled, or refuse too many."""
    sizes: dict[Function, int] = {}

    def size(function: Function) -> int:
        if function not in sizes:
            total = len(function.nodes)
            nodes = (it for it, _ in live_nodes(function)) if prune else function.nodes
            for call in (it for it in nodes if it.op in CALLS) if function.callees else ():
                total += (_copies(call) or 1) * size(callee(call)) - 1
                _refuse_too_many(total, function, call)
            _refuse_too_many(total, function, function.result)
            sizes[function] = total
        return sizes[function]

    size(top)
    return sizes


def _refuse_too_many(count: int, function: Function, node: Node) -> None:
    if count > limits.UNROLLED_NODES:
        cause = f"`{function.name}` unrolls to more than {limits.UNROLLED_NODES} nodes"
        raise XoptError(cause + limits.raised_by("unrolled_nodes"), function.locate(node))


def _copies(call: Node) -> int | None:
    """Return how often the callee is inlined; None for a loop that stays."""
    if call.op == "dynamic_counted_for":
        bound = _upper_bound(call.operands[1])
        return bound if bound <= limits.DYNAMIC_TRIPS else None
    if call.op == "map":
        return len(call.type.elements)
    return 1 if call.op == "invoke" else call.trip_count


def _upper_bound(node: Node) -> int:
    while node.op in ("zero_ext", "identity") or (
        node.op == "concat" and len(node.operands) == 2 and node.operands[0].value == 0
    ):
        node = node.operands[-1]
    return mask(node.width) if node.value is None else node.value


class _Inliner:
    """`active` is the condition under which code runs, within a dynamic loop; else None."""

    def __init__(self, foreign: bool, bodies: Mapping[Function, Function], prune: bool) -> None:
        self.bodies = bodies
        self.prune = prune
        self.constant = Constants()
        self.foreign = foreign
        self.origins: dict[Node, Origin] = {}
        self.effects: list[Node] = []
        self.unique_label = Uniquifier()

    def expand(self, function: Function, arguments: Sequence[Node], active: Node | None) -> Node:
        copies = dict(zip(function.params, arguments, strict=True))
        nodes: Iterable[tuple[Node, Node | None]]
        if self.prune:
            nodes = live_nodes(function, lambda it: self.constant(copies[it]))
        else:
            nodes = ((it, None) for it in function.nodes[len(arguments) :])
        for node, arm in nodes:
            origin = function.origins.get(node, UNKNOWN)
            if arm:
                copies[node] = copy = copies[arm]
                if origin.name and copy.op != "param" and not self.origins.get(copy, UNKNOWN).name:
                    self.origins[copy] = origin
                continue
            operands = tuple([copies[operand] for operand in node.operands])
            if node.op in CALLS:
                copy = self._call(node, operands, active)
                origin = origin if origin.name else self.origins.get(copy, origin)
            elif node.op in EFFECTS:
                copy = self._effect(node, operands, active)
            else:
                copy = node.copy(operands)
            copies[node] = copy
            if copy.op != "param":
                self.origins[copy] = origin
        return copies[function.result]

    def _effect(self, node: Node, operands: tuple[Node, ...], active: Node | None) -> Node:
        changed, attrs = list(operands), node.attrs
        if active:
            at = 0 if node.op == "cover" else 1
            changed[at] = changed[at] | ~active if node.op == "assert" else changed[at] & active
        if node.op != "trace" and attrs[-1] is not None:  # labels become names in Verilog
            attrs = (*attrs[:-1], self.unique_label(attrs[-1]))
        self.effects.append(Node(node.op, changed, attrs))
        return self.effects[-1]

    def _kept(self, call: Node, active: Node | None) -> Node:
        if has_effect(call):
            if active:
                name = callee(call).name
                cause = f"`{name}` has effects and cannot be inlined into a dynamic loop"
                raise XoptError(cause, callee(call).locate())
            self.effects.append(call)
        return call

    def _apply(self, function: Function, arguments: Sequence[Node], active: Node | None) -> Node:
        if function.foreign and not self.foreign:
            return self._kept(b.invoke(function, *arguments), active)
        return self.expand(self.bodies.get(function, function), arguments, active)

    def _call(self, node: Node, operands: tuple[Node, ...], active: Node | None) -> Node:
        body, copies = callee(node), _copies(node)
        if copies is None:
            return self._kept(node.copy(operands), active)
        if node.op == "invoke":
            return self._apply(body, operands, active)
        if node.op == "map":
            elements = [b.array_index(operands[0], i) for i in range(copies)]
            return Node("array", [self._apply(body, [e], active) for e in elements], (), node.type)
        if node.op == "dynamic_counted_for":
            return self._dynamic_loop(body, copies, operands, active)
        carried, *invariants = operands
        for trip in range(copies):
            index = b.flat_literal(trip * node.stride, body.params[0].type)
            carried = self._apply(body, [index, carried, *invariants], active)
        return carried

    def _dynamic_loop(
        self, body: Function, bound: int, operands: tuple[Node, ...], active: Node | None
    ) -> Node:
        carried, trips, stride, *invariants = operands
        index = b.literal(0, body.params[0].width)
        # XLS stops when the index reaches trips * stride, so a stride of 0 makes no trip.
        moves = b.or_reduce(stride) & active if active else b.or_reduce(stride)
        step = b.sign_ext(stride, index.width) if stride.width else index
        for trip in range(bound):
            runs = b.ugt(trips, trip) & moves
            carried = b.sel(runs, [carried, self._apply(body, [index, carried, *invariants], runs)])
            index += step
        return carried
