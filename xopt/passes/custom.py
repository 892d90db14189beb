"""Users' own passes over a whole design. Like every other, they propose and the kernel proves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder, transform
from xopt.passes.engine import Rule, blame
from xopt.passes.query import Query
from xopt.rewriting.apart import nodes_apart
from xopt.rewriting.edit import Edit
from xopt.rewriting.rewriter import Rewriter


class Graph:
    """A design as a pass sees it. It stays as it is until the pass returns."""

    def __init__(self, name: str, edit: Edit, known: Query) -> None:
        self.outputs = tuple(edit.roots)
        """The result, and each effect."""
        self.nodes = tuple(postorder(edit.roots))
        """Every node, operands first."""
        self.known = known
        self._name = name
        self._edit = edit

    def users(self, node: Node) -> Sequence[Node]:
        """Return the nodes that have this one as an operand."""
        return tuple(self._users.get(node, ()))

    def replace(self, old: Node, new: Node) -> bool:
        """Replace a node everywhere if the two are proved equal, and return whether they are."""
        if new.type is not old.type:
            raise XoptError(f"a value of {new.type} cannot replace one of {old.type}")
        if new is old:
            return True
        known, new = self.known, self._apart_from(old, new)
        known.reset()
        step = known.step(self._name, old, new, list(nodes_apart(old, new)))
        # Where they differ may be enough to see. If not, look ever deeper.
        is_local = self._edit.rewriter.prover.trusting or known.proves(step.claim())
        if not is_local and not old.type.has_token and known.always(b.eq(old, new)):
            step = known.step(self._name, old, new)
        return self._edit.submit([step])

    def _apart_from(self, old: Node, new: Node) -> Node:
        """`x` may become `f(x)`. The inner `x` is then a twin, since `x` itself is replaced."""
        members = self._edit.rewriter.store.members
        return transform(
            [new],
            lambda it: old.copy(old.operands) if it is old else it,
            lambda it: () if it in members else it.operands,
        )[new]

    @cached_property
    def _users(self) -> dict[Node, dict[Node, None]]:
        users: dict[Node, dict[Node, None]] = {}
        for node in self.nodes:
            for operand in node.operands:
                users.setdefault(operand, {})[node] = None
        return users


@dataclass(frozen=True)
class GraphPass:
    """What the decorator `graph_pass` makes."""

    name: str
    reason: str
    action: Callable[[Graph], object]


Custom = Rule | GraphPass


def graph_pass(action: Callable[[Graph], object]) -> GraphPass:
    """Make a pass of a function that takes a `Graph` and calls its `replace`."""
    return GraphPass(action.__name__, action.__doc__ or "", action)


def run_custom(
    custom: Sequence[Custom], rewriter: Rewriter, known: Query, roots: Sequence[Node]
) -> list[Node]:
    """Run each pass in turn, with the rewriter's rules before and after."""
    roots = rewriter.rebuild(roots)
    for each in (it for it in custom if isinstance(it, GraphPass)):
        edit = Edit(rewriter, roots)
        try:
            each.action(Graph(each.name, edit, known))
        except Exception as error:
            file = each.action.__code__.co_filename
            raise blame(error, file, f"pass {each.name} failed: ") from error
        roots = rewriter.rebuild(edit.apply())
    return roots
