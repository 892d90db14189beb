"""A network of procs as one circuit: their pipelines, the FIFOs between them, and the ports."""

from collections.abc import Iterator, Sequence

from xopt.circuits.circuit import Circuit
from xopt.circuits.netlist import Netlist
from xopt.circuits.wiring import CombinationalLoop
from xopt.codegen.channels import Channels, own_flop
from xopt.codegen.datapath import reset_of
from xopt.codegen.hints import LoopHints, NetworkHints, ProcHints
from xopt.codegen.interface import Elaborated, refuse_long_loops
from xopt.codegen.lists import entries, parse_io_constraints, parse_rams
from xopt.codegen.options import CodegenOptions
from xopt.codegen.plan import Plan, plan
from xopt.codegen.rams import add_ram
from xopt.codegen.rings import unroll_false_loops
from xopt.codegen.scheduling.ties import constrained
from xopt.codegen.stages import ProcPipeline
from xopt.errors import XoptError
from xopt.ir.entities import Proc
from xopt.ir.network import IO, Network


def elaborate_procs(network: Network, options: CodegenOptions, target: str) -> Elaborated:
    """A ring with no register gets the flops that its channels ask for, or else is unrolled."""
    if options.input_valid_signal:
        raise XoptError("--input-valid-signal is for functions; a proc's channels have their own")
    notes = [*_idle_constraints(network, options)]
    left_out = [
        it.name
        for it in network.channels
        if not (it.direction or options.like_xls) and any(own_flop(it, op) != "none" for op in IO)
    ]
    design = _Design(network, options, target, own_flops=options.like_xls)
    if left_out and design.circuit:
        notes.append(f"the flop kinds of `{'`, `'.join(left_out)}` are built only with --like-xls")
    elif left_out and options.generator != "combinational":
        design = _Design(network, options, target, own_flops=True)
    return design.finish(notes)


def _idle_constraints(network: Network, options: CodegenOptions) -> Iterator[str]:
    """Refuse a constraint on a channel that is not there, and note one that ties no two ops."""
    names = {it.name for it in network.channels}.union(*(it.channels for it in network.instances))
    text = options.io_constraints
    for entry, constraint in zip(entries(text), parse_io_constraints(text), strict=True):
        for name in (name for _, name in constraint[:2] if name not in names):
            raise XoptError(f"--io-constraints: there is no channel `{name}`", network.top.locate())
        if not any(constrained([instance], [constraint]) for instance in network.instances):
            yield f"the constraint `{entry}` has no effect: it ties no two ops of one proc"


class _Design:
    def __init__(
        self, network: Network, options: CodegenOptions, target: str, *, own_flops: bool
    ) -> None:
        self.network, self.options = network, options
        self.net = net = Netlist(network.top)
        net.add_clock(reset_of(options))
        self.channels = channels = Channels(net, options)
        rams = parse_rams(options.ram_configurations)
        of_rams = {name for ram in rams for name in ram.channels}
        outer = [it for it in network.channels if it.direction and it.name not in of_rams]
        if options.like_xls and network.top.interface is None:
            outer.sort(key=lambda it: it.name)
        self.ports = [*map(channels.add_boundary, outer)]
        self.rams = [add_ram(ram, network, channels) for ram in rams]
        for channel in (it for it in network.channels if not it.direction):
            channels.add_internal(channel, in_ring=network.has_ring, own_flops=own_flops)
        self.plans: dict[Proc, Plan] = {}
        self.procs: dict[str, ProcHints] = {}
        self._add_procs(target)
        self.circuit: Circuit | None = None
        """None if there is a combinational loop."""
        try:
            self.circuit = net.finish()
        except CombinationalLoop as loop:
            self._loop = loop

    def _add_procs(self, target: str) -> None:
        network, channels, plans = self.network, self.channels, self.plans
        for instance in network.instances:
            if (proc := instance.proc) not in plans:
                refuse_long_loops(proc)
                alike = [it for it in network.instances if it.proc is proc]
                plans[proc] = plan(alike, channels, target)
            if proc.name == network.top.name:
                pipeline = ProcPipeline(instance, plans[proc], channels, "")
                pipeline.build()
            else:
                prefix = f"{instance.name}__"
                with self.net.module(proc.name, instance.name, prefix, f"proc {proc.name}"):
                    inside = channels.through_ports(instance)
                    pipeline = ProcPipeline(instance, plans[proc], inside, prefix)
                    pipeline.build()
            self.procs[instance.name] = pipeline.hints

    def finish(self, notes: Sequence[str]) -> Elaborated:
        loops = None if self.circuit else self._unroll()
        circuit = self.circuit or self.net.finish()
        self._check_registers(circuit)
        timing: object = (
            [self.plans[it.proc].timing(it) for it in self.network.instances],
            {channel.name: buffers for channel, buffers in self.channels.buffers.items()},
        )
        if any(it.is_wire for it in self.ports):  # between sends, such a port may show anything
            timing = object()
        return Elaborated(
            circuit,
            {proc.name: it.schedule for proc, it in self.plans.items()},
            channels=self.ports,
            timing=timing,
            hints=NetworkHints(self.net, self.procs, self.channels.hints, loops),
            rams=self.rams,
            notes=notes,
        )

    def _unroll(self) -> LoopHints:
        channels, procs = [*self.channels.hints.values()], [*self.procs.values()]
        if found := unroll_false_loops(self.net, channels, procs):
            return found
        advice = "give a FIFO in the ring a depth, bypass=false and register_push_outputs=true"
        raise CombinationalLoop(f"{self._loop.cause}; {advice}", self._loop.where)

    def _check_registers(self, circuit: Circuit) -> None:
        top, options = self.network.top, self.options
        if options.generator == "combinational":
            if circuit.registers:
                cause = f"`{top.name}` needs the register `{circuit.registers[0].current.name}`"
                raise XoptError(f"{cause}, so it cannot be combinational", top.locate())
            circuit.clock = None
        elif circuit.registers and not (options.reset or options.initial_values):
            cause = "--no-initial-values needs --reset, or the procs would start in no known state"
            raise XoptError(cause, top.locate())
