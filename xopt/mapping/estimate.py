"""The area and the delay that a design will have after synthesis."""

from typing import NamedTuple

from xopt.circuits.blocks import flatten
from xopt.circuits.circuit import Circuit
from xopt.ir.entities import Entity, Function, Proc
from xopt.ir.inline import inline
from xopt.ir.network import Network
from xopt.ir.package import Package
from xopt.mapping.regions import plain_sketch
from xopt.timing.library import Library
from xopt.timing.sketch import Sketch


class Estimate(NamedTuple):
    area: float
    """Of logic and registers."""
    delay_ps: int
    """Of the slowest path through logic."""
    unit: str
    """Of the area."""

    def __str__(self) -> str:
        return f"{self.area:,.0f} {self.unit}, {self.delay_ps:,} ps"


def estimate(entity: Entity, library: Library, sketch: Sketch | None = None) -> Estimate:
    """The entity has no calls left."""
    sketch = sketch or plain_sketch(entity, library)
    timing, flops = sketch.timing, 0
    if isinstance(entity, Circuit):
        flops = sum(sketch.stored_bits(it.current) for it in entity.registers)
    elif isinstance(entity, Proc):
        flops = sum(it.initial.type.width for it in entity.state)
    area = timing.sized_area + flops * library.prices["flop"].area
    return Estimate(round(area, 1), round(timing.delay), library.unit)


def estimate_package(package: Package, library: Library) -> Estimate:
    """Return the estimate for the top, with no pipeline and no FIFOs between its procs."""
    top = package.entity()
    if isinstance(top, Function):
        return estimate(inline(top), library)
    if not isinstance(top, Proc):
        return estimate(flatten(package, package.block()), library)
    procs = [it.proc for it in Network(package, top).instances]
    each = {proc: estimate(proc, library) for proc in dict.fromkeys(procs)}
    area = round(sum(each[it].area for it in procs), 1)
    return Estimate(area, max(it.delay_ps for it in each.values()), library.unit)
