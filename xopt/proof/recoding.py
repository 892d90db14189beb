"""Storing state in another way: split into fields, or without its dead and known bits.

By induction, the new cells always hold the encoding of the old ones. They start so, and stay so if
a design that reads decode(encode(cell)) in place of each cell writes the same encodings, and shows
the same to the outside.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xopt.ir import builder as b
from xopt.ir.entities import UNKNOWN, Block, Entity, Origin, Proc, StateElement
from xopt.ir.node import Node, postorder, transform
from xopt.ir.ops import OPS
from xopt.ir.storage import READS, WRITES, Cell, cells_of, roots_of
from xopt.ir.values import Value
from xopt.proof.answers import Answers
from xopt.proof.bounds import without_mark
from xopt.proof.cells import filled, folded, replaced
from xopt.proof.forms import with_outputs
from xopt.proof.induction import under
from xopt.proof.obligation import TRUE, Equation
from xopt.proof.transcript import Recoding
from xopt.proof.verdict import require

Recodings = Mapping[str, Recoding]


def check_recoding(
    entity: Proc | Block, recodings: Recodings, invariant: Sequence[Equation], answers: Answers
) -> None:
    cells = {cell.name: cell for cell in cells_of(entity)}
    names = [name for it in recodings.values() for name in it.parts]
    names += cells.keys() - recodings.keys()
    require(recodings.keys() <= cells.keys() and len(set(names)) == len(names), "cells collide")
    changed = [cells[name] for name in recodings]
    value = {it: it.reads[0] if it.reads else b.param("unread", it.initial.type) for it in changed}
    stored: dict[str, Node] = {}
    for cell in changed:
        parts = _encoded(cell.name, recodings, value[cell])
        require(not (parts and cell.conditional), f"`{cell.name}` is read only sometimes")
        stored |= parts
    decoded = {it: filled(recodings[it.name].decoded, stored) for it in changed}
    require(all(decoded[it].type is value[it].type for it in changed), "a cell changes its type")
    # Most recodings lose nothing, and that can be proved without a look at the design.
    assumed, claims = under(invariant, [(value[it], decoded[it]) for it in changed if it.reads])
    if all(answers.all_hold(assumed, [claim]) for claim in claims):
        return
    observed = _observed(entity, recodings)
    lossy = replaced(observed, {read: decoded[it] for it in changed for read in it.reads})
    claims = [pair for pair in zip(observed, lossy, strict=True) if pair[0] is not pair[1]]
    require(answers.all_hold(TRUE, claims), "state that is observed would be lost")


def _encoded(name: str, recodings: Recodings, value: Node) -> dict[str, Node]:
    return {part: filled(it, {name: value}) for part, it in recodings[name].parts.items()}


def _observed(entity: Entity, recodings: Recodings) -> list[Node]:
    """Return all that the outside sees, and all that is stored."""
    observed: list[Node] = []
    for op in roots_of(entity):
        if op.op not in READS + WRITES or op.name not in recodings:
            observed += op.operands
        elif op.op in WRITES and (parts := _encoded(op.name, recodings, op.operands[0])):
            observed += *parts.values(), *op.operands[1:]
    # `replaced` stops at a call, so what goes into a call counts as observed.
    calls = (it for it in postorder(observed) if not OPS[it.op].pure and not OPS[it.op].scope)
    return [*observed, *(operand for call in calls for operand in call.operands)]


def recoded(entity: Proc | Block, recodings: Recodings) -> Entity:
    """Replace cells by their parts, each with one read."""
    cells = [cell for cell in cells_of(entity) if cell.name in recodings]
    initial = {cell.name: _initial_values(cell, recodings) for cell in cells}
    origins, reads = dict(entity.origins), dict[str, Node]()
    for cell in cells:
        origin = origins.get(cell.reads[0], UNKNOWN) if cell.reads else UNKNOWN
        label = next((it.label for it in cell.reads if it.op == "state_read"), None)
        for name, value in initial[cell.name].items():
            if isinstance(entity, Proc):
                reads[name] = Node("state_read", (), (name, False, label), value.type)
            else:
                reads[name] = Node("register_read", (), (name,), value.type)
            origins[reads[name]] = Origin(name, pos=origin.pos, place=origin.place)
    decoded = {cell.name: filled(recodings[cell.name].decoded, reads) for cell in cells}

    def change(node: Node) -> Node:
        """An index may now be out of bounds where nothing observes it, so its mark goes."""
        return decoded.get(node.name, node) if node.op in READS else without_mark(node)

    copies = transform(roots_of(entity), change)
    origins |= {
        new: origins[it] for it, new in copies.items() if it in origins and it.op not in READS
    }
    roots = list(reads.values())
    for old in roots_of(entity):
        op = copies[old]
        if old.op not in READS + WRITES or old.name not in recodings:
            roots.append(op)
        elif old.op in WRITES:
            for name, part in _encoded(op.name, recodings, op.operands[0]).items():
                roots.append(Node(op.op, (part, *op.operands[1:]), (name, *op.attrs[1:])))
                origins[roots[-1]] = origins.get(old, UNKNOWN)
    return with_outputs(_declared(entity, initial), roots, origins)


def _initial_values(cell: Cell, recodings: Recodings) -> dict[str, Value]:
    parts = _encoded(cell.name, recodings, b.flat_literal(cell.initial.bits, cell.initial.type))
    return {name: Value(it.type, folded(it).constant) for name, it in parts.items()}


def _declared(entity: Proc | Block, initial: Mapping[str, Mapping[str, Value]]) -> Entity:
    if isinstance(entity, Proc):
        state = [
            StateElement(name, value, it.synthesizable)
            for it in entity.state
            for name, value in initial.get(it.name, {it.name: it.initial}).items()
        ]
        return replace(entity, state=state)
    declarations = []
    for it in entity.declarations:
        if it.keyword != "reg" or it.name not in initial:
            declarations.append(it)
            continue
        for name, value in initial[it.name].items():
            options = dict.fromkeys(it.options, value)
            declarations.append(replace(it, name=name, type=value.type, options=options))
    return replace(entity, declarations=declarations)
