"""Advice for a file that is not XLS IR at all."""

import re
from pathlib import PurePath

_DSLX = "this is DSLX, not IR; convert it first with XLS's `ir_converter_main --top=NAME FILE.x`"
_VERILOG = "this is Verilog; `xopt import` turns a file named FILE.v or FILE.sv into IR"
_MLIR = "this is MLIR; name it FILE.mlir and run `xopt import`, `opt` or `build` on it"
_BY_SUFFIX = {".x": _DSLX, ".v": _VERILOG, ".sv": _VERILOG, ".mlir": _MLIR}
_BY_TEXT = {
    r"func\.func\b|module\s*(@|\{|attributes)": _MLIR,
    r"(end)?module\b|`\w": _VERILOG,
    r"(pub\s+)?(fn|proc|struct|enum|const|import|type)\s": _DSLX,
}


def advice(text: str, file: str) -> str | None:
    """`text` does not begin as IR does."""
    if not text.strip():
        return "the file is empty"
    found = (it for start, it in _BY_TEXT.items() if re.search(rf"(?m)^[ \t]*({start})", text))
    if re.search(r"(?m)^[ \t]*ret ", text):
        return None
    return _BY_SUFFIX.get(PurePath(file).suffix.lower()) or next(found, None)
