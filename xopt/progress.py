"""What is under way, on one line of a terminal. Nothing is shown unless `shown_on` asks for it."""

import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

_PATIENCE, _INTERVAL = 1.0, 0.2
"""Seconds before the line first appears, and between its updates."""


class _Line:
    def __init__(self, terminal: TextIO) -> None:
        self.terminal = terminal
        self.tasks: list[str] = []
        self.lock = threading.Lock()
        self.done = threading.Event()
        self._length = 0

    def write(self, text: str) -> None:
        text = text[: shutil.get_terminal_size().columns - 1]
        if text or self._length:
            self.terminal.write(f"\r{text:<{self._length}}\r")
            self.terminal.flush()
        self._length = len(text)

    def keep_current(self) -> None:
        start, wait = time.monotonic(), _PATIENCE
        while not self.done.wait(wait):
            with self.lock:
                if self.tasks:
                    ends = dict.fromkeys([self.tasks[0], self.tasks[-1]])
                    self.write(f"[{time.monotonic() - start:.0f} s] {': '.join(ends)}")
            wait = _INTERVAL


_line: _Line | None = None


@contextmanager
def shown_on(stream: TextIO) -> Iterator[None]:
    """Show the tasks within, if the stream is a terminal."""
    global _line
    if not stream.isatty():
        yield
        return
    _line = line = _Line(stream)
    threading.Thread(target=line.keep_current, daemon=True).start()
    try:
        yield
    finally:
        _line = None
        line.done.set()


@contextmanager
def task(text: str) -> Iterator[None]:
    """Name some work, during which nothing else prints. It also serves as a decorator."""
    if (line := _line) is None:
        yield
        return
    line.tasks.append(text)
    try:
        yield
    finally:
        with line.lock:
            line.tasks.pop()
            if not line.tasks:
                line.write("")
