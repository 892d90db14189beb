"""Finds the line of a Verilog file that drives a signal."""

import re

_NAME = r"[A-Za-z_][\w$]*"
_RANGE = r"(?:\[\d+:\d+\] )?"
_MODULE = re.compile(rf"module ({_NAME})")
_INSTANCE = re.compile(rf"  ({_NAME}) (u_[\w$]+) \(")
_DRIVEN = re.compile(rf"({_NAME}) <?= ")
_DECLARED = re.compile(rf"\b(?:wire|reg) {_RANGE}({_NAME})")
_CONNECTED = re.compile(rf"\.{_NAME}\(({_NAME})\)")


class VerilogLines:
    """It reads only the Verilog that xopt writes. Lines count from 1."""

    def __init__(self, text: str) -> None:
        self._modules: dict[tuple[str, str], str] = {}
        """The module of each instance within each module."""
        self._lines: dict[tuple[str, str], int] = {}
        waiting: set[str] = set()  # declared, with no driver seen yet
        module, in_function, instance_line = "", False, 0
        for number, line in enumerate(text.splitlines(), 1):
            code = line.partition("//")[0]
            in_function = code.startswith("  function") or in_function
            if in_function:
                in_function = code != "  endfunction"
                continue
            if found := _MODULE.match(code):
                module, waiting = found[1], set()
            if found := _INSTANCE.match(code):
                self._modules[module, found[2]] = found[1]
                instance_line = number
            for name in _DECLARED.findall(code):
                self._lines[module, name] = number
                waiting |= set() if code.startswith("  input") else {name}
            drivers = dict.fromkeys(_DRIVEN.findall(code), number)
            drivers |= dict.fromkeys(_CONNECTED.findall(code), instance_line)
            for name, at in drivers.items():
                if name in waiting or (module, name) not in self._lines:
                    self._lines[module, name] = at
                    waiting.discard(name)

    def find(self, module: str, signal: str) -> int | None:
        """`signal` may be within instances: `u_fifo.count`."""
        *instances, name = signal.split(".")
        for instance in instances:
            module = self._modules.get((module, instance), "")
        return self._lines.get((module, name))
