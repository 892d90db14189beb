"""Reading input, and replacing output so that a failure loses nothing."""

import io
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from xopt import interrupts, limits
from xopt.errors import XoptError

PathLike = str | os.PathLike[str]


def display_name(path: PathLike) -> str:
    return "<stdin>" if path == "-" else os.fspath(path)


def read_bytes(path: PathLike) -> bytes:
    """Return the contents of a file, or of standard input for `-`."""
    source = sys.stdin.fileno() if path == "-" else path
    data = bytearray()
    try:
        with open(source, "rb", closefd=path != "-") as file:
            while len(data) <= limits.FILE_BYTES and (chunk := file.read(1 << 20)):
                data += chunk
    except OSError as error:
        raise XoptError(f"cannot read: {error.strerror}", display_name(path)) from None
    if len(data) > limits.FILE_BYTES:
        cause = f"a file is limited to {limits.FILE_BYTES} bytes" + limits.raised_by("file_bytes")
        raise XoptError(cause, display_name(path))
    return bytes(data)


def read_text(path: PathLike) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path)), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise XoptError("not UTF-8 text", f"{display_name(path)}:{line}") from None


def write_texts(texts: Iterable[tuple[Path, str]]) -> None:
    """Write every file in full beside its target, and only then move them all into place."""
    drafts: dict[Path, Path] = {}
    interrupts.check()
    try:
        for path, text in texts:
            if path.exists() and not path.is_file():  # /dev/null or a pipe must not be replaced
                path.write_text(text, encoding="utf-8", newline="\n")
                continue
            if (target := path.resolve()) in drafts:
                raise XoptError("two outputs would be written to this file", str(path))
            drafts[target] = draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
            draft.write_text(text, encoding="utf-8", newline="\n")
            if target.exists():
                shutil.copymode(target, draft)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise XoptError(f"cannot write: {error.strerror}", str(path)) from None
    finally:
        for draft in filter(Path.exists, drafts.values()):
            draft.unlink()
