"""The manual: its commands run, its links lead somewhere, and its map matches the tree."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

from xopt.passes.optimizer import PASSES

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [it for it in PAGES if blocks(it, "sh")], ids=lambda it: it.name)
def test_the_commands_run(page, tmp_path):
    script = "".join(blocks(page, "sh")).replace("./run xopt", "xopt")
    script = re.sub(r"^\./run pytest.*", "", script, flags=re.MULTILINE)  # that is this run
    for program in ("iverilog", "yosys", "make"):
        if re.search(rf"\b{program}\b", script) and not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "corpus").symlink_to(ROOT / "corpus")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ex", "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        text = (page.parent / file if file else page).read_text()
        headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings
        ]


def test_the_python_example_runs():
    example = "".join(blocks(ROOT / "docs" / "commands.md", "python"))
    names = {}
    exec(example, names)
    assert "module scale" in names["verilog"]


def test_every_page_and_pass_is_listed():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])
    assert all(f"`{name}`" in (ROOT / "docs" / "optimizing.md").read_text() for name in PASSES)


def imported_parts(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            paths = (f"{prefix}{it.name}".split(".") for it in node.names)
            yield from (path[1] for path in paths if path[0] == "xopt" and path[1:])


def against_the_flow(order, part, source):
    return set(imported_parts(source)) & set(order[order.index(part) + 1 :])


def test_imports_flow_as_the_architecture_page_says():
    order = re.findall(
        r"^\| `(\w+)` \|", (ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE
    )
    files = {path: Path(path.relative_to(ROOT).parts[1]).stem for path in ROOT.glob("xopt/**/*.py")}
    assert set(files.values()) - {"__init__", "__main__"} == set(order)
    for path, part in files.items():
        assert part not in order or not against_the_flow(order, part, path.read_text()), path
    assert against_the_flow(order, "ir", "def f():\n from xopt import cli") == {"cli"}
