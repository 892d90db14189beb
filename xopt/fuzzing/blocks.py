"""What must hold of any block."""

from collections.abc import Callable
from functools import cached_property

from xopt.circuits.wiring import CombinationalLoop
from xopt.codegen.hardware import Hardware
from xopt.fuzzing.clocked import check_equivalent, looped
from xopt.fuzzing.subject import COMMON_CHECKS, FailedError, Subject
from xopt.fuzzing.verilog import CYCLES, check_back_ends
from xopt.interp.blocks import evaluate_block, port_rows
from xopt.interp.inputs import random_inputs
from xopt.interp.outcome import Outcome, first_difference
from xopt.ir.package import Package
from xopt.ir.types import UNIT
from xopt.ir.values import Value
from xopt.sim.simulators import interpret

_CYCLES = 128


class BlockSubject(Subject):
    @cached_property
    def inputs(self) -> dict[str, list[Value]]:
        return random_inputs(self.package, _CYCLES, self.seed)

    @cached_property
    def outcomes(self) -> list[dict[str, Outcome]]:
        return self._run(self.package)

    def check_same(self, what: str, other: Package) -> None:
        expected = self.outcomes
        try:
            outcomes = self._run(other)
        except CombinationalLoop as loop:
            raise looped(f"the {what} block", loop) from None
        for cycle, (wanted, found) in enumerate(zip(expected, outcomes, strict=True)):
            for port in wanted:
                if difference := first_difference(wanted[port], found[port]):
                    kind, x, y = difference
                    detail = f"in cycle {cycle}, {port or kind} is {y}, and not {x}"
                    raise FailedError(f"the {what} block differs", detail)

    def _run(self, package: Package) -> list[dict[str, Outcome]]:
        """Return each cycle's outputs by port, and its events under the empty name."""
        result, cycles = evaluate_block(package, self.inputs, _CYCLES), []
        for cycle in range(_CYCLES):
            events = tuple(event for time, event in result.events if time == cycle)
            ports = {name: Outcome(values[cycle]) for name, values in result.outputs.items()}
            cycles.append(ports | {"": Outcome(Value(UNIT, 0), events)})
        return cycles


def _verilog(subject: BlockSubject) -> None:
    hardware = Hardware(subject.either, target=subject.target)
    rows = port_rows(hardware.module.circuit, subject.inputs, CYCLES)
    check_back_ends(hardware, interpret(hardware, rows))


BLOCK_CHECKS: dict[str, Callable[[BlockSubject], None]] = {
    **COMMON_CHECKS,
    "equivalence": check_equivalent,
    "verilog": _verilog,
}
