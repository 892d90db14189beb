"""The page on proofs lists exactly the code that the kernel and the checker can reach."""

import ast
import re

from support import ROOT

PAGE = (ROOT / "docs" / "proofs.md").read_text()
STARTS = ["proof/kernel.py", "certificate/checker.py", "reader/parser.py"]


def imported(source):
    """Yield the files of xopt that a source imports, even within a function."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            parent = [node.module] if isinstance(node, ast.ImportFrom) else []
            for module in (*parent, *(".".join([*parent, alias.name]) for alias in node.names)):
                file = module.replace(".", "/") + ".py"
                if module.startswith("xopt.") and (ROOT / file).is_file():
                    yield file.removeprefix("xopt/")


def text(file):
    return (ROOT / "xopt" / file).read_text()


def trusted():
    files = list(STARTS)
    for file in files:  # it grows on the way
        files += [it for it in dict.fromkeys(imported(text(file))) if it not in files]
    return set(files)


def listed():
    """Yield the files of each row of the page's table, and the lines that it gives for them."""
    for folder, names, lines in re.findall(r"\| `xopt/([\w/]*)`: (.*?) \| ([\d,]+) \|", PAGE):
        files = [f"{folder}{name}.py" for name in re.findall(r"`(\w+)`", names)]
        yield files, int(lines.replace(",", ""))


def test_the_page_lists_every_trusted_file_and_no_other():
    assert sorted(file for files, _ in listed() for file in files) == sorted(trusted())


def test_the_page_counts_their_lines():
    for files, lines in listed():
        assert abs(sum(text(it).count("\n") for it in files) - lines) <= 0.1 * lines, files


def test_the_folder_holds_nothing_that_is_not_trusted():
    files = {f"proof/{it.name}" for it in (ROOT / "xopt" / "proof").glob("[!_]*.py")}
    assert files <= trusted()


def test_an_import_within_a_function_is_seen():
    source = "def f():\n from xopt.passes import engine\n import xopt.ir.node"
    assert set(imported(source)) == {"passes/engine.py", "ir/node.py"}
