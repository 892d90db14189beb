"""docs/writing-rules.md, followed as a newcomer would."""

import re
import runpy
import shlex
from pathlib import Path

from support import ROOT

from xopt import rules, testing
from xopt.cli import main


def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    page, codes = (ROOT / "docs" / "writing-rules.md").read_text(), []
    for first, rest in re.findall(r"^```\w+\n(.*?)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        if first.startswith("$ xopt"):
            codes.append(main(shlex.split(first)[2:]))
            printed = "".join(capsys.readouterr())
            assert printed.partition("estimated: ")[:2] == rest.partition("estimated: ")[:2]
        elif first.startswith(("# ", "// ")):
            Path(first.split()[1]).write_text(rest)
    assert codes == [1, 0, 0]
    assert len(Path("lift.py").read_text().splitlines()) < 20
    runpy.run_path("test_lift.py")["test_lift_add"]()
    testing.assert_proven(*rules.load("squares.py"), widths=[2, 3, 8, 65])
