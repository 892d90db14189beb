"""Proved obligations on disk, so that a rebuild proves only what is new."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import xopt
from xopt.errors import XoptError
from xopt.files import PathLike
from xopt.proof.answers import Answers, Question
from xopt.proof.solver import PROVED


@contextmanager
def cached_answers(folder: PathLike | None) -> Iterator[Answers]:
    """The file has a line for each proof: a hash of the whole question, and of who answered it.

    Damage to a line makes it the hash of nothing. Runs only append, so they may share a folder.
    """
    if folder is None:
        yield Answers()
        return
    from hashlib import sha256

    from z3 import get_full_version

    path, provers = Path(folder, "proved.txt"), f"{xopt.__version__} {get_full_version()}"

    def line(question: Question) -> bytes:
        obligation, budget = question
        return sha256(f"{provers} {budget} {obligation.smtlib()}".encode()).hexdigest().encode()

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise XoptError(f"cannot keep proofs here: {error.strerror}", str(folder)) from None
    lines: set[bytes] = set()
    with suppress(OSError):
        lines = set(path.read_bytes().split()) if path.is_file() else lines
    answers = Answers(lambda it: line(it) in lines)
    yield answers
    new = {line(it) for it, answer in answers.known.items() if answer == PROVED} - lines
    if new and (path.is_file() or not path.exists()):
        with suppress(OSError), path.open("ab", buffering=0) as file:  # it may be read-only
            file.write(b"".join(b"\n" + it for it in sorted(new)))
