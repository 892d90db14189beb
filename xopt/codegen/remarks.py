"""What a user should know of the hardware before using it."""

from collections.abc import Iterator

from xopt.codegen.hardware import Hardware
from xopt.codegen.identifiers import identifier


def remarks(hardware: Hardware) -> Iterator[str]:
    """Each starts with `note:` or `warning:`."""
    name, ports, options = hardware.name, hardware.module.pinout.names, hardware.options
    yield from (f"note: {it.advice}" for it in hardware.memories if it.advice)
    if name in ports:
        yield f"warning: Verilator refuses a module named like its port `{name}`"
    elif (own := identifier(hardware.top.name)) in ports and name.startswith(f"{own}_top"):
        yield f"note: the module is `{name}`, since `{own}` is one of its ports"
    if (
        hardware.top.keyword == "proc"
        and not options.reset
        and options.generator != "combinational"
    ):
        yield "warning: without --reset NAME, registers rely on their initial values"
