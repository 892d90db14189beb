"""The manual: its commands run, its links lead somewhere, and its map matches the tree.

A `text` block right after a `sh` block is what those commands print. When the figures move,
`python tests/test_docs.py` rewrites each such block, and the README's picture.
"""

import ast
import os
import re
import shutil
import subprocess
import sys
import tempfile
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
from support import ROOT

from xopt.passes.optimizer import PASSES

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_SEPARATOR = "next-block"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def with_true_output(page, folder):
    """Run the page's commands in a folder. Return its text, showing what they did print."""
    script = f"echo {_SEPARATOR}\n".join(blocks(page, "sh")).replace("./run xopt", "xopt")
    for program in ("iverilog", "yosys", "make"):
        if re.search(rf"\b{program}\b", script) and not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "corpus").symlink_to(ROOT / "corpus")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", script],
        cwd=folder,
        env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    outputs = iter(done.stdout.split(f"{_SEPARATOR}\n"))

    def shown(match):
        output = next(outputs)
        return f"{match[1]}\n```text\n{output}```\n" if match[2] else match[0]

    return re.sub(r"(?ms)^(```sh\n.*?^```\n)(\n```text\n.*?^```\n)?", shown, page.read_text())


def on_any_machine(text):
    """The simulator depends on what is installed, and a counterexample on Z3's version."""
    text = re.sub(r": false for .*", ": false", text)
    return re.sub(r"\d+ cycles in (icarus|verilator|amaranth)", "some cycles", text)


@pytest.mark.parametrize("page", [it for it in PAGES if blocks(it, "sh")], ids=lambda it: it.name)
def test_the_commands_run_and_print_what_is_shown(page, tmp_path):
    printed, shown = map(on_any_machine, (with_true_output(page, tmp_path), page.read_text()))
    assert printed == shown, "`python tests/test_docs.py` updates the page"


def test_the_first_command_tells_its_story():
    story = blocks(PAGES[0], "text")[0]
    assert "merged 3 multipliers into 1: `by_low`, `by_mid`, `by_high`" in story
    assert re.search(r"`band` .*: proved", story)
    assert "proved from input to Verilog" in story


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


def modules_imported(statements):
    """An import within a function waits until it is needed, and does not count."""
    for node in statements:
        if isinstance(node, ast.If):
            yield from modules_imported(node.body)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{it.name}" for it in node.names))


def test_no_modules_import_each_other_even_for_types():
    imports = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text()).body
        for path in ROOT.glob("xopt/**/*.py")
    }
    order = TopologicalSorter({name: [*modules_imported(it)] for name, it in imports.items()})
    assert set(order.static_order()) >= set(imports)  # a cycle raises an error that lists it
    assert "a.b" in modules_imported(ast.parse("if TYPE_CHECKING:\n from a import b").body)


def take_picture(report):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1280, "height": 900})
        tab.goto(report.as_uri())
        tab.click("#sides >> text=Before")
        tab.fill("#find", "by_low")
        tab.keyboard.press("Enter")
        tab.evaluate("scrollTo(0, 0)")
        tab.screenshot(path=ROOT / "docs" / "report.png")


if __name__ == "__main__":
    for each in (it for it in PAGES if "```\n\n```text" in it.read_text()):
        with tempfile.TemporaryDirectory() as scratch:
            each.write_text(with_true_output(each, Path(scratch)))
            if each is PAGES[0]:
                take_picture(Path(scratch) / "out" / "report.html")
