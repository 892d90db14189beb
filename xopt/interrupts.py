"""Makes one Ctrl-C end the process.

Python raises KeyboardInterrupt at whatever line runs next. In a destructor it is printed and
dropped, ctypes turns it into another error, and within a long call into Z3 it must wait.
"""

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

EXIT_CODE = 130
_GRACE_SECONDS = 0.7
"""How long the main thread has to remove its temporary files and end its child processes."""
_is_watching = _has_come = False


def are_watched() -> bool:
    return _is_watching


def check() -> None:
    """Call this before what must not happen after a Ctrl-C, in case its exception was dropped."""
    if _has_come:
        raise KeyboardInterrupt


@contextmanager
def watched() -> Iterator[None]:
    """After a Ctrl-C, the block soon ends in KeyboardInterrupt, or else the process exits."""
    global _is_watching, _has_come
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    over = threading.Event()
    threading.Thread(target=_enforce, args=(reader, over), daemon=True).start()
    wakeup, hook = signal.set_wakeup_fd(writer.fileno()), sys.unraisablehook
    sys.unraisablehook = lambda it: None if _has_come else hook(it)
    signal.signal(signal.SIGINT, _interrupt)
    _is_watching = True
    try:
        yield
    finally:
        over.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.set_wakeup_fd(wakeup)
        sys.unraisablehook = hook
        writer.close()
        has_come, _is_watching, _has_come = _has_come, False, False
        if has_come:
            raise KeyboardInterrupt


@contextmanager
def held_back() -> Iterator[None]:
    """A process that starts within the block never sees a Ctrl-C."""
    if sys.platform == "win32":
        yield
        return
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _interrupt(*_: Any) -> None:
    global _has_come
    if not _has_come:  # a second one would cut the cleaning up short
        _has_come = True
        raise KeyboardInterrupt


def _enforce(reader: socket.socket, over: threading.Event) -> None:
    """The signal's number arrives on the socket at once, whatever the main thread is doing."""
    with reader:
        while numbers := reader.recv(64):
            if signal.SIGINT in numbers and not over.wait(_GRACE_SECONDS):
                os._exit(EXIT_CODE)
