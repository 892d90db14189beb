"""Tuples and arrays."""

from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.types import TupleType
from xopt.passes.engine import rule
from xopt.passes.query import Query
from xopt.rewriting.forms import sel_of, with_arms

Nodes = tuple[Node, ...]


def _size(array: Node) -> int:
    return len(array.type.elements)


def _elements(known: Query, array: Node) -> list[Node]:
    if array.op == "array":
        return list(known.unfold(array))
    return [b.array_index(array, i) for i in range(_size(array))]


@rule("tuple_index(tuple(*elements))")
def element_of_tuple(node: Node, elements: Nodes) -> Node:
    """It was there before the tuple was made."""
    return elements[node.index]


@rule("tuple(tuple_index(x), *_rest)", "array(array_index(x, _), *_rest)")
def repacked(known: Query, node: Node, x: Node) -> Node | None:
    """All the elements of x, in order, are x."""
    if x.type is not node.type:
        return None
    for i, element in enumerate(node.operands):
        if element.op != f"{node.op}_index" or known.unfold(element)[0] is not x:
            return None
        if (element.index if node.op == "tuple" else element.operands[-1].value) != i:
            return None
    return x


@rule("sel|priority_sel|one_hot_sel(_, *arms)")
def select_of_tuples(node: Node, arms: Nodes) -> Node | None:
    """A select for each element is the same hardware, and lets each be simplified or dropped."""
    if not isinstance(node.type, TupleType):
        return None
    fields = range(len(node.type.elements))
    return b.tuple_(*[with_arms(node, [b.tuple_index(arm, i) for arm in arms]) for i in fields])


@rule("array_index|array_update(*_operands)")
def forget_in_bounds(node: Node) -> Node | None:
    """The mark may not survive rewrites around it. It returns, at the end, where it is proven."""
    return Node(node.op, node.operands, (False,)) if node.assumed_in_bounds else None


@rule("array_index(x)", "array_update(_, x)")
def no_indices(x: Node) -> Node:
    """With no index, the element is the whole value."""
    return x


@rule("array_index(x, first, second, *rest)")
def one_index_at_a_time(x: Node, first: Node, second: Node, rest: Nodes) -> Node:
    """Reads of one row can then share it."""
    return b.array_index(b.array_index(x, first), second, *rest)


@rule("array_index(array(*elements), literal(i))")
def element_of_array(elements: Nodes, i: int) -> Node:
    """It was there before the array was made. An index past the end is clamped."""
    return elements[min(i, len(elements) - 1)]


@rule("array_index(x, index)")
def literal_index_form(x: Node, index: Node) -> Node | None:
    """A literal index is clamped and 32 bits wide, so that reads of one element are one node."""
    if index.value is None or (index.width == 32 and index.value < _size(x)):
        return None
    return b.array_index(x, min(index.value, _size(x) - 1))


@rule("array_index(array_update(x, value, at), literal(i))")
def element_of_update(x: Node, value: Node, at: Node, i: int) -> Node:
    """It is the new value if the update hit this element."""
    i = min(i, _size(x) - 1)
    old = b.array_index(x, i)
    return old if i >> at.width else b.sel(b.eq(at, i), [old, value])


@rule("array_index(select@sel|priority_sel|one_hot_sel(_, *arms), literal(i))")
def element_of_select(select: Node, arms: Nodes, i: int) -> Node:
    """Select only the element that is read."""
    return with_arms(select, [b.array_index(arm, min(i, _size(arm) - 1)) for arm in arms])


@rule("array_update(x, value, literal(i), *rest)")
def update_at_literal_index(known: Query, x: Node, value: Node, i: int, rest: Nodes) -> Node | None:
    """It is wiring. An update past the end does nothing."""
    if i >= _size(x):
        return x
    if x.type.has_token:
        return None
    elements = _elements(known, x)
    elements[i] = b.array_update(elements[i], value, *rest) if rest else value
    return b.array(*elements)


@rule("array_update(x, array_index(x, at), at)")
def read_written_back(x: Node) -> Node:
    """The element keeps its value. Past the end, nothing is written."""
    return x


@rule("array_slice(x, literal(start))")
def array_slice_at_literal(node: Node, x: Node, start: int) -> Node:
    """It is wiring. Past the end, the last element repeats."""
    last = _size(x) - 1
    return b.array(*[b.array_index(x, min(start + i, last)) for i in range(_size(node))])


@rule("array_concat(*arrays)")
def array_concat_as_array(known: Query, node: Node, arrays: Nodes) -> Node | None:
    """The rules for `array` then serve both."""
    if node.type.has_token or not _size(node):
        return None
    return b.array(*[element for array in arrays for element in _elements(known, array)])


@rule("array_index(array(*elements), index)")
def index_as_select(elements: Nodes, index: Node) -> Node:
    """Both clamp, and the rules for selects then serve both."""
    return sel_of(index, elements)


@rule("sel|priority_sel|one_hot_sel(_, *arms)")
def select_of_arrays(node: Node, arms: Nodes) -> Node | None:
    """Where an arm is built from elements, a select for each can see what the arms share."""
    if not any(arm.op == "array" for arm in arms) or node.type.has_token:
        return None
    columns = ([b.array_index(arm, i) for arm in arms] for i in range(_size(node)))
    return b.array(*[with_arms(node, column) for column in columns]) if _size(node) else None
