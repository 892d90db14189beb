"""Procs for tests: written briefly, or drawn at random."""

import json
import re
from itertools import pairwise
from random import Random

import xopt
from xopt.ir.network import Network
from xopt.sim.traffic import Traffic

_KINDS = {"in": "receive_only", "out": "send_only"}


def network(channels, procs):
    """Each of `channels` is `NAME in|out|both OPTION...`, of bits[8]. The first proc is the top.

    In `procs`, `x = receive(...)` also defines its token `x_t`, data `x_d` and valid bit `x_v`;
    `t` is a token, and a line without a type is bits[8].
    """
    lines = ["package p"]
    for i, channel in enumerate(channels.split(";")):
        name, way, *options = channel.split()
        options += ["kind=streaming"] * ("kind=single_value" not in options)
        lines.append(
            f"chan {name}(bits[8], id={i}, ops={_KINDS.get(way, 'send_receive')}, {', '.join(options)})"
        )
    for line in map(str.strip, procs.replace("proc ", "top proc ", 1).splitlines()):
        lines += _expand(line)
    return xopt.parse("\n".join(lines))


def _expand(line):
    if line.endswith("{"):
        reads = [
            f"{name}: {it} = state_read(state_element={name})"
            for name, it in re.findall(r"(\w+): ([^,]+),", line)
        ]
        return [line, "t: token = literal(value=token)", *reads]
    if not (match := re.fullmatch(r"(\w+) = (\w+)(\(.*)", line)):
        return [line]
    name, op, rest = match.groups()
    if op == "receive":
        types = {"t": "token", "d": "bits[8]"} | (
            {"v": "bits[1]"} if "blocking=false" in rest else {}
        )
        parts = [
            f"{name}_{key}: {it} = tuple_index({name}, index={i})"
            for i, (key, it) in enumerate(types.items())
        ]
        return [f"{name}: ({', '.join(types.values())}) = {op}{rest}", *parts]
    by_op = dict.fromkeys(["send", "after_all", "assert", "trace", "min_delay"], "token")
    by_op |= dict.fromkeys(["eq", "ne", "ult", "ugt"], "bits[1]") | {
        "next_value": "()",
        "cover": "()",
    }
    return [f"{name}: {by_op.get(op, 'bits[8]')} = {op}{rest}"]


def numbers(run):
    return {name: [value.bits for value in values] for name, values in run.outputs.items()}


def recorded(case):
    """Return a case's package, its inputs and ticks, and XLS's outputs."""
    package = xopt.load(case / "input.ir")
    inputs, outputs = (
        xopt.parse_channels((case / name).read_text(), xopt.boundary(package, way))
        for name, way in [("inputs.txt", "in"), ("expected.txt", "out")]
    )
    return package, inputs, json.loads((case / "meta.json").read_text())["ticks"], outputs


def play(package, inputs, cycles, stalls=0.0, seed=0, **options):
    """Run the circuit in the interpreter, and check that no offer is withdrawn or changed."""
    hardware = xopt.Hardware(package, options=xopt.CodegenOptions(**options))
    traffic = Traffic(hardware, stalls, seed)
    episode = traffic.play(
        {name: inputs.get(name, []) for name in Network(package, package.proc()).inputs}, cycles
    )
    for ports in hardware.elaborated.channels:
        if ports.channel.direction == "out" and ports.ready:
            rows = list(
                zip(*map(traffic.trace.column, (ports.valid, ports.data, ports.ready)), strict=True)
            )
            rows = rows[bool(options.get("reset")) :]
            for (valid, data, ready), later in pairwise(rows):
                assert not valid or ready or later[:2] == (1, data)
    return episode


def random_proc(seed, polls=False):
    """A proc with state, and several predicated sends and receives on each of two channels."""
    random = Random(seed)
    words, flags, tokens = ["s", "u", "k"], ["f"], ["t"]
    lines = [f"k = literal(value={random.choice([1, 3, 15, 200])})", "f = ult(s, k)"]
    plan = [
        "receive",
        "send",
        *random.choices(["receive", "send", "word", "word", "word", "flag"], k=14),
    ]
    random.shuffle(plan)
    for i, kind in enumerate([*plan, "send"]):
        x, y = random.choice(words[-3:]), random.choice(words)
        predicate = f"predicate={random.choice(flags)}, " * (
            random.random() < 0.5 and i < len(plan)
        )
        if kind == "receive":
            poll = ", blocking=false" * (polls and random.random() < 0.5)
            lines.append(
                f"n{i} = receive({random.choice(tokens)}, {predicate}channel={random.choice('ab')}{poll})"
            )
            words, tokens, flags = (
                [*words, f"n{i}_d"],
                [*tokens, f"n{i}_t"],
                flags + [f"n{i}_v"] * bool(poll),
            )
        elif kind == "send":
            lines.append(
                f"n{i} = send({random.choice(tokens)}, {x}, {predicate}channel={random.choice('yz')})"
            )
            tokens.append(f"n{i}")
        elif kind == "flag":
            lines.append(f"n{i} = {random.choice(['ult', 'ne', 'ugt'])}({x}, {y})")
            flags.append(f"n{i}")
        else:
            lines.append(
                f"n{i} = {random.choice(['add', 'xor', 'and', 'sub', 'umul', 'shrl'])}({x}, {y})"
            )
            words.append(f"n{i}")
    lines.append(
        f"ws = next_value(state_element=s, value={random.choice(words)}, predicate={random.choice(flags)})"
    )
    lines.append(f"wu = next_value(state_element=u, value={random.choice(words)})")
    return network(
        "a in; b in; y out; z out",
        "\n".join(["proc m(s: bits[8], u: bits[8], init={0, 5}) {", *lines, "}"]),
    )
