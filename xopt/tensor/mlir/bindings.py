"""The two libraries that read MLIR: jaxlib for StableHLO and VHLO, and IREE's for TOSA."""

import io
import re
from importlib import import_module
from itertools import accumulate
from typing import Any, NamedTuple

from xopt import limits
from xopt.errors import Location, XoptError
from xopt.tensor.mlir import older_tosa

_BYTECODE = b"ML\xefR"


class Parsed(NamedTuple):
    ir: Any
    """The library's `ir` module."""
    module: Any
    file: str
    text: str
    """Empty for bytecode."""
    is_tosa: bool

    def locate(self, location: Any) -> Location | None:
        return _locate(location, self.file)


def parse(source: str | bytes, file: str) -> Parsed:
    if isinstance(source, bytes) and source.startswith(_BYTECODE):
        text, is_tosa, is_portable = "", b"tosa\0" in source, b"vhlo\0" in source
    else:
        text = source = _decode(source, file)
        code = re.sub(r"//.*", "", text)
        _check_nesting(code, file)
        is_tosa, is_portable = (
            bool(re.search(rf'[\s"]{it}\.\w+["\s]', code)) for it in ("tosa", "vhlo")
        )
    extra = "tosa" if is_tosa or "!quant." in text else "stablehlo"  # jaxlib lacks quantized types
    try:
        ir, context = _iree() if extra == "tosa" else _jaxlib()
    except ImportError:
        cause = f"reading this needs an extra: pip install 'xopt-hw[{extra}]'"
        raise XoptError(cause, file) from None
    context.allow_unregistered_dialects = True
    try:
        try:
            module = ir.Module.parse(source, context)
        except ir.MLIRError:
            if not (is_tosa and text):
                raise
            text = older_tosa.respell(text)
            module = ir.Module.parse(text, context)
            older_tosa.upgrade(ir, module)
            module.operation.verify()
    except ir.MLIRError as error:
        first = error.error_diagnostics[0]
        advice = "; give TOSA of an earlier release as text" * (is_tosa and not text)
        raise XoptError(first.message + advice, _locate(first.location, file) or file) from None
    except older_tosa.MalformedOpError as error:
        raise XoptError(error.args[0], _locate(error.args[1], file) or file) from None
    if is_portable:
        stablehlo = import_module("jaxlib.mlir.dialects.stablehlo")
        try:
            module = stablehlo.deserialize_portable_artifact(context, source)
        except ValueError:
            raise XoptError("this jaxlib cannot read this version of VHLO", file) from None
    return Parsed(ir, module, file, text, is_tosa)


def _decode(source: str | bytes, file: str) -> str:
    try:
        data = source.encode() if isinstance(source, str) else source
        return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeError:
        raise XoptError("neither UTF-8 text nor MLIR bytecode", file) from None


def _check_nesting(code: str, file: str) -> None:
    """MLIR's parser recurses, and takes the process with it when the stack runs out."""
    brackets = re.findall(r"[][(){}<>]", re.sub(r'"(?:\\.|[^"\\\n])*+"|->|[<>]=', "", code))
    if max(accumulate(1 if it in "([{<" else -1 for it in brackets), default=0) > limits.NESTING:
        raise XoptError(
            f"brackets nest at most {limits.NESTING} deep" + limits.raised_by("nesting"), file
        )


def _locate(location: Any, file: str) -> Location | None:
    """An op that names its own source, as JAX's do, is placed there and not in the MLIR."""
    match = re.search(r'"([^"]*)":(\d+):(\d+)', str(location))
    if not match or match[2] == "0":
        return None
    return Location(file if match[1] == "-" else match[1], int(match[2]), int(match[3]))


def _iree() -> tuple[Any, Any]:
    ir = import_module("iree.compiler.ir")
    return ir, ir.Context()


def _jaxlib() -> tuple[Any, Any]:
    ir = import_module("jaxlib.mlir.ir")
    registry, context = ir.DialectRegistry(), ir.Context()
    # Nothing public registers the `func` dialect, short of importing JAX, which takes seconds.
    import_module("jaxlib.mlir._mlir_libs._jax_mlir_ext").register_dialects(registry)
    context.append_dialect_registry(registry)
    context.load_all_available_dialects()
    import_module("jaxlib.mlir.dialects.stablehlo").register_dialect(context)
    import_module("jaxlib.mlir.dialects.chlo").register_chlo_dialect(context)
    return ir, context
