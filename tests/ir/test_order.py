"""The interpreter and the hardware keep the order that a proc promises, and add none."""

from random import Random

import pytest
from procs import network, numbers, play
from support import CORPUS

import xopt
from xopt import CodegenOptions
from xopt.interp.program import Clockwork
from xopt.ir.network import Network

FAULTS = CORPUS / "faults" / "proofs"
BARE = {"flop_inputs": False, "flop_outputs": False}
FIFOS = [
    "",
    "",
    "fifo_depth=0",
    "fifo_depth=1",
    "fifo_depth=1 bypass=false register_push_outputs=false",
]


def random_rings(seed, shuffle=None, polls=False):
    """Procs that talk to each other in some order, of which tokens and data keep only a part."""
    random = Random(seed)
    names = "mno"[: random.randint(1, 3)]
    lines = {name: [] for name in names}
    words, tokens = {name: ["s"] for name in names}, {name: ["t"] for name in names}

    def add(proc, op, channel, predicate=""):
        x, token = f"x{len(lines[proc])}", random.choice([*tokens[proc][-2:], "t"])
        if op == "receive":
            poll = ", blocking=false" * (polls and random.random() < 0.4)
            lines[proc].append(f"{x} = receive({token}, {predicate}channel={channel}{poll})")
            words[proc].append(f"{x}_d")
            return tokens[proc].append(f"{x}_t")
        word = random.choice(words[proc][-2:])
        for i in range(random.choice([0, 0, 1, 3])):
            lines[proc].append(f"{x}_{i} = add({word}, {random.choice([word, 's'])})")
            word = f"{x}_{i}"
        lines[proc].append(f"{x} = send({token}, {word}, {predicate}channel={channel})")
        return tokens[proc].append(x)

    add("m", "receive", "a")
    ends = []
    for _ in range(random.randint(2, 5)):
        if not ends or random.random() < 0.8:
            ends.append((f"c{len(ends)}", random.choice(names), random.choice(names)))
        channel, sender, receiver = random.choice(ends) if random.random() < 0.2 else ends[-1]
        predicate = random.choice(["", "", "", "predicate=odd, ", "predicate=even, "])
        add(sender, "send", channel, predicate)
        add(receiver, "receive", channel, predicate)
    for name in names:
        add(name, "send", f"y{name}")
    used = [it for it, *_ in ends if f"channel={it}" in str(lines)]
    channels = ["a in", *(f"y{it} out" for it in names)]
    channels += [f"{it} both {random.choice(FIFOS)}" for it in used]
    text = "".join(
        f"""proc {name}(s: bits[8], odd: bits[1], init={{1, 0}}) {{
          even: bits[1] = not(odd)
          {chr(10).join(body)}
          more = xor(s, {random.choice(words[name])})
          keep = next_value(state_element=s, value=more)
          flip = next_value(state_element=odd, value=even)
        }}\n"""
        for name, body in lines.items()
    )
    package = network("; ".join(channels), text)
    for proc in package.entities if shuffle is not None else ():
        proc.nodes = shuffled(proc.nodes, Random(shuffle))
    return package


def shuffled(nodes, random):
    """Return the lines in another order that keeps operands, and each end of a channel, in turn."""
    rank, latest = {}, {}
    for node in nodes:
        end = (node.op, node.attrs[1]) if node.op in ("send", "receive") else node
        earlier = [*node.operands, *latest.get(end, ())]
        rank[node] = max(map(rank.get, earlier), default=0) + random.expovariate(1) ** 3
        latest[end] = [node]
    return sorted(nodes, key=rank.get)


def has_ring(package):
    return Network(package, package.proc()).has_ring


RINGS = [seed for seed in range(30) if has_ring(random_rings(seed, polls=seed % 2))]


@pytest.mark.parametrize("seed", RINGS)
def test_in_a_ring_the_order_of_independent_lines_changes_nothing(seed):
    packages = [random_rings(seed, shuffle, polls=seed % 2) for shuffle in (None, 1, 2)]
    runs = [xopt.evaluate_procs(it, {"a": range(5)}, 12) for it in packages]
    assert runs[0].deadlock is None
    assert runs[0] == runs[1] == runs[2]


def check_stages(seed):
    """Return whether the network runs in one stage, and check that it then runs in more."""
    package, inputs = random_rings(seed, shuffle=seed), {"a": range(200)}
    try:
        one = play(package, inputs, 100).sent
    except xopt.XoptError as error:
        assert "combinational loop" in error.cause
        return False
    expected = numbers(xopt.evaluate_procs(package, inputs, 400))
    for throughput in (1, 0):
        options = {"pipeline_stages": 2 + seed % 3, "worst_case_throughput": throughput}
        more = play(package, inputs, 400, 0.2, seed, delay_model="unit", **options).sent
        for name, values in expected.items():
            assert len(more[name]) >= min(len(one[name]), 8)
            assert all(it[name] == values[: len(it[name])] for it in (one, more))
    return min(map(len, one.values())) >= 8


def test_more_stages_never_deadlock_a_ring_that_runs_in_one():
    assert sum(map(check_stages, range(30))) >= 10


@pytest.mark.parametrize("stages", [1, 2, 3])
def test_a_request_without_a_token_gets_its_reply(run, stages):
    flags = ["--reset", "rst", "--pipeline-stages", stages]
    flags += ["--inputs-for-all-channels", FAULTS / "deadlock.txt"]
    code, out, _ = run("sim", FAULTS / "deadlock.ir", *flags)
    assert (code, out.split()) == (
        0,
        ["result", ":", "{", "bits[16]:0xfff0", "bits[16]:0xffec", "}"],
    )


CLIENT = """proc m(s: bits[8], init={3}) {
  square = umul(s, s)
  cube = umul(square, s)
  asked = send(t, cube, channel=request)
  r = receive(t, channel=reply)
  w = next_value(state_element=s, value=r_d)
}"""
RECEIVE = "r = receive(t, channel=reply)\n"
REPLY_FIRST = CLIENT.replace(RECEIVE, "").replace("square =", RECEIVE + "square =")
OUTSIDE = "request out; reply in"


def served(package, **options):
    """Return the requests that reach a server outside the design, which adds 2 to each."""
    circuit = xopt.Hardware(package, options=CodegenOptions(**options)).simulated.circuit
    clockwork, requests, reply = Clockwork(circuit), [], None
    for _ in range(40):
        ports = {"request_rdy": reply is None, "reply_vld": reply is not None, "reply": reply or 0}
        shown, _ = clockwork.cycle([int(ports[name]) for name in circuit.inputs])
        shown = dict(zip(circuit.outputs, shown, strict=False))
        if reply is None and shown["request_vld"]:
            requests.append(shown["request"])
            reply = (shown["request"] + 2) % 256
        elif shown["reply_rdy"]:
            reply = None
    return requests[:3]


@pytest.mark.parametrize("flops", [{}, BARE])
@pytest.mark.parametrize(("stages", "throughput"), [(1, 1), (3, 1), (3, 0)])
def test_a_ring_may_close_outside_the_top(stages, throughput, flops):
    package = network(OUTSIDE, CLIENT)
    assert numbers(xopt.evaluate_procs(package, {})) == {"request": [27]}
    options = {"pipeline_stages": stages, "worst_case_throughput": throughput, **flops}
    assert served(package, **options) == [27, 69, 23]


def test_without_a_ring_a_send_waits_for_the_receives_above_it():
    package = network(OUTSIDE, REPLY_FIRST)
    assert numbers(xopt.evaluate_procs(package, {"reply": [2]})) == {"request": [27]}
    assert play(package, {"reply": [2]}, 20).sent == {"request": [27]}


def test_a_schedule_that_cannot_keep_the_order_is_refused():
    package, reason = network(OUTSIDE, CLIENT), "the send on `request` cannot be in a later stage"
    tight = {"clock_period_ps": 2, "delay_model": "unit"}
    with pytest.raises(xopt.XoptError, match=f"(?s){reason}.*`reply`.*--worst-case-throughput 2"):
        served(package, **tight)
    assert served(package, **tight, worst_case_throughput=2) == [27, 69, 23]
    ordered = network(OUTSIDE, REPLY_FIRST)
    assert play(ordered, {"reply": [2, 0]}, 20, **tight).sent == {"request": [27, 8]}
    options = CodegenOptions(pipeline_stages=2, delay_model="unit")
    summaries = [
        xopt.Hardware(it, options=options).schedules["m"].summary() for it in (package, ordered)
    ]
    assert [reason in it for it in summaries] == [True, False]


def test_ops_that_exclude_each_other_may_be_in_any_stages():
    package = network(OUTSIDE, """proc m(s: bits[8], init={3}) {
      k = literal(value=3)
      idle = eq(s, k)
      busy = ne(s, k)
      square = umul(s, s)
      cube = umul(square, s)
      far = umul(cube, s)
      asked = send(t, far, predicate=busy, channel=request)
      r = receive(t, predicate=idle, channel=reply)
      w = next_value(state_element=s, value=r_d)
    }""")  # fmt: skip
    options = CodegenOptions(pipeline_stages=3, delay_model="unit")
    stage = xopt.Hardware(package, options=options).schedules["m"].stage
    receive, send = (next(stage[it] for it in stage if it.op == op) for op in ("receive", "send"))
    assert receive < send


def test_a_send_follows_all_that_its_data_waited_for():
    package = network("a in; y out; z out", """proc m(s: bits[8], init={0}) {
      first = send(t, s, channel=y)
      x = receive(first, channel=a)
      second = send(t, x_d, channel=z)
    }""")  # fmt: skip
    cycles = play(package, {"a": range(200)}, 200, 0.5, **BARE).cycles
    assert len(cycles["z"]) > 20
    assert all(y <= z for y, z in zip(cycles["y"], cycles["z"], strict=False))


def test_a_ring_that_waits_for_input_too_is_no_deadlock():
    package = network("a in; b in; question both; answer both", """proc m() {
      r = receive(t, channel=answer)
      x = receive(t, channel=a)
      u = receive(t, channel=b)
      asked = send(t, x_d, channel=question)
    }
    proc server() {
      q = receive(t, channel=question)
      told = send(t, q_d, channel=answer)
    }""")  # fmt: skip
    assert xopt.evaluate_procs(package, {"a": [1], "b": [1, 2, 3]}).deadlock is None


def test_one_channel_under_two_names_is_refused():
    text = (FAULTS / "deadlock.ir").read_text().replace("s(req, resp,", "s(req, resp, resp,")
    text = text.replace("resp: bits[16] out>() {", """resp: bits[16] out, echo: bits[16] out>() {
      chan_interface echo(direction=send, kind=streaming, flow_control=ready_valid)""")  # fmt: skip
    text = text.replace(
        "channel=resp)\n}", "channel=resp)\nt3: token = send(t1, v, channel=echo)\n}"
    )
    with pytest.raises(xopt.XoptError, match="`resp` is both `resp` and `echo` to `s`"):
        xopt.evaluate_procs(xopt.parse(text), {})
