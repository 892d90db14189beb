"""A Verilog module as IR nodes, with its hierarchy flattened."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from xopt.errors import Location
from xopt.ir.node import Node, postorder


class AsyncReset(NamedTuple):
    """While `active` is 1, the register holds `value`, whatever the clock does."""

    active: Node
    value: int


class Register(NamedTuple):
    """A `reg`, or a memory if its type is an array. `value` is a `param`.

    Enables and synchronous resets are part of `next`. `initialized` is a mask of the bits of
    `initial` that the Verilog gives; the others start as `x`.
    """

    value: Node
    next: Node
    initial: int = 0
    initialized: int = 0
    reset: AsyncReset | None = None


class Instance(NamedTuple):
    """An instance of a black box. Its outputs are `param` nodes."""

    module: str
    parameters: dict[str, str]
    inputs: dict[str, Node]
    outputs: dict[str, Node]
    location: Location | None


class Check(NamedTuple):
    """An `assert`, `assume` or `cover` of `condition`, which counts only while `enabled`."""

    kind: str
    enabled: Node
    condition: Node
    label: str | None
    location: Location | None


@dataclass(eq=False, kw_only=True, repr=False)
class Module:
    """Names within instances are hierarchical, as in `fifo.count`."""

    name: str
    location: Location | None
    ports: list[str]
    clock: str | None
    """The input whose rising edge the registers take. It is not one of `inputs`."""
    inputs: dict[str, Node]
    outputs: dict[str, Node]
    registers: dict[str, Register]
    instances: dict[str, Instance]
    checks: list[Check]
    unknowns: list[Node]
    """A `param` for each `x`: written out, undriven, read out of range or divided by zero."""
    wires: Mapping[str, Node]
    """Every named wire. Looking up one that nothing else reads can add to `unknowns`."""
    locations: Mapping[Node, Location]

    def cone(self, roots: Iterable[Node]) -> set[Node]:
        """Return all that these nodes depend on, in this cycle or an earlier one."""
        nexts = {it.value: (it.next,) for it in self.registers.values()}
        return set(postorder(roots, children=lambda node: nexts.get(node, node.operands)))
