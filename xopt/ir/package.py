"""A package: the functions, procs, blocks and channels of one IR file."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from xopt.errors import ArgumentError, XoptError
from xopt.ir.entities import Block, Declaration, Entity, Function, Kind, Proc, picture
from xopt.ir.naming import label_nodes, with_labels
from xopt.ir.printer import format_package


@dataclass(eq=False)
class Package:
    """One IR file. `str` prints it."""

    name: str
    entities: list[Entity]
    top: Entity | None = None
    channels: list[Declaration] = field(default_factory=list)
    files: dict[int, str] = field(default_factory=dict)
    """The file names that source positions refer to."""
    source: str | None = None
    """The name of the file that it was read from."""

    @staticmethod
    def of(function: Function, name: str | None = None) -> Package:
        """Return a package with the function as its top, and all that it calls."""
        if not isinstance(function, Function):
            raise ArgumentError(f"expected a Function, not {type(function).__name__}")
        return Package(name or function.name, list(function.with_callees()), function)

    def entity(self, name: str | None = None) -> Entity:
        """Return the named function, proc or block; by default the top, or else the only one."""
        if self.top and name in (None, "", self.top.name):  # a proc and its block share a name
            return self.top
        for entity in self.entities:
            if name == entity.name or (not name and len(self.entities) == 1):
                return entity
        names = [entity.name for entity in self.entities]
        choices = ", ".join(names[:8]) + ", ..." * (len(names) > 8)
        cause = f"there is no `{name}`" if name else "nothing is marked `top`"
        advice = f"choose one of {choices} with --top" if names else "the package is empty"
        raise XoptError(f"{cause}; {advice}", self.source)

    def with_top(self, name: str | None) -> Package:
        """Return the same package, with what `entity` finds as its top."""
        return replace(self, top=self.entity(name))

    def function(self, name: str | None = None) -> Function:
        """Like `entity`, but it must be a function."""
        return self._of_kind(name, Function, "function")

    def proc(self, name: str | None = None) -> Proc:
        return self._of_kind(name, Proc, "proc")

    def block(self, name: str | None = None) -> Block:
        return self._of_kind(name, Block, "block")

    def _of_kind(self, name: str | None, kind: type[Kind], word: str) -> Kind:
        entity = self.entity(name)
        if not isinstance(entity, kind):
            cause = f"`{entity.name}` is a {entity.keyword}, and this job takes a {word}"
            raise XoptError(cause, entity.locate())
        return entity

    def _repr_svg_(self) -> str | None:
        return picture(self, self.entity()) if self.top or len(self.entities) == 1 else None

    def __str__(self) -> str:
        return format_package(self.name, self.files, self.channels, self.entities, self.top)


Design = Function | Package
"""What the public functions take: a function, or a package and in it the top."""


def as_package(design: Design) -> Package:
    return design if isinstance(design, Package) else Package.of(design)


def as_function(design: Design) -> Function:
    return design.function() if isinstance(design, Package) else design


def labelled(package: Package) -> Package:
    """Return the package with each node's printed name and id as its own, for copies to inherit."""
    tables = zip(package.entities, label_nodes(*package.entities), strict=True)
    entities = {entity: with_labels(entity, labels) for entity, labels in tables}
    top = package.top and entities.get(package.top, package.top)
    return replace(package, entities=[*entities.values()], top=top)
