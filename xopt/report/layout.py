"""Places a graph in columns, inputs on the left and results on the right, in near-linear time.

A wire that skips a column gets a lane of its own there, between the boxes. All wires from one
vertex share their lanes, so they look like one net.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from xopt.report.graph import Vertices

WIDTH, HEIGHT, PITCH = 156, 36, 204
"""Of a box, and from one column to the next, in pixels."""
_BOX_ROOM, _LANE_ROOM = HEIGHT + 10, 8
_SWEEPS = 3
_MOST_LANES = 40_000
"""Past this, the longest wires are drawn as stubs."""
STUB = 14


class Placement(NamedTuple):
    column: int
    y: int
    """Of the middle of the box."""
    lanes: Sequence[int]
    """Where its wire crosses each of the next columns."""


def place(graph: Vertices) -> list[Placement]:
    users: list[list[int]] = [[] for _ in graph]
    for vertex, it in enumerate(graph):
        for operand in it.operands:
            users[operand].append(vertex)
    column = _columns(graph, users)
    skips = [[column[it] - column[vertex] - 1 for it in own] for vertex, own in enumerate(users)]
    longest = _longest_wire([max(it, default=0) for it in skips])
    # From here on, an item is a vertex or a lane. Each has neighbours in the adjacent columns only.
    left: list[list[int]] = [[] for _ in graph]
    right: list[list[int]] = [[] for _ in graph]
    trunks = []
    for vertex, own in enumerate(skips):
        count = max((it for it in own if it <= longest), default=0)
        trunks.append(trunk := [vertex, *range(len(column), len(column) + count)])
        column += range(column[vertex] + 1, column[vertex] + 1 + count)
        left += ([] for _ in range(count))
        right += ([] for _ in range(count))
        taps = ((trunk[n], it) for it, n in zip(users[vertex], own, strict=True) if n <= count)
        for source, sink in (*pairwise(trunk), *taps):
            right[source].append(sink)
            left[sink].append(source)
    y = _heights(column, left, right, len(graph))
    return [
        Placement(column[vertex], y[vertex], [y[it] for it in lanes]) for vertex, *lanes in trunks
    ]


def last_stages(graph: Vertices) -> list[int]:
    """Return the stage in which each vertex is drawn: its last, and none before an operand's."""
    found: list[int] = []
    for vertex in graph:
        found.append(max([0, *vertex.stages, *(found[it] for it in vertex.operands)]))
    return found


def _columns(graph: Vertices, users: Sequence[Sequence[int]]) -> list[int]:
    """Each stage of a pipeline has columns of its own."""
    column, stage, start = [0] * len(graph), last_stages(graph), 0
    for _, group in groupby(sorted(range(len(graph)), key=stage.__getitem__), stage.__getitem__):
        members = list(group)
        for vertex in members:
            column[vertex] = max([start, *(column[it] + 1 for it in graph[vertex].operands)])
        start = 1 + max(column[it] for it in members)
        for vertex in reversed(members):  # move right where that shortens the wires
            if users[vertex] and len(users[vertex]) >= len(graph[vertex].operands):
                near = (column[it] for it in users[vertex] if stage[it] == stage[vertex])
                column[vertex] = min(near, default=start) - 1
    return column


def _longest_wire(spans: Sequence[int]) -> int:
    """Return the most columns that a wire may skip, for all the lanes to be within the limit."""
    lengths = range(max(spans, default=0) + 1)
    return bisect_right(lengths, _MOST_LANES, key=lambda n: sum(min(it, n) for it in spans)) - 1


def _heights(
    column: Sequence[int], left: list[list[int]], right: list[list[int]], boxes: int
) -> list[int]:
    """Move each item toward its neighbours, first one side at a time and then both, to settle."""
    columns: list[list[int]] = [[] for _ in range(max(column, default=-1) + 1)]
    room = [_BOX_ROOM] * boxes + [_LANE_ROOM] * (len(column) - boxes)
    y = [0.0] * len(column)
    for item, at in enumerate(column):
        y[item] = float(len(columns[at]))
        columns[at].append(item)
    both = [x + z for x, z in zip(left, right, strict=True)]
    sweeps = [(right, columns[::-1]), (left, columns)] * _SWEEPS
    for neighbours, order in [*sweeps, (right, columns[::-1]), (both, columns)]:
        for members in order:
            for item in (it for it in members if neighbours[it]):
                y[item] = sum([y[it] for it in neighbours[item]]) / len(neighbours[item])
            members.sort(key=y.__getitem__)
            apart = _spread([y[it] for it in members], [room[it] for it in members])
            for item, height in zip(members, apart, strict=True):
                y[item] = height
    top = min(y, default=0) - HEIGHT / 2
    return [round(it - top) for it in y]


def _spread(wanted: Sequence[float], room: Sequence[int]) -> list[float]:
    """Return the nearest heights that leave each its room. Those that collide move as one."""
    offsets = [total - it / 2 for total, it in zip(accumulate(room), room, strict=True)]
    blocks: list[tuple[float, int]] = []
    for height, offset in zip(wanted, offsets, strict=True):
        total, count = height - offset, 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / count:
            above = blocks.pop()
            total, count = total + above[0], count + above[1]
        blocks.append((total, count))
    shifts = (total / count for total, count in blocks for _ in range(count))
    return [shift + offset for shift, offset in zip(shifts, offsets, strict=True)]


def route(places: Sequence[Placement], source: int, sink: int, operands: Sequence[int]) -> str:
    """Return a wire as an SVG path. It bends only between the columns."""
    start, end = places[source], places[sink]

    def height_before_sink(vertex: int) -> int:
        own = places[vertex]
        return [own.y, *own.lanes][min(end.column - own.column - 1, len(own.lanes))]

    pin = sum(height_before_sink(it) < height_before_sink(source) for it in operands[:64])
    last = end.y + round(((pin + 1) / (min(len(operands), 64) + 1) - 0.5) * HEIGHT)
    x, y, skipped = start.column * PITCH + WIDTH, start.y, end.column - start.column - 1
    if skipped > len(start.lanes):
        return f"M{x} {y}h{STUB}v-3v6M{end.column * PITCH} {last}h-{STUB}v-3v6"
    path, gap = f"M{x} {y}", PITCH - WIDTH
    for i, height in enumerate([*start.lanes[:skipped], last]):
        path += f"h{WIDTH}" * bool(i) + f"c{gap // 2} 0 {gap // 2} {height - y} {gap} {height - y}"
        y = height
    return path
