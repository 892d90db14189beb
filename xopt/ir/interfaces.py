"""What a proc or block shows the world outside."""

from xopt.errors import XoptError, check_choice
from xopt.ir.entities import Block, Function, check_same_signature
from xopt.ir.network import Network
from xopt.ir.package import Design, Package, as_package
from xopt.ir.types import Type


def boundary(package: Design, direction: str) -> dict[str, Type]:
    """Return the channels or ports that go `in` to the top proc or block, or `out` of it."""
    check_choice("direction", direction, ("in", "out"))
    package = as_package(package)
    top = package.entity()
    if isinstance(top, Block):
        ports = (node for node in top.nodes if node.op == f"{direction}put_port")
        return {node.name: (*node.operands, node)[0].type for node in ports}
    channels = Network(package, package.proc()).channels
    return {it.name: it.type for it in channels if it.direction == direction}


def check_same_interface(first: Package, second: Package) -> None:
    one, other = first.entity(), second.entity()
    if isinstance(one, Function) and isinstance(other, Function):
        return check_same_signature(one, other)
    cannot = f"{other.keyword} `{other.name}` cannot be compared with {one.keyword} `{one.name}`"
    if one.keyword != other.keyword:
        raise XoptError(cannot, other.locate())
    for direction in ("in", "out"):
        x, y = (boundary(it, direction) for it in (first, second))
        for name in (name for name in x | y if x.get(name) is not y.get(name)):
            here, there = (it.get(name, "missing") for it in (y, x))
            cause = f"{cannot}: the {direction}put `{name}` is {here} here, and {there} there"
            raise XoptError(cause, other.locate())
    return None
