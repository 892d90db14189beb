"""The public way in: Verilog files, and the options that a simulator would be given."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from xopt import files
from xopt.errors import XoptError
from xopt.ir.package import Package
from xopt.verilog.blocks import to_package
from xopt.verilog.module import Module
from xopt.verilog.reader import read
from xopt.verilog.slang import Sources


class VerilogDesign:
    """A synchronous module and all that it instantiates, as `read_verilog` returns it."""

    def __init__(self, module: Module) -> None:
        self.module = module

    def to_package(self) -> Package:
        """Return the design as one flat block, in which each `x` has been given a value."""
        return to_package(self.module)

    def __repr__(self) -> str:
        return f"<module {self.module.name}>"


def read_verilog(
    path: files.PathLike,
    top: str | None = None,
    *,
    sources: Iterable[files.PathLike] = (),
    include: Iterable[files.PathLike] = (),
    defines: Iterable[str] = (),
    parameters: Mapping[str, int | str] | None = None,
) -> VerilogDesign:
    """Read Verilog or SystemVerilog from `sources`, in order, and then from `path`.

    Included files, and a missing module's `NAME.v` or `NAME.sv`, are looked for beside these files
    and in the folders of `include`. `defines` holds `NAME` or `NAME=TEXT`, and `parameters` are
    those of the top module.
    """
    paths, defines = [*map(Path, sources), Path(path)], ["SYNTHESIS", *defines]
    text = b"".join(map(files.read_bytes, paths))
    folders = [*(it.parent for it in reversed(paths)), *map(Path, include)]
    for folder in (it for it in folders if not it.is_dir()):
        raise XoptError("there is no such folder", str(folder))
    for name in (*(it.partition("=")[0] for it in defines), *(parameters or ())):
        if not re.fullmatch(r"[A-Za-z_][\w$]*", name):
            raise XoptError(f"`{name}` cannot be the name of a macro or a parameter")
    for name in parameters or ():
        # slang ignores a misspelt one.
        if not re.search(rf"`include|\b{re.escape(name)}\b".encode(), text):
            raise XoptError(f"there is no parameter `{name}`", str(path))
    found = Sources(
        name=str(path),
        files=paths,
        top=top,
        folders=list(dict.fromkeys(folders)),
        defines=defines,
        parameters=parameters or {},
    )
    return VerilogDesign(read(found))
