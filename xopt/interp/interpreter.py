"""Runs a function on many calls at once. Calls and loops run as such: nothing is inlined."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from xopt import limits
from xopt.errors import XoptError
from xopt.interp import lanes
from xopt.interp.lanes import Lanes, to_lanes
from xopt.interp.outcome import Event, Outcome, event_of
from xopt.ir.entities import Function, callee, condition_of
from xopt.ir.inline import unrolled_sizes
from xopt.ir.liveness import live_nodes
from xopt.ir.node import Node
from xopt.ir.ops import CALLS, EFFECTS, PURE
from xopt.ir.package import Design, as_function
from xopt.ir.values import Call, Nested, Value, mask, pack, signed, unpack

_BATCH = 4096
Watcher = Callable[[Node, Lanes], None]


def evaluate(function: Design, calls: Iterable[Sequence[Value | Nested]]) -> list[Outcome]:
    """Run each call. An argument is a `Value`, or anything that `Value.of` takes."""
    function = as_function(function)
    unrolled_sizes(function)  # refuses a loop that would never end
    typed = typed_calls(function, calls)
    batches = (typed[start : start + _BATCH] for start in range(0, len(typed), _BATCH))
    return [outcome for batch in batches for outcome in run_batch(function, batch)]


def typed_calls(function: Function, calls: Iterable[Sequence[Value | Nested]]) -> list[Call]:
    types = [param.type for param in function.params]
    typed = []
    for call in calls:
        if not hasattr(call, "__len__"):
            raise XoptError(f"a call is a list of arguments, such as [{call}]")
        if len(call) != len(types):
            raise XoptError(f"`{function.name}` takes {len(types)} arguments, not {len(call)}")
        typed.append(tuple(map(Value.of, types, call)))
    return typed


def run_batch(
    function: Function, calls: Sequence[Call], watch: Watcher | None = None
) -> list[Outcome]:
    """Run the calls together, showing `watch` the values of each node."""
    machine = _Machine(watch)
    arguments = [
        to_lanes((call[i].bits for call in calls), param.width)
        for i, param in enumerate(function.params)
    ]
    results = machine.run(function, arguments, np.arange(len(calls)))
    return [
        Outcome(Value(function.result.type, result), tuple(machine.events.get(i, ())))
        for i, result in enumerate(results.tolist())
    ]


class _Machine:
    """`ids` says which call each lane belongs to: a dynamic loop runs on only some of them."""

    def __init__(self, watch: Watcher | None) -> None:
        self.watch = watch
        self.events: defaultdict[int, list[Event]] = defaultdict(list)
        self.last_users: dict[Function, dict[Node, Node]] = {}
        self.live: dict[Function, set[Node]] = {}

    def run(self, function: Function, arguments: Sequence[Lanes], ids: Lanes) -> Lanes:
        if function not in self.last_users:
            self.last_users[function] = {x: node for node in function.nodes for x in node.operands}
            self.last_users[function].pop(function.result, None)
            self.live[function] = {
                it for it, _ in (live_nodes(function) if function.callees else ())
            }
        last_user, live = self.last_users[function], self.live[function]
        values = dict(zip(function.params, arguments, strict=True))
        for node in function.nodes:
            operands = [values[operand] for operand in node.operands]
            if node.op in PURE:
                values[node] = lanes.evaluate(node, operands, len(ids))
            elif node.op in CALLS and node not in live:  # no select passes its value on
                values[node] = lanes.broadcast(0, node.width, len(ids))
            elif node.op in CALLS:
                values[node] = self._call(function, node, operands, ids)
            elif node.op != "param":
                if node.op in EFFECTS:
                    self._record(node, operands, ids)
                values[node] = lanes.broadcast(0, 0, len(ids))
            if self.watch:
                self.watch(node, values[node])
            for operand in node.operands:
                if last_user.get(operand) is node:  # so that memory follows the graph's width
                    values.pop(operand, None)
        return values[function.result]

    def _record(self, effect: Node, operands: Sequence[Lanes], ids: Lanes) -> None:
        position, firing = condition_of(effect)
        for lane in np.flatnonzero(operands[position] == firing):
            data = [int(values[lane]) for values in operands[2:]]
            self.events[int(ids[lane])].append(event_of(effect, data))

    def _call(self, caller: Function, node: Node, operands: Sequence[Lanes], ids: Lanes) -> Lanes:
        body = callee(node)
        if node.op == "invoke":
            return self.run(body, operands, ids)
        if node.op == "map":
            return self._map(node, operands[0], ids)
        if node.op == "dynamic_counted_for":
            if max(operands[1].tolist()) * len(body.nodes) > limits.UNROLLED_NODES:
                cause = (
                    f"this loop would run more than {limits.UNROLLED_NODES} nodes in one call"
                    + limits.raised_by("unrolled_nodes")
                )
                raise XoptError(cause, caller.locate(node))
            return self._dynamic_loop(node, operands, ids)
        carried, *invariants = operands
        width = body.params[0].width
        for trip in range(node.trip_count):
            index = lanes.broadcast(trip * node.stride & mask(width), width, len(ids))
            carried = self.run(body, [index, carried, *invariants], ids)
        return carried

    def _map(self, node: Node, source: Lanes, ids: Lanes) -> Lanes:
        body = callee(node)
        rows = [unpack(node.operands[0].type, flat) for flat in source.tolist()]
        columns = [
            self.run(body, [to_lanes(column, body.params[0].width)], ids).tolist()
            for column in zip(*rows, strict=True)
        ]
        flats = (pack(node.type, [column[i] for column in columns]) for i in range(len(ids)))
        return to_lanes(flats, node.width)

    def _dynamic_loop(self, node: Node, operands: Sequence[Lanes], ids: Lanes) -> Lanes:
        body = callee(node)
        carried, trips, strides, *invariants = operands
        carried, width = carried.copy(), body.params[0].width
        trip = 0
        while len(live := np.flatnonzero((trips > trip) & (strides != 0))):
            steps = (signed(stride, node.operands[2].width) for stride in strides[live].tolist())
            index = to_lanes((trip * step & mask(width) for step in steps), width)
            arguments = [index, carried[live], *(values[live] for values in invariants)]
            carried[live] = self.run(body, arguments, ids[live])
            trip += 1
        return carried
