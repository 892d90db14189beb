"""Generated inputs for procs and blocks."""

from xopt.circuits.blocks import flatten
from xopt.interp.blocks import random_rows
from xopt.interp.procs import to_values
from xopt.interp.streams import random_streams
from xopt.ir.entities import Block
from xopt.ir.network import Network
from xopt.ir.package import Design, as_package
from xopt.ir.values import Value


def random_inputs(package: Design, count: int, seed: int = 0) -> dict[str, list[Value]]:
    """Return `count` values for each input channel of the top proc, or port of the top block."""
    package = as_package(package)
    if isinstance(top := package.entity(), Block):
        circuit = flatten(package, top)
        rows, ports = random_rows(circuit, count, seed), enumerate(circuit.inputs.items())
        return {name: [Value(port.type, row[i]) for row in rows] for i, (name, port) in ports}
    network = Network(package, package.proc())
    return to_values(network, random_streams(network, count, seed))
