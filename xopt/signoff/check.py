"""The proof has two links: the Verilog equals codegen's flat circuit, and that obeys the IR."""

from importlib.util import find_spec

from xopt import progress
from xopt.circuits.blocks import flatten
from xopt.circuits.circuit import Circuit
from xopt.codegen.hardware import Hardware
from xopt.codegen.interface import Elaborated
from xopt.codegen.lowering.memories import Memories
from xopt.errors import XoptError
from xopt.ir.entities import Function, Proc
from xopt.ir.network import Network
from xopt.ir.types import ArrayType
from xopt.signoff.circuits import prove_same
from xopt.signoff.claims import claim
from xopt.signoff.functions import Calling, prove_function
from xopt.signoff.logic import Logic
from xopt.signoff.networks import prove_network
from xopt.signoff.prover import GraphProver
from xopt.signoff.reading import read_back
from xopt.signoff.verdict import NotProvedError, Signoff, undecided

_MOST_WORDS_RESET = 16_384
"""slang makes a write port for each word that is reset, and orders each pair of ports."""


@progress.task("proving the Verilog")
def prove_verilog(hardware: Hardware, text: str | None = None) -> Signoff:
    """Read the hardware's Verilog back, and prove that it does what the hardware's IR says.

    `text` takes the place of `hardware.verilog`, to check a copy that was edited.
    """
    if not find_spec("pyosys"):
        return Signoff("skipped", "reading it back needs the pyosys package")
    text = hardware.verilog if text is None else text
    wanted = Logic.of(hardware.elaborated.circuit, hardware.module.names)
    try:
        _refuse_long_resets(hardware.elaborated.circuit)
        prove_same(GraphProver(), wanted, read_back(hardware.module, text, wanted), "the Verilog")
        _prove_circuit(hardware)
    except NotProvedError as failure:
        return failure.verdict
    except XoptError as error:  # the reader refuses the text, or a value is past a limit
        return Signoff("undecided", str(error))
    return Signoff("proved", claim(hardware))


def _refuse_long_resets(circuit: Circuit) -> None:
    for array in (it.current for it in circuit.registers if it.reset and not it.asynchronous):
        words = array.type.size if isinstance(array.type, ArrayType) else 0
        if words > _MOST_WORDS_RESET and array not in Memories(circuit).obstacles:
            cause = f"`{array.name}` has {words} words with a reset"
            raise undecided(f"{cause}, and at most {_MOST_WORDS_RESET} can be read back")


def _prove_circuit(hardware: Hardware) -> None:
    package, top, made = hardware.package, hardware.top, hardware.elaborated
    prover, logic = GraphProver(), Logic.of(made.circuit)
    if hardware.options.idle_in_reset:
        _prove_idle_in_reset(prover, logic, made)
    if isinstance(top, Function):
        arguments = [*logic.inputs][len(logic.inputs) - len(top.params) :]
        result = next(iter(logic.outputs))
        calling = Calling(arguments, result, made.latency, made.valid_in, made.valid_out)
        assert made.scheduled
        prove_function(prover, made.scheduled, logic, calling)
        return
    if isinstance(top, Proc):
        assert made.hints
        prove_network(prover, Network(package, top), made, like_xls=hardware.options.like_xls)
        meaning = made.hints.netlist.finish()
    else:
        assert made.blocks
        meaning = flatten(made.blocks, made.blocks.block())
    prove_same(prover, Logic.of(meaning), logic, "the circuit")


def _prove_idle_in_reset(prover: GraphProver, logic: Logic, made: Elaborated) -> None:
    timeline, literal = logic.timeline(prover.graph), prover.graph.literal
    for port, idle in logic.idle.items():
        timeline.fix(logic.inputs[port], 0, literal(1 - idle, 1))
    handshakes = made.handshakes
    for port, node in logic.outputs.items():
        if port in handshakes and not prover.equal(timeline.at(node), literal(0, 1)):
            raise undecided(f"`{port}` is not proved to be low during reset")
