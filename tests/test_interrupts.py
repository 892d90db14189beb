"""One Ctrl-C ends xopt, wherever Python delivers it."""

import subprocess

import pytest
from support import ADD, command_after

RULE = """
import os, signal, threading
from xopt.proof.queries import Session
from xopt.rules import rule

def press():
    os.kill(os.getpid(), signal.SIGINT)

class Litter:
    def __del__(self):
        press()

def in_a_destructor():
    Litter()

def swallowed():
    try:
        press()
    except KeyboardInterrupt:
        pass

def as_another_error():
    try:
        press()
    except KeyboardInterrupt:
        raise SystemError from None

def in_the_solver():
    import z3
    x, y, z = z3.BitVecs("x y z", 24)
    solver = z3.Solver()
    solver.add(z3.UDiv(z3.UDiv(x, y), z) != z3.UDiv(z3.UDiv(x, z), y), y != 0, z != 0)
    threading.Timer(0.1, press).start()
    Session(0, None).run(solver)

@rule("add(x, y)")
def interrupted(x, y):
    {}()
"""


@pytest.mark.parametrize(
    "place", ["in_a_destructor", "swallowed", "as_another_error", "in_the_solver"]
)
def test_ctrl_c_ends_it_quietly_and_nothing_is_written(tmp_path, place):
    (tmp_path / "rules.py").write_text(RULE.format(place))
    (tmp_path / "f.ir").write_text(ADD)
    start = command_after("import signal; signal.signal(signal.SIGINT, signal.default_int_handler)")
    words = [*start, "opt", "f.ir", "-O0", "--rules", "rules.py", "-o", "out.ir"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")
    assert not list(tmp_path.glob("*out.ir*"))
