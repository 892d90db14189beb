"""The hardware of any design."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from xopt.analysis.cost import TARGETS
from xopt.arguments import checked
from xopt.circuits.blocks import flatten
from xopt.codegen.functions import elaborate_function
from xopt.codegen.identifiers import identifier
from xopt.codegen.interface import Elaborated, refuse_long_loops
from xopt.codegen.lowering.advice import MemoryReport, report_memories
from xopt.codegen.lowering.circuit import refuse_wide_values, signals_of
from xopt.codegen.options import DEFAULTS, CodegenOptions
from xopt.codegen.pipelining import with_operators
from xopt.codegen.ports import Pinout
from xopt.codegen.procs import elaborate_procs
from xopt.codegen.scheduling.schedule import Schedule
from xopt.codegen.signature import signature
from xopt.codegen.verilog.file import VerilogModule
from xopt.errors import XoptError, check_choice
from xopt.ir.entities import Block, Function, Proc
from xopt.ir.network import Network
from xopt.ir.package import Design, as_package, labelled
from xopt.mapping.estimate import Estimate, estimate
from xopt.mapping.regions import plain_sketch
from xopt.proof.forms import needed, with_forms
from xopt.timing.sketch import Sketch

if TYPE_CHECKING:
    from amaranth.lib import wiring


def to_verilog(
    design: Design,
    module_name: str | None = None,
    *,
    target: str = "asic",
    options: CodegenOptions = DEFAULTS,
) -> str:
    """Return a module, with XLS's ports, for a function or a package's top as it is given."""
    return Hardware(design, module_name, target=target, options=options).verilog


def to_component(
    design: Design, *, target: str = "asic", options: CodegenOptions = DEFAULTS
) -> "wiring.Component":
    """Return the hardware of a function or a package's top, for use in an Amaranth design.

    It has a member for each port of the Verilog but the clock; its registers are in the domain
    `sync`. Amaranth forbids leading underscores, so members go without them.
    `views[PORT]` is a port with the layout of its tuple or array, and `streams[CHANNEL]` a channel
    as an `amaranth.lib.stream`, for `wiring.connect`.
    """
    from xopt.codegen.streams import DesignComponent  # Verilog alone needs no Amaranth

    hardware = Hardware(design, target=target, options=options)
    circuit, split = hardware.elaborated.circuit.with_models(), options.split_tuple_ports
    return DesignComponent(circuit, hardware.elaborated.channels, target, split=split)


class Hardware:
    """A function, or a package's top, scheduled and elaborated."""

    @checked
    def __init__(
        self,
        design: Design,
        module_name: str | None = None,
        *,
        target: str = "asic",
        options: CodegenOptions = DEFAULTS,
    ) -> None:
        check_choice("target", target, TARGETS)
        self.library = options.library(target)
        self.package = labelled(as_package(design))
        self.top = self.package.entity()
        self.target, self.options = target, options
        self.elaborated = self._elaborate()
        circuit = self.elaborated.circuit
        refuse_wide_values(circuit, signals_of(circuit))
        self.name = identifier(module_name or self.top.name)
        # Verilator refuses a top module that has the name of one of its ports.
        ports = () if module_name else Pinout(circuit, split=options.split_tuple_ports).names
        while self.name in ports:
            self.name += "_top"
        self.module = VerilogModule(circuit, self.name, target, options, self.package.files)

    @property
    def verilog(self) -> str:
        return self.module.text

    @property
    def signature(self) -> str:
        """The ports and timing, as XLS's `--output_signature_path` writes them."""
        return signature(self.module, self.elaborated)

    @property
    def schedules(self) -> Mapping[str, Schedule]:
        """The stages of the function, or of each proc."""
        return self.elaborated.schedules

    @cached_property
    def memories(self) -> list[MemoryReport]:
        """The large arrays, each with `advice` if something keeps it from being a RAM."""
        return report_memories(self.elaborated.circuit, self.target)

    @cached_property
    def estimate(self) -> Estimate:
        """The area and the delay that synthesis is likely to reach."""
        return estimate(self.elaborated.circuit, self.library, self._sketch)

    @cached_property
    def _sketch(self) -> Sketch:
        return plain_sketch(self.elaborated.circuit, self.library)

    def to_json(self) -> dict[str, Any]:
        circuit = self.elaborated.circuit
        return {
            "module": self.name,
            "latency": self.elaborated.latency if isinstance(self.top, Function) else None,
            "register_bits": sum(register.current.width for register in circuit.registers),
            "schedules": {name: it.to_json() for name, it in self.schedules.items()},
            "memories": [memory._asdict() for memory in self.memories],
        }

    @cached_property
    def simulated(self) -> VerilogModule:
        """The module with initial values, and without the user's own modules and macros."""
        calls_out = any(node.op == "invoke" for node in self.elaborated.circuit.nodes)
        options = replace(
            self.options,
            initial_values=True,
            assert_format=None,
            assertion_macro_names=None,
            simulation_macro_name=None,
        )
        if options == self.options and not calls_out:
            return self.module
        return replace(self.module, options=options, with_models=calls_out)

    def _elaborate(self) -> Elaborated:
        top, options = self.top, self.options
        if options.ram_configurations and not isinstance(top, Proc):
            raise XoptError("--ram-configurations is for the channels of procs", top.locate())
        if isinstance(top, Function):
            return elaborate_function(top, options, self.target)
        if isinstance(top, Proc):
            return elaborate_procs(Network(self.package, top), options, self.target)
        blocks = (it for it in needed(self.package) if isinstance(it, Block))
        built = with_forms(
            self.package, {it: with_operators(it, options, self.target) for it in blocks}
        )
        circuit = flatten(built, built.block())
        refuse_long_loops(circuit)
        foreign_reset = options.reset not in (None, circuit.reset and circuit.reset.port)
        given = {
            "--pipeline-stages": options.pipeline_stages,
            "--clock-period-ps": options.clock_period_ps,
            "--input-valid-signal": options.input_valid_signal,
            "--reset": foreign_reset,
            "--idle-in-reset": options.idle_in_reset,
        }
        for flag in (flag for flag, value in given.items() if value):
            cause = f"{flag} does not apply to a block, which has its own registers and ports"
            raise XoptError(cause, top.locate())
        return Elaborated(circuit, blocks=built)
