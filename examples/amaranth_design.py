"""An optimized function inside an Amaranth design, which closes the loop around it."""

from pathlib import Path

from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.sim import Simulator

import xopt

MAC_UNIT = xopt.optimize(xopt.load(Path(__file__).with_name("mac_unit.ir"))).package


class Accumulator(wiring.Component):
    """Adds up samples, each weighed by the gain of its address."""

    address: wiring.In(8)
    sample: wiring.In(12)
    total: wiring.Out(24)

    def elaborate(self, platform):
        module = Module()
        module.submodules.mac = mac = xopt.to_component(MAC_UNIT)
        module.d.comb += [mac.low.eq(1), mac.mid.eq(10), mac.high.eq(100), mac.total.eq(self.total)]
        module.d.comb += [mac.address.eq(self.address), mac.sample.eq(self.sample)]
        module.d.sync += self.total.eq(mac.out)
        return module


if __name__ == "__main__":
    accumulator = Accumulator()

    async def bench(context):
        for address, sample in [(0, 3), (12, 2), (255, 1), (100, 9)]:
            context.set(accumulator.address, address)
            context.set(accumulator.sample, sample)
            await context.tick()
        print("total:", context.get(accumulator.total))

    simulator = Simulator(accumulator)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
