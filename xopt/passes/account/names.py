"""What the input calls a node, and where it has it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from xopt.errors import Location
from xopt.ir.entities import UNKNOWN, Entity, Origin
from xopt.ir.node import Node

_MOST_LISTED = 4


class Names:
    def __init__(self, inputs: Iterable[Entity], origins: Mapping[Node, Origin]) -> None:
        """`origins` are those of the nodes that the rewrites made."""
        self._later = origins
        self.origins = {node: it for entity in inputs for node, it in entity.origins.items()}
        self._labels = {
            it: it.name or f"{node.op}.{it.id}"
            for node, it in self.origins.items()
            if it.name or it.id
        }

    def _origin(self, node: Node) -> Origin:
        return self.origins.get(node) or self._later.get(node, UNKNOWN)

    def known(self, node: Node) -> str | None:
        """Return the name of the node of the input that has this value, if there is one."""
        if node.op in ("param", "input_port"):
            return node.name
        origin = self._origin(node)
        return origin.name or self._labels.get(origin)

    def __call__(self, node: Node) -> str:
        return self.known(node) or node.op

    def location(self, node: Node) -> Location | None:
        place = self._origin(node).place
        return place.location() if place else None

    def listed(self, nodes: Iterable[Node]) -> str:
        """Return their names in backticks, or nothing if one has none."""
        names = dict.fromkeys(map(self.known, nodes))
        return "" if None in names else _some([f"`{it}`" for it in names])

    def cited(self, nodes: Sequence[Node]) -> str:
        """Return their names and lines, such as "`a`, `b` (lines 3-4)"."""
        where = {it: found for it in nodes if (found := self.location(it))}
        named = (it for it in nodes if self.known(it))
        names = self.listed(sorted(named, key=lambda it: where[it].line if it in where else 0))
        lines = sorted({it.line for it in where.values()})
        if len({it.file for it in where.values()}) != 1:
            return names
        cited = f"line{'s' * (len(lines) > 1)} {_some(_ranges(lines))}"
        return f"{names} ({cited})" if names else cited


def _some(words: Sequence[str]) -> str:
    more = len(words) - _MOST_LISTED
    return ", ".join(words[:_MOST_LISTED]) + f" and {more} more" * (more > 0)


def _ranges(numbers: Sequence[int]) -> list[str]:
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]
