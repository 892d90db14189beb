"""Finds a module's reset, and takes each register's next value apart as XLS's `reg` wants it."""

import re
from typing import NamedTuple

from xopt.circuits.circuit import Reset
from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.node import Node, transform
from xopt.verilog.constants import folded
from xopt.verilog.module import Module, Register

_RESET_NAME = re.compile("(?<!bu|fi|wo)rst|reset", re.IGNORECASE)  # but not `burst` or `first`


class Write(NamedTuple):
    data: Node
    enable: Node | None
    reset_value: int | None


class Resets:
    """The module's reset, and the value that it gives each register.

    That is the asynchronous reset, if there is one. Otherwise it is the input that resets the most
    registers, among `port` and those with `rst` or `reset` in their names.
    """

    def __init__(self, module: Module, port: str | None = None) -> None:
        self.module = module
        self.reset = _asynchronous_reset(module)
        self.values = {it.value: it.reset.value for it in module.registers.values() if it.reset}
        if self.reset:
            return
        for name, node in module.inputs.items():
            if node.width == 1 and (name == port or _RESET_NAME.search(name)):
                for active_low in (False, True):
                    values = _reset_values(module, node, int(not active_low))
                    if len(values) > len(self.values):
                        self.reset, self.values = Reset(name, active_low), values

    def write_of(self, register: Register) -> Write:
        """Read `if (reset) r <= value; else if (enable) r <= data;`, as far as it fits."""
        data, enable, value = register.next, None, self.values.get(register.value)
        if self.reset and value is not None and (arms := _arms(data)):
            port, inverted = _level(data.operands[0])
            if port is self.module.inputs[self.reset.port]:
                data = arms[inverted != self.reset.active_low]
        if (arms := _arms(data)) and register.value in arms and not register.value.type.depth:
            holds_on_zero = arms[0] is register.value
            enable = data.operands[0] if holds_on_zero else ~data.operands[0]
            data = arms[holds_on_zero]
        return Write(data, enable, value)


def _asynchronous_reset(module: Module) -> Reset | None:
    found: Reset | None = None
    for name, register in module.registers.items():
        if not register.reset:
            continue
        where = module.locations.get(register.value) or module.location
        port, active_low = _level(register.reset.active)
        if port not in module.inputs.values():
            raise XoptError(f"the asynchronous reset of `{name}` must be a one-bit input", where)
        reset = Reset(port.name, active_low, asynchronous=True)
        if found not in (None, reset):
            cause = f"`{name}` has a second asynchronous reset; only one can be read"
            raise XoptError(cause, where)
        if not _can_start_at(register, register.reset.value):
            raise XoptError(f"`{name}` must start at the value of its asynchronous reset", where)
        found = reset
    return found


def _reset_values(module: Module, port: Node, level: int) -> dict[Node, int]:
    """Return the registers that take a constant while the port is at this level."""
    tied, registers = b.literal(level, 1), module.registers.values()
    during = transform((it.next for it in registers), lambda it: tied if it is port else folded(it))
    taken = ((it, during[it.next].value) for it in registers if it.next.op != "literal")
    return {
        it.value: value for it, value in taken if value is not None and _can_start_at(it, value)
    }


def _arms(node: Node) -> tuple[Node, ...] | None:
    """Return what a two-way mux gives for 0 and for 1."""
    return node.operands[1:] if node.op == "sel" and node.operands[0].width == 1 else None


def _level(condition: Node) -> tuple[Node, bool]:
    return (condition.operands[0], True) if condition.op == "not" else (condition, False)


def _can_start_at(register: Register, value: int) -> bool:
    return value & register.initialized == register.initial
