"""A network of procs as one circuit: their pipelines, the FIFOs between them, and the ports."""

from xopt.circuits.netlist import CombinationalLoop, Netlist
from xopt.codegen.channels import Channels
from xopt.codegen.datapath import reset_of
from xopt.codegen.hints import NetworkHints
from xopt.codegen.interface import Elaborated, refuse_long_loops
from xopt.codegen.options import CodegenOptions
from xopt.codegen.plan import Plan, plan
from xopt.codegen.stages import ProcPipeline
from xopt.errors import XoptError
from xopt.ir.entities import Proc
from xopt.ir.network import Network


def elaborate_procs(network: Network, options: CodegenOptions, target: str) -> Elaborated:
    if options.input_valid_signal:
        raise XoptError("--input-valid-signal is for functions; a proc's channels have their own")
    net = Netlist(network.top)
    net.add_clock(reset_of(options))
    channels = Channels(net, options)
    ports = [channels.add_boundary(it) for it in network.channels if it.direction]
    for channel in (it for it in network.channels if not it.direction):
        channels.add_internal(channel, in_ring=network.has_ring)
    plans: dict[Proc, Plan] = {}
    timing, procs = [], {}
    for instance in network.instances:
        if (proc := instance.proc) not in plans:
            refuse_long_loops(proc)
            alike = [it for it in network.instances if it.proc is proc]
            plans[proc] = plan(alike, channels, target)
        timing.append(plans[proc].timing(instance))
        if proc.name == network.top.name:
            pipeline = ProcPipeline(instance, plans[proc], channels, "")
            pipeline.build()
        else:
            prefix = f"{instance.name}__"
            with net.module(proc.name, instance.name, prefix, f"proc {proc.name}"):
                inside = channels.through_ports(instance)
                pipeline = ProcPipeline(instance, plans[proc], inside, prefix)
                pipeline.build()
        procs[instance.name] = pipeline.hints
    try:
        circuit = net.finish()
    except CombinationalLoop as error:
        advice = "give a FIFO in the ring a depth, bypass=false and register_push_outputs=true"
        raise XoptError(f"{error.cause}; {advice}", error.where) from None
    if options.generator == "combinational":
        if circuit.registers:
            cause = f"`{network.top.name}` needs the register `{circuit.registers[0].current.name}`"
            raise XoptError(f"{cause}, so it cannot be combinational", network.top.locate())
        circuit.clock = None
    elif circuit.registers and not (options.reset or options.initial_values):
        cause = "--no-initial-values needs --reset, or the procs would start in no known state"
        raise XoptError(cause, network.top.locate())
    schedules = {proc.name: it.schedule for proc, it in plans.items()}
    hints = NetworkHints(net, procs, channels.hints)
    return Elaborated(circuit, schedules, channels=ports, timing=timing, hints=hints)
