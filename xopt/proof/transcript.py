"""All that the kernel can be asked to accept. A certificate is a list of these, written down."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from xopt.ir.entities import Entity, Function, Origin
from xopt.ir.node import Node
from xopt.proof.obligation import Equation
from xopt.proof.solver import THOROUGH

# These teach the kernel that two nodes are equal.


class Inference(NamedTuple):
    """`equal` follows from `given`, whatever the values of the nodes that are not open."""

    rule: str
    equal: Equation
    given: Sequence[Equation]
    is_open: Callable[[Node], bool]
    opaque: Collection[Node] = ()
    budget: int = THOROUGH


class Fold(NamedTuple):
    """An op on literals is the literal that the interpreter gives."""

    node: Node


class Drop(NamedTuple):
    """An op that never fires passes its token on, and gives zeros."""

    op: Node


class Enable(NamedTuple):
    """An op whose predicate is always 1 is the same op without it."""

    op: Node


class Join(NamedTuple):
    """An `after_all` needs only the `kept` tokens, since they come after its others."""

    node: Node
    kept: Sequence[Node]


class Batch(NamedTuple):
    """The roots keep their values under these steps. Each is given one equation: its guard is 1."""

    roots: Sequence[Node]
    steps: Sequence[Inference]


class Assume(NamedTuple):
    """The asserts that the user has made premises hold, until the next `Replace`."""


class Invariant(NamedTuple):
    """These hold of every state that can be reached. A `param` stands for the cell of its name."""

    equations: Sequence[Equation]


# These change the design.


class Open(NamedTuple):
    """Work on this part of the input. If it is inlined, `bodies` go in as they were optimized."""

    entity: Entity
    inlined: bool = True
    bodies: Collection[Function] = ()
    pruned: bool = True
    """Whether inlining leaves dead arms out. In certificates of version 1 it does not."""


class Replace(NamedTuple):
    """The design becomes the graph under `roots`. `origins` only supply names."""

    roots: Sequence[Node]
    origins: Mapping[Node, Origin] = {}


class Recoding(NamedTuple):
    """Another way to store a cell. A `param` stands for the cell of its name.

    To keep only the low bits of `n`:  parts={"n": n[:4]}, decoded=zero_ext(n, 8)
    """

    parts: Mapping[str, Node]
    """What each new cell holds, in terms of the old one."""
    decoded: Node
    """What is read in place of the old cell, in terms of new ones."""


class Recode(NamedTuple):
    """The named cells of state are stored in another way."""

    cells: Mapping[str, Recoding]


Entry = (
    Inference | Fold | Drop | Enable | Join | Batch | Assume | Invariant | Open | Replace | Recode
)
