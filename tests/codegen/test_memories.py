"""Arrays, tables and FIFOs as memories."""

import json
import re
import subprocess
from pathlib import Path
from random import Random

import pytest
from amaranth.hdl import Fragment
from amaranth.lib.memory import Memory
from procs import network, numbers
from support import CORPUS, SIMULATORS, lint, needs

import xopt
from xopt import CodegenOptions
from xopt import builder as b

FAULTS = CORPUS / "faults" / "verilog"
WRITE = "new: ARRAY = array_update(m, x_d, indices=[at_d])"


def store(lines=WRITE, size=24, read="m", start=lambda i: i):
    """A proc that reads the array `read` at `at`, and keeps `new` as its state `m`."""
    contents = ", ".join(str(start(i) % 256) for i in range(size))
    body = f"""proc p(m: ARRAY, init={{[{contents}]}}) {{
      at = receive(t, channel=at)
      x = receive(t, channel=x)
      odd: bits[1] = bit_slice(x_d, start=0, width=1)
      {lines}
      old = array_index({read}, indices=[at_d])
      sent = send(t, old, channel=y)
      kept = next_value(state_element=m, value=new)
    }}"""
    return network("at in; x in; y out", body.replace("ARRAY", f"bits[8][{size}]"))


def queue(depth):
    return network(
        f"a in; y out; q both fifo_depth={depth} bypass=false register_push_outputs=true",
        """proc m() {
          x = receive(t, channel=a)
          sent = send(t, x_d, channel=q)
        }
        proc n() {
          x = receive(t, channel=q)
          sent = send(t, x_d, channel=y)
        }""",
    )


def look_up(entries, width, reads=1):
    """A function that reads one table, whose first entry is 0xbeef, at several indices."""
    contents = Random(0).getrandbits((entries - 1) * width) << width | 0xBEEF
    table = b.flat_literal(contents, xopt.array_of(xopt.bits(width), entries))
    indices = [b.param(f"i{i}", (entries - 1).bit_length()) for i in range(reads)]
    return xopt.Function("f", indices, b.concat(*(b.array_index(table, it) for it in indices)))


def declared(text):
    return re.findall(r"^  reg \[\d+:0\] \w+ \[0:\d+\];$", text, re.MULTILINE)


OTHER = "other: ARRAY = array_update({}, at_d, indices=[x_d])"
FIRST = WRITE.replace("new", "first")
STORES = {
    "read before the write": store(),
    "read after the write": store(read="new"),
    "a write at times": store(f"{FIRST}\nnew: ARRAY = sel(odd, cases=[m, first])", read="new"),
    "one of two writes": store(
        f"{FIRST}\n{OTHER.format('m')}\nnew: ARRAY = sel(odd, cases=[other, first])"
    ),
    "two writes": store(f"{FIRST}\n{OTHER.format('first')}\nnew: ARRAY = identity(other)"),
}


@pytest.mark.parametrize("simulator", SIMULATORS[:2])
@pytest.mark.parametrize("reset", [None, "rst"])
@pytest.mark.parametrize("name", STORES)
def test_a_memory_holds_what_the_array_does_in_and_out_of_bounds(name, reset, simulator):
    package, options, random = STORES[name], CodegenOptions(reset=reset), Random(1)
    assert declared(xopt.to_verilog(package, options=options)) == ["  reg [7:0] m [0:23];"]
    inputs = {it: random.choices([0, 1, 2, 23, 24, 33, 255], k=50) for it in ("at", "x")}
    run = xopt.simulate_procs(package, inputs, stalls=0.2, options=options, simulator=simulator)
    assert numbers(run) == numbers(xopt.evaluate_procs(package, inputs))
    assert len(run.outputs["y"]) == 50


@pytest.mark.parametrize(
    ("package", "depth"),
    [(store(), 24), (queue(40), 40), (xopt.load(FAULTS / "rom.ir"), 512)],
    ids=["state", "FIFO", "table"],
)
def test_the_component_has_an_amaranth_memory(monkeypatch, package, depth):
    depths, elaborate = [], Memory.elaborate
    monkeypatch.setattr(
        Memory, "elaborate", lambda self, it: depths.append(self.depth) or elaborate(self, it)
    )
    Fragment.get(xopt.to_component(package, target="fpga"), None)
    assert depths == [depth]


@needs("yosys")
@pytest.mark.parametrize(
    ("package", "options"),
    [
        (xopt.load(FAULTS / "rom.ir"), CodegenOptions(pipeline_stages=1)),
        (xopt.load(FAULTS / "delay.ir"), CodegenOptions()),
        (queue(1024), CodegenOptions(reset="rst")),
    ],
    ids=["table", "state", "FIFO"],
)
def test_yosys_infers_block_ram_after_optimization(tmp_path, package, options):
    optimized = xopt.optimize(package, target="fpga").package
    hardware = xopt.Hardware(optimized, "m", target="fpga", options=options)
    assert [it.advice for it in hardware.memories] == [None]
    (tmp_path / "m.v").write_text(hardware.verilog)
    script = "synth_ice40 -top m -run :map_ffram; select -assert-min 1 t:SB_RAM40_4K; select -assert-none t:$mem*"
    subprocess.run(["yosys", "-q", "-p", script, tmp_path / "m.v"], check=True)


@pytest.mark.parametrize(
    ("package", "flags", "words"),
    [
        (store(), ["--reset", "rst"], "since it is reset; for a RAM, leave out --reset"),
        (STORES["two writes"], [], "since it has 2 write ports; for a RAM, write one entry"),
        (
            store(f'{WRITE}\nsame = eq(m, new)\nc = cover(same, label="c")'),
            [],
            "`same` takes it whole",
        ),
        (xopt.load(FAULTS / "rom.ir"), ["--target", "fpga"], "needs a register right after"),
    ],
    ids=["reset", "ports", "whole", "unregistered"],
)
def test_what_prevents_a_ram_is_said(run, package, flags, words):
    Path("a.ir").write_text(str(package))
    code, _, said = run("codegen", "a.ir", "--json", "a.json", *flags)
    (memory,) = json.loads(Path("a.json").read_text())["memories"]
    assert (code, words in memory["advice"]) == (0, True)
    assert f"xopt: note: {memory['advice']}\n" in said


def test_writes_that_exclude_each_other_share_a_port():
    hardware = xopt.Hardware(STORES["one of two writes"])
    assert [tuple(it) for it in hardware.memories] == [("m", 24, 8, None)]
    assert len(re.findall(r" m\[.*\] <=", hardware.verilog)) == 1


@pytest.mark.parametrize("simulator", SIMULATORS[:2])
def test_a_memory_may_be_larger_than_any_signal(simulator):
    package = store(size=10_000, start=lambda i: 7)
    assert len(xopt.to_verilog(package)) < 4000
    run = xopt.simulate_procs(package, {"at": [200, 200], "x": [5, 6]}, simulator=simulator)
    assert numbers(run) == {"y": [7, 5]}


def test_so_may_a_fifo_and_a_table():
    assert declared(xopt.to_verilog(queue(10_000))) == ["  reg [7:0] slots [0:9999];"]
    table = look_up(1024, 80)
    assert declared(xopt.to_verilog(table, target="fpga")) == ["  reg [79:0] lookup [0:1023];"]


@needs("verilator")
@pytest.mark.parametrize("size", [24, 100])
def test_a_memory_with_a_reset_passes_lint(tmp_path, size):
    text = xopt.to_verilog(store(size=size, start=lambda i: 0), options=CodegenOptions(reset="rst"))
    (tmp_path / "p.v").write_text(text)
    assert not lint(tmp_path / "p.v")


@pytest.mark.parametrize("target", ["asic", "fpga"])
def test_a_table_is_written_once_however_often_it_is_read(target):
    text = xopt.to_verilog(look_up(32, 16, reads=8), target=target)
    assert text.count("16'hbeef") == 1
    assert len(declared(text)) == (target == "fpga")
