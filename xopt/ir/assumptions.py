"""What the user promises of a design's inputs. Each promise is an `assert` in the design."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from zlib import crc32

from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.conditions import parse_condition
from xopt.ir.entities import Entity, Function, Proc, callee, predicate_of
from xopt.ir.interfaces import boundary
from xopt.ir.network import Network
from xopt.ir.node import Node, postorder
from xopt.ir.ops import CALLS, PURE
from xopt.ir.package import Package

_MESSAGE, _LABEL = "assumed: ", "assumed_by_"


@dataclass(frozen=True)
class Assumptions:
    """A premise is an assert that this `covers`: its condition may be taken as true."""

    conditions: tuple[str, ...] = ()
    """Such as `x < 100`, on the top's parameters, its input ports, or one input channel's data."""
    asserts: bool = False
    """Whether the design's own asserts are premises too."""

    def __post_init__(self) -> None:
        tidy = dict.fromkeys(" ".join(text.split()) for text in self.conditions)
        object.__setattr__(self, "conditions", tuple(tidy))

    @staticmethod
    def of(assume: Sequence[str], assume_asserts: bool) -> "Assumptions":
        """Read the two keywords of the public functions. One string is one condition."""
        return Assumptions((assume,) if isinstance(assume, str) else tuple(assume), assume_asserts)

    def __bool__(self) -> bool:
        return bool(self.conditions) or self.asserts

    def covers(self, node: Node) -> bool:
        """Whether this node, of a package that came from `added_to`, is a premise."""
        return node.op == "assert" and (self.asserts or self._stands_for_condition(node))

    def broken_by(self, events: Iterable[tuple[str, str]]) -> bool:
        """Whether a premise is among these events of a run, each a kind and a text."""
        fired = {text for kind, text in events if kind == "assert"}
        return bool(
            fired if self.asserts else fired & {_MESSAGE + text for text in self.conditions}
        )

    def names(self, package: Package) -> list[str]:
        """Return each condition, and then each of the design's own asserts that is a premise."""
        nodes = (node for entity in _parts(package) for node in entity.nodes)
        own = (it for it in nodes if self.covers(it) and not self._stands_for_condition(it))
        return [*self.conditions, *dict.fromkeys(f'assert "{it.text}"' for it in own)]

    def on_inputs(self, package: Package) -> tuple[dict[str, Node], list[Node]]:
        """Return a `param` for each input of the top proc or block, and the conditions on those."""
        params = {name: b.param(name, it) for name, it in boundary(package, "in").items()}
        return params, [parse_condition(text, params) for text in self.conditions]

    def added_to(self, package: Package) -> Package:
        """Return the package with an assert for each condition, in place of any earlier one."""
        for text in self.conditions:
            try:
                package = _with_condition(package, text)
            except XoptError as error:
                where = error.where or package.entity().locate()
                raise XoptError(f"cannot assume `{text}`: {error.cause}", where) from None
        return package

    def _stands_for_condition(self, node: Node) -> bool:
        return any(_stands_for(node, text) for text in self.conditions)


NONE = Assumptions()


def _stands_for(node: Node, text: str) -> bool:
    is_same = node.op == "assert" and node.text == _MESSAGE + text
    return is_same and (node.label or "").startswith(_LABEL)


def _with_condition(package: Package, text: str) -> Package:
    top = package.entity()
    if isinstance(top, Proc):
        owner, facts = _on_channel(package, top, text)
    else:
        ports = {it.name: it for it in top.nodes if it.op in ("param", "input_port")}
        owner, facts = top, [parse_condition(text, ports)]
        _named_inputs(facts[0], ports)
    label = re.sub(r"\W", "_", f"{_LABEL}{owner.name}_{crc32(ascii(text).encode()):08x}")
    earlier = set()
    for entity in _parts(package):
        for node in (it for it in entity.nodes if _stands_for(it, text)):
            # That of a callee speaks of other inputs, and must not pass for a premise.
            if entity is not owner or not (node.label or "").startswith(label):
                cause = "this assert, made for another top, reads the same; word it differently"
                raise XoptError(cause, entity.locate(node))
            earlier.add(node)
    added = [
        b.assert_(b.after_all(), fact, _MESSAGE + text, f"{label}_{i}")
        for i, fact in enumerate(facts)
    ]
    changed = _with_asserts(owner, earlier, added)
    entities = [changed if it is owner else it for it in package.entities]
    return replace(package, entities=entities, top=changed if owner is top else top)


def _named_inputs(fact: Node, inputs: Mapping[str, Node]) -> list[str]:
    used = set(postorder([fact]))
    if names := [name for name, node in inputs.items() if node in used]:
        return names
    raise XoptError("it names no input")


def _on_channel(package: Package, top: Proc, text: str) -> tuple[Entity, list[Node]]:
    """Return the proc that receives from the channel, and a fact for each of its receives."""
    network = Network(package, top)
    data = {name: b.param(name, channel.type) for name, channel in network.inputs.items()}
    name, *others = _named_inputs(parse_condition(text, data), data)
    if others:
        raise XoptError(f"values arrive on `{name}` and `{others[0]}` apart; name one at a time")
    channel = network.inputs[name]
    if len(receivers := channel.users["receive"]) != 1:
        raise XoptError(f"one proc must receive from `{name}`, not {len(receivers)}")
    (instance,) = receivers
    if sum(it.proc.name == instance.proc.name for it in network.instances) > 1:
        raise XoptError(f"`{instance.proc.name}` receives from `{name}`, but has other instances")
    procs = (it for it in package.entities if isinstance(it, Proc))
    owner = next(it for it in procs if it.name == instance.proc.name)
    facts = []
    for op in (it for it in owner.nodes if it.op == "receive" and instance.channel(it) is channel):
        fact = parse_condition(text, {name: b.tuple_index(op, 1)})
        for arrived in (predicate_of(op), None if op.blocking else b.tuple_index(op, 2)):
            fact = ~arrived | fact if arrived else fact
        facts.append(fact)
    return owner, facts


def _with_asserts(entity: Entity, earlier: set[Node], added: Sequence[Node]) -> Entity:
    """Return the entity with the `added` asserts, and without the `earlier` ones or their logic."""
    stale = earlier | {it for it in postorder(earlier) if it.op in PURE}
    result = [entity.result] if isinstance(entity, Function) else []
    live = set(postorder([*(it for it in entity.nodes if it not in stale), *result, *added]))
    for node in earlier & live:
        raise XoptError("the token of its earlier assert is in use", entity.locate(node))
    nodes = postorder([*(it for it in entity.nodes if it in live), *added])
    if not isinstance(entity, Function):
        return replace(entity, nodes=nodes)
    return Function(
        entity.name,
        entity.params,
        entity.result,
        nodes,
        origins=entity.origins,
        attributes=entity.attributes,
        place=entity.place,
    )


def _parts(package: Package) -> list[Entity]:
    """Return the top, and all that it calls, instantiates or runs beside."""
    named = {(it.keyword, it.name): it for it in package.entities}
    parts = [top := package.entity()]
    if isinstance(top, Proc) and top.interface is None:
        parts = [it for it in package.entities if isinstance(it, Proc) and it.interface is None]
    for entity in parts:  # it grows on the way
        used: list[Entity] = [callee(node) for node in entity.nodes if node.op in CALLS]
        for options in (it.options for it in entity.declarations):
            used += [named[kind, options[kind]] for kind in ("proc", "block") if kind in options]
        parts += [it for it in dict.fromkeys(used) if it not in parts]
    return parts
