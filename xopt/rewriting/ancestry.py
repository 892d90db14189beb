"""Follows the input's operators and muxes through the rewrites, whichever pass makes them.

Names follow values. This follows hardware: a narrowed adder has another value than the one that
was written, and is still that adder. Nothing here is trusted; it only serves the summary.
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Sequence
from typing import NamedTuple

from xopt.ir.entities import Entity
from xopt.ir.node import Node
from xopt.ir.ops import SELECTS
from xopt.rewriting.step import Step

_KINDS = {
    op: kind
    for kind, ops in {
        "divider": "udiv sdiv umod smod",
        "multiplier": "umul smul umulp smulp",
        "shifter": "shll shrl shra dynamic_bit_slice",
        "adder": "add sub neg",
        "comparator": "ult ule ugt uge slt sle sgt sge",
    }.items()
    for op in ops.split()
}


def kind_of(node: Node) -> str | None:
    """Return what kind of operator a node is. A shift by a constant is only wiring."""
    kind = _KINDS.get(node.op)
    return None if kind == "shifter" and node.operands[1].op == "literal" else kind


def size_of(operator: Node) -> tuple[int, ...]:
    """Return the widths of its operands: both for a multiplier, and else the first."""
    widths = [it.width for it in operator.operands]
    return tuple(sorted(widths)[::-1] if kind_of(operator) == "multiplier" else widths[:1])


class Cause(NamedTuple):
    """A rewrite that merged, narrowed or replaced an operator."""

    rule: str
    old: Node
    selectors: Sequence[Node]
    """For a rewrite that holds only where `old` is used, the signals that say where that is."""


class Ancestry:
    """Operators are known here by their serial numbers, and rewrites by negative ones."""

    def __init__(self) -> None:
        self.first: dict[Hashable, Entity] = {}
        self.last: dict[Hashable, Entity] = {}
        self.heirs: dict[int, list[int]] = {}
        """An operator leads to its copies and rewrites, and a rewrite to the operators it made."""
        self.causes: dict[int, Cause] = {}
        self.muxes: dict[int, Node] = {}
        """For each mux on the way, the mux of the input that it comes from."""
        self.mux_rules: list[tuple[Node, str]] = []
        """Each rewrite of a mux of the input."""

    def adopt(self, design: Entity) -> None:
        key = design.keyword, design.name
        if earlier := self.last.get(key):
            self._find_copies(earlier, design)
        else:
            self.first[key] = design
            self.heirs |= {it.serial: [] for it in design.nodes if kind_of(it)}
            self.muxes |= {it.serial: it for it in design.nodes if it.op in SELECTS}
        self.last[key] = design

    def copied(self, old: Node, new: Node) -> None:
        if old.op != new.op or old is new:
            return
        if old.serial in self.muxes:
            self.muxes.setdefault(new.serial, self.muxes[old.serial])
        elif old.serial in self.heirs and kind_of(new) and new not in old.operands:
            self._link(old.serial, [new.serial])

    def rewritten(self, step: Step, fresh: Sequence[Node], design: Container[Node]) -> None:
        """`fresh` are the nodes that the step adds to the design."""
        seen = dict.fromkeys([step.old, *step.opened, *(it.left for it in step.lemmas)])
        if muxes := [self.muxes[it.serial] for it in seen if it.serial in self.muxes]:
            self.mux_rules += [(it, step.rule) for it in muxes]
            for node in (it for it in fresh if it.op in SELECTS):
                self.muxes.setdefault(node.serial, muxes[0])
        operators = [it for it in seen if it.serial in self.heirs]
        if not operators:
            return
        made = [it for it in fresh if kind_of(it)]
        if not fresh and step.new.op == step.old.op and step.new not in step.old.operands:
            made = [step.new] if kind_of(step.new) else []
        kept = {operand for node in fresh for operand in node.operands}
        selectors = _reads(step.guard, design) if step.guard else ()
        for kind in dict.fromkeys(map(kind_of, operators)):
            old = [it for it in operators if kind_of(it) == kind and it not in kept]
            new = [it for it in made if kind_of(it) == kind] or made
            if old and new:
                self._add_rewrite(old, new, Cause(step.rule, step.old, selectors))

    def _add_rewrite(self, old: Sequence[Node], new: Sequence[Node], cause: Cause) -> None:
        number = -len(self.heirs)
        before, after = ([(kind_of(it), size_of(it)) for it in side] for side in (old, new))
        if before != after or any(it.serial in self.heirs for it in new):
            self.causes[number] = cause
        for node in old:
            self._link(node.serial, [number])
        self._link(number, [it.serial for it in new])

    def _link(self, parent: int, heirs: Iterable[int]) -> None:
        for heir in heirs:
            self.heirs[parent].append(heir)
            self.heirs.setdefault(heir, [])

    def _find_copies(self, earlier: Entity, design: Entity) -> None:
        """The kernel's own copies keep the ops, types, origins and order of their originals."""
        lost = (it for it in design.nodes if kind_of(it) or it.op in SELECTS)
        copies = [it for it in lost if it.serial not in self.heirs and it.serial not in self.muxes]
        if not copies:
            return
        staying = set(design.nodes)
        gone = [it for it in earlier.nodes if it not in staying and not self.heirs.get(it.serial)]
        groups: dict[object, tuple[list[Node], list[Node]]] = defaultdict(lambda: ([], []))
        for side, (entity, nodes) in enumerate([(earlier, gone), (design, copies)]):
            for node in nodes:
                groups[node.op, node.type, entity.origins.get(node)][side].append(node)
        for old, new in groups.values():
            for pair in zip(old, new, strict=True) if len(old) == len(new) else ():
                self.copied(*pair)


def _reads(guard: Node, design: Container[Node]) -> list[Node]:
    """Return the signals of the design that a condition is made of."""
    nodes = [guard]
    for node in nodes:
        if node not in design or node.op in ("bit_slice", "not"):
            nodes += [it for it in node.operands if it not in nodes]
    return [it for it in nodes if it in design and it.op not in ("literal", "bit_slice", "not")]
