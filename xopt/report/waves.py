"""The few cycles of a comparison that the report draws."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from xopt.sim.results import Comparison
from xopt.sim.waveform import Signal

_CYCLES_SHOWN = 16
_MOST_WAVES, _MOST_DIGITS = 300, 8


class Wave(NamedTuple):
    name: str
    side: str
    """Empty for an input that both designs are given alike."""
    width: int
    values: Sequence[int | None]
    is_field: bool


class Waveform(NamedTuple):
    cycles: range
    marked: int | None
    """The cycle of the mismatch."""
    clock: str | None
    groups: Mapping[str, Sequence[Wave]]
    left_out: int

    @property
    def digits(self) -> int:
        """The room for a value, which is the same in every cycle."""
        widths = (it.width for waves in self.groups.values() for it in waves)
        return min(max(-(-max(widths, default=0) // 4), 3), _MOST_DIGITS)


def waveform(comparison: Comparison) -> Waveform:
    """Return the cycles that lead up to a mismatch, or else the first few."""
    mismatch = comparison.mismatch
    marked = mismatch.cycle if mismatch and not mismatch.in_stream else None
    count = max(len(it.rows) for it in comparison.waves.values())
    end = min(max((marked or 0) + 3, _CYCLES_SHOWN), count)
    cycles = range(max(end - _CYCLES_SHOWN, 0), end)
    sides, circuit = comparison._signals(end), comparison._hardware.elaborated.circuit
    inputs, outputs = (
        {side: [it for it in own.ports if it.name in ports] for side, own in sides.items()}
        for ports in (circuit.inputs, circuit.outputs)
    )
    groups = {
        "inputs": [*_waves(inputs, cycles, merge=True)],
        "outputs": [*_waves(outputs, cycles)],
        "state": [*_waves({side: it.state for side, it in sides.items()}, cycles)],
    }
    left_out = sum(len(it[_MOST_WAVES:]) for it in groups.values())
    shown = {title: it[:_MOST_WAVES] for title, it in groups.items() if it}
    return Waveform(cycles, marked, circuit.clock, shown, left_out)


def _waves(
    sides: Mapping[str, Sequence[Signal]], cycles: range, *, merge: bool = False
) -> Iterator[Wave]:
    """Put the two designs' signals of one name next to each other."""
    by_name: dict[str, list[Wave]] = {}
    for side, signals in sides.items():
        for whole, signal in ((it, field) for it in signals for field in it.with_fields()):
            name, type_, values = signal
            shown = [values[at] if at < len(values) else None for at in cycles]
            wave = Wave(name, side, type_.width, shown, signal is not whole)
            by_name.setdefault(name, []).append(wave)
    for waves in by_name.values():
        is_alike = merge and waves[0].values == waves[-1].values
        yield from [waves[0]._replace(side="")] if is_alike else waves
