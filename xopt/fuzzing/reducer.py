"""Shrinks a package for as long as it still fails."""

from collections.abc import Callable

from xopt.errors import XoptError
from xopt.fuzzing.clocked_edits import CLOCKED_EDITORS
from xopt.fuzzing.edits import EDITORS, Candidate
from xopt.ir.package import Design, Package, as_package
from xopt.reader.parser import parse


def reduce(package: Design, fails: Callable[[Package], object]) -> Package:
    """Return a small package for which `fails` is true, as it must be for this one.

    `fails` sees only valid packages. The top's parameters and result may change.
    """
    package = as_package(package)
    if not fails(package):
        raise XoptError("it does not fail, so there is nothing to reduce", package.source)
    tried: set[int] = set()
    before = None
    while before is not package:
        before = package
        for editor in (*CLOCKED_EDITORS, *EDITORS):
            edits, position, size = list(editor(package)), 0, _size(package)
            while position < len(edits):
                smaller = _apply(edits[position], tried)
                if smaller and _size(smaller) < size and fails(smaller):
                    package = smaller
                    edits, size = list(editor(package)), _size(package)
                else:
                    position += 1
    return package


def _apply(edit: Candidate, tried: set[int]) -> Package | None:
    try:
        if hash(text := edit()) in tried:
            return None
        tried.add(hash(text))
        return parse(text)
    except XoptError:
        return None


def _size(package: Package) -> tuple[int, ...]:
    nodes = [node for entity in package.entities for node in entity.nodes]
    operands = sum(len(node.operands) for node in nodes)
    return len(nodes) + operands, sum(node.width for node in nodes), len(str(package))
