"""Places a graph in columns, inputs on the left and results on the right, in near-linear time."""

from collections.abc import Sequence
from statistics import median

from xopt.report.graph import Graph

_SWEEPS = 3


def place(graph: Graph) -> list[tuple[int, float]]:
    """Return each vertex's column and row. Rows in one column are at least 1 apart."""
    operands = [list(it.operands) for it in graph]
    users: list[list[int]] = [[] for _ in graph]
    column: list[int] = []
    for vertex, sources in enumerate(operands):
        column.append(1 + max((column[it] for it in sources), default=-1))
        for it in sources:
            users[it].append(vertex)
    for vertex in reversed(range(len(graph))):  # move right where that shortens the edges
        if users[vertex] and len(users[vertex]) >= len(operands[vertex]):
            column[vertex] = min(column[it] for it in users[vertex]) - 1
    columns: list[list[int]] = [[] for _ in range(max(column, default=-1) + 1)]
    rows = []
    for vertex, at in enumerate(column):
        rows.append(float(len(columns[at])))
        columns[at].append(vertex)
    for neighbours, order in [(users, columns[::-1]), (operands, columns)] * _SWEEPS + [
        (users, columns[::-1])
    ]:
        for members in order:
            wanted = {it: median([rows[n] for n in neighbours[it]] or [rows[it]]) for it in members}
            members.sort(key=wanted.__getitem__)
            for vertex, row in zip(members, _spread([wanted[it] for it in members]), strict=True):
                rows[vertex] = row
    top = min(rows, default=0)
    return [(at, row - top) for at, row in zip(column, rows, strict=True)]


def _spread(wanted: Sequence[float]) -> list[float]:
    """Return the rows nearest to these that are 1 apart: rows that collide move as one block."""
    blocks: list[tuple[float, int]] = []
    for position, row in enumerate(wanted):
        total, count = row - position, 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / count:
            above = blocks.pop()
            total, count = total + above[0], count + above[1]
        blocks.append((total, count))
    offsets = [total / count for total, count in blocks for _ in range(count)]
    return [offset + position for position, offset in enumerate(offsets)]
