"""The cards at the top of the report, and the account of the registers."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from xopt.codegen.hardware import Hardware
from xopt.passes.report import Optimized
from xopt.sim.waveform import state_registers
from xopt.synthesis import Synthesis


class Figure(NamedTuple):
    label: str
    note: str
    before: float
    after: float
    is_cost: bool = True

    @property
    def change(self) -> str:
        if not self.before or self.before == self.after:
            return "no change" if self.before == self.after else "new"
        return f"{self.after / self.before - 1:+.0%}"


def estimated(optimized: Optimized, before: Hardware, after: Hardware) -> Iterator[Figure]:
    first, second = before.estimate, after.estimate
    yield Figure("Area", f"{second.unit}, estimated", round(first.area), round(second.area))
    yield Figure("Slowest path", "ps, estimated", first.delay_ps, second.delay_ps)
    yield Figure("Registers", "bits", _register_bits(before), _register_bits(after))
    yield Figure("Nodes", "of IR", optimized.nodes_before, optimized.nodes_after, is_cost=False)


def measured(synthesis: Mapping[str, Synthesis]) -> Iterator[Figure]:
    if not synthesis:
        return
    first, second = synthesis["before"], synthesis["after"]
    basis = f"by {second.tool}"
    yield Figure("Area", f"{second.unit}, {basis}", first.area, second.area)
    if first.delay_ps is not None and second.delay_ps is not None:
        yield Figure("Slowest path", f"ps, {basis}", first.delay_ps, second.delay_ps)
    yield Figure("Flip-flops", basis, first.flip_flops, second.flip_flops)
    if first.dsps or second.dsps:
        yield Figure("DSP blocks", basis, first.dsps, second.dsps)
    yield Figure("Depth", f"cells, {basis}", first.depth, second.depth)


def _register_bits(hardware: Hardware) -> int:
    return sum(it.current.width for it in hardware.elaborated.circuit.registers)


def register_account(hardware: Hardware) -> dict[str, int]:
    """Return what the register bits are for. They add up to the figure on the card."""
    hints, schedules = hardware.elaborated.hints, hardware.schedules
    running = [it.proc.name for it in hints.procs.values()] if hints else schedules
    parts = {
        "between stages": sum(sum(schedules[it].register_bits) for it in running),
        "of state": sum(it.width for it in state_registers(hardware)),
    }
    rest = _register_bits(hardware) - sum(parts.values())
    parts["for ports, FIFOs and control" if rest > 0 else "that nothing reads"] = rest
    return {purpose: bits for purpose, bits in parts.items() if bits}
