"""A user's command, as the test of whether a package still fails."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from xopt.errors import XoptError
from xopt.ir.package import Package


def failing_like(
    original: Package,
    name: str,
    command: Sequence[str],
    match: re.Pattern[str] | None,
    timeout: float,
) -> Callable[[Package], bool]:
    """Return a test for the exit code that the command gives on the original, and for `match`."""
    if not shutil.which(command[0]):
        raise XoptError(f"there is no program `{command[0]}`")
    wanted, output = _run(original, name, command, timeout)
    if match and not match.search(output):
        raise XoptError("the command's output does not match on this input", original.source)
    if wanted == 0 and not match:
        raise XoptError(
            "the command succeeds on this input, so there is nothing to reduce", original.source
        )

    def fails(package: Package) -> bool:
        code, output = _run(package, name, command, timeout)
        return code == wanted and (not match or bool(match.search(output)))

    return fails


def _run(
    package: Package, name: str, command: Sequence[str], timeout: float
) -> tuple[int | None, str]:
    """The code is None if the time ran out."""
    with TemporaryDirectory(prefix="xopt-reduce-") as folder:
        path, log = Path(folder, name), Path(folder, f"{name}.log")
        path.write_text(str(package), encoding="utf-8")
        words = [word.replace("{}", str(path)) for word in command]
        words += [str(path)] * (words == list(command))
        code = None
        with (
            log.open("wb") as file,
            subprocess.Popen(
                words, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True
            ) as process,
        ):
            try:
                with suppress(subprocess.TimeoutExpired):
                    code = process.wait(timeout)
            finally:
                if code is None:  # with all that it started
                    os.killpg(process.pid, signal.SIGKILL)
        return code, log.read_text(encoding="utf-8", errors="replace")
