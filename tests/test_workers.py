"""Results do not depend on workers, and no worker is left behind."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from support import CORPUS, ROOT, command_after, function_of

import xopt
from xopt.cli import main
from xopt.rules import rule

DESIGNS = [CORPUS / "designs" / name / "input.ir" for name in ("lsu_align", "alpha_blend")]
LIFTS = ROOT / "tests" / "lifts.py"
STALLS = """
import os, pathlib, time
from xopt.rules import rule

@rule("any(*operands)")
def stall(operands):
    pathlib.Path(f"{os.getpid()}.busy").touch()
    time.sleep(600)
"""


@pytest.fixture(scope="module")
def workers():
    with xopt.worker_pool(2) as pool:
        yield pool


@pytest.fixture(scope="module")
def scheduler():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **options) as cluster:
        yield cluster.scheduler_address


def test_proofs_by_workers_change_nothing(workers):
    package = xopt.load(DESIGNS[0])
    alone, shared = (xopt.optimize(package, certificate=True, workers=it) for it in (None, workers))
    assert (str(alone.package), alone.to_json()) == (str(shared.package), shared.to_json())
    assert (alone.certificate, alone.obligations()) == (shared.certificate, shared.obligations())
    assert xopt.certify(package, shared.package, shared.certificate, workers=workers)


def test_a_step_that_a_worker_refutes_is_left_out(workers):
    careless = rule("add(x, y)")(lambda x, y: x | y)
    package = xopt.Package.of(function_of(lambda x, y: ~~x + y, x=8, y=8))
    alone, shared = (xopt.optimize(package, rules=[careless], workers=it) for it in (None, workers))
    assert shared.refuted
    assert (str(alone.package), alone.to_json()) == (str(shared.package), shared.to_json())


def outputs(folder, *flags):
    opt = ["opt", *DESIGNS, "-O0", "-o", folder, "--json", folder / "opt.json", "--rules", LIFTS]
    verify = ["rules", "verify", LIFTS, "--only", "remainder_as_mask", "--json", folder / "v.json"]
    single = ["opt", DESIGNS[0], "-O0", "-o", folder / "one.ir"]
    assert [main([*map(str, it), *flags]) for it in (opt, verify, single)] == [0, 1, 0]
    return {str(it.relative_to(folder)): it.read_text() for it in folder.rglob("*.*")}


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::UserWarning:distributed")
def test_files_and_rules_on_processes_and_on_a_cluster(tmp_path, scheduler):
    alone = outputs(tmp_path / "alone")
    assert "lsu_align/input.opt.ir" in alone
    assert list(json.loads(alone["opt.json"])["files"]) == list(map(str, DESIGNS))
    assert outputs(tmp_path / "jobs", "--jobs", "2") == alone
    assert outputs(tmp_path / "dask", "--scheduler", scheduler) == alone


def test_a_bad_file_among_several_is_named_and_nothing_is_written(tmp_path, capsys):
    (bad := tmp_path / "bad.ir").write_text("package p\nfn")
    (good := tmp_path / "good.ir").write_text(str(xopt.Package.of(function_of(lambda x: x, x=8))))
    assert main(["opt", str(good), str(bad), "-o", str(tmp_path / "out"), "-j2"]) == 2
    assert capsys.readouterr().err.startswith(f"{bad}:2:")
    assert not (tmp_path / "out").exists()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(("victim", "code"), [("worker", 2), ("terminal", 130), ("parent", -9)])
def test_an_end_by_force_leaves_nothing_behind(tmp_path, victim, code):
    (tmp_path / "stalls.py").write_text(STALLS)
    words = [
        *command_after("import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"),
        "opt",
        *DESIGNS,
        "-o",
        "out",
        "-j2",
        "--rules",
        "stalls.py",
    ]
    with subprocess.Popen(
        words,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as parent:
        wait_until(lambda: len(list(tmp_path.glob("*.busy"))) == 2)
        children = psutil.Process(parent.pid).children(recursive=True)
        if victim == "terminal":
            os.killpg(parent.pid, signal.SIGINT)
        else:
            worker = int(next(tmp_path.glob("*.busy")).stem)
            os.kill(worker if victim == "worker" else parent.pid, signal.SIGKILL)
        errors = parent.communicate(timeout=120)[1]
    assert (parent.returncode, "Traceback" in errors) == (code, False)
    wait_until(lambda: all(map(has_ended, children)))
    assert not Path(tmp_path, "out").exists()
