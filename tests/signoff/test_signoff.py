"""The proof of the Verilog: it accepts what codegen writes, and nothing that is damaged."""

import json
import re
from itertools import count
from pathlib import Path
from random import Random

import pytest
import pythondata_cpu_picorv32
import pythondata_cpu_serv
from designs import FOREIGN
from procs import network, numbers, play, random_proc
from support import ROOT, cases, function_of, random_design

import xopt
from xopt import builder as b
from xopt.circuits import fifo, netlist
from xopt.codegen import datapath, functions, stages
from xopt.codegen.verilog.file import VerilogModule
from xopt.interp.program import Program
from xopt.ir.inline import inline
from xopt.ir.node import postorder
from xopt.signoff import prover
from xopt.signoff.graph import WordGraph, stored_type
from xopt.signoff.timeline import Timeline

MAC = function_of(lambda x, y, z: (x * y + z) ^ x, x=8, y=8, z=8)
VALID = {"reset": "rst", "input_valid_signal": "go", "output_valid_signal": "done"}
PIPELINE = {"pipeline_stages": 2, "split_ops": False, **VALID}
NETWORK = network(
    "a in; m both fifo_depth=4; y out",
    """proc p(sum: bits[8], init={5}) {
    r = receive(t, channel=a)
    more = add(sum, r_d)
    s = send(r_t, more, channel=m)
    w = next_value(state_element=sum, value=more)
    }
    proc q() {
    r = receive(t, channel=m)
    s = send(r_t, r_d, channel=y)
    }""",
)
RAM = xopt.parse("""package p
top block ram(clk: clock, we: bits[1], at: bits[12], d: bits[32], q: bits[32]) {
  reg words(bits[32][4096])
  we: bits[1] = input_port(name=we)
  at: bits[12] = input_port(name=at)
  d: bits[32] = input_port(name=d)
  words: bits[32][4096] = register_read(register=words)
  old: bits[32] = array_index(words, indices=[at])
  new: bits[32][4096] = array_update(words, d, indices=[at])
  stored: () = register_write(new, register=words, load_enable=we)
  q: () = output_port(old, name=q)
}""")
DELAY = network(
    "a in; y out",
    """proc p(mem: bits[8][4], at: bits[8], init={[1, 2, 3, 4], 0}) {
    r = receive(t, channel=a)
    old = array_index(mem, indices=[at])
    s = send(r_t, old, channel=y)
    new: bits[8][4] = array_update(mem, r_d, indices=[at])
    w = next_value(state_element=mem, value=new)
    v = next_value(state_element=at, value=r_d)
    }""",
)
TABLE = function_of(
    lambda i: b.array_index(b.array(*[b.literal(n, 8) for n in range(3, 195, 3)]), i), i=6
)
TIMER = xopt.load(ROOT / "examples" / "timer.ir")


def hardware(design, target="asic", **options):
    return xopt.Hardware(design, target=target, options=xopt.CodegenOptions(**options))


def assert_proved(made):
    proof = xopt.prove_verilog(made)
    assert proof.status == "proved", proof.summary()


def damaged(made, pattern, wrong):
    text, found = re.subn(pattern, wrong, made.verilog, count=1)
    assert found, made.verilog
    return xopt.prove_verilog(made, text)


# fmt: off
DAMAGE = {
    "an operator": (MAC, {}, r" \+ ", " - "),
    "a width": (MAC, PIPELINE, r"reg \[7:0\] p1_z", "reg [6:0] p1_z"),
    "a port's width": (MAC, {}, r"\[7:0\] z", "[8:0] z"),
    "one input in billions": (function_of(lambda x, y: x + y, x=32, y=32), {}, r"x \+ y", "x + y + (x * 3 == 32'h9abcdef1)"),
    "an x": (MAC, {}, r"\^ x", "^ (y == 77 ? 8'bx : x)"),
    "a stage too few": (MAC, PIPELINE, "p1_z <= p0_z", "p1_z <= z"),
    "a valid too early": (MAC, PIPELINE, "p2_valid <= p1_valid", "p2_valid <= p0_valid"),
    "a load enable": (MAC, PIPELINE, r"if \(p1_valid\)", "if (p0_valid)"),
    "a reset value": (NETWORK, {"reset": "rst"}, "sum <= 8'd5", "sum <= 8'd4"),
    "an initial value": (NETWORK, {}, "sum = 8'd5", "sum = 8'd4"),
    "a missing initial value": (NETWORK, {}, "sum = 8'd5;", ""),
    "a reset's polarity": (TIMER, {}, r"if \(rst\)", "if (!rst)"),
    "an asynchronous reset": (MAC, PIPELINE, r"clk\)(\s+if \(rst\) p2_valid)", r"clk or posedge rst)\1"),
    "a ready": (NETWORK, {"reset": "rst"}, r"push_ready = ~full \| pop_ready", "push_ready = 1'b1"),
    "a FIFO's depth": (NETWORK, {"reset": "rst"}, "count != 3'd4", "count != 3'd5"),
    "a connection": (NETWORK, {}, r"\.push_data\(more\)", ".push_data(sum)"),
    "a memory's address": (NETWORK, {}, r"slots\[tail\] <=", "slots[head] <="),
    "a memory's write enable": (RAM, {}, r"if \(we\)", "if (1)"),
    "one word of a memory": (RAM, {}, r"if \(we\)", "if (we && at != 12'd2741)"),
    "a memory's asynchronous reset": (DELAY, {"reset": "rst", "reset_asynchronous": True}, r"mem\[2\] <= 8'd3", "mem[2] <= 8'd2"),
    "a table in logic": (TABLE, {}, "8'h7b", "8'h7a"),
    "a table in a ROM": (TABLE, {"target": "fpga"}, "8'h7b", "8'h7a"),
}
# fmt: on


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_refuted(name):
    design, options, pattern, wrong = DAMAGE[name]
    assert_proved(made := hardware(design, **options))
    proof = damaged(made, pattern, wrong)
    assert proof.status == "refuted", proof.summary()
    assert not proof


def test_a_counterexample_shows_the_difference():
    proof = damaged(hardware(MAC), r" \+ ", " - ")
    (x,), (y,), (z,) = (proof.counterexample[port] for port in "xyz")
    right, wrong = ((x * y + sign * z) % 256 ^ x for sign in (1, -1))
    assert f"`out` is {wrong:#x} in the Verilog, and should be {right:#x}" in proof.summary()


def test_a_long_counterexample_is_printed_from_its_end():
    proof = xopt.Signoff("refuted", "it differs", {"x": range(100)})
    assert proof.summary().endswith(f"x: ..., {', '.join(map(hex, range(68, 100)))}")


def test_damage_that_takes_too_long_to_show_is_undecided():
    proof = damaged(hardware(TIMER), r"count \+ 32'd1", "count + 32'd1 + count[31]")
    assert proof.summary().startswith("Verilog NOT proved (undecided): ")
    assert "`count` differs in some state" in proof.detail


def test_a_reset_that_needs_a_clock_is_not_proved():
    """It would show only if the reset came and went between two edges."""
    made = hardware(function_of(lambda x: ~x, x=2), **PIPELINE, reset_asynchronous=True)
    proof = damaged(made, " or posedge rst", "")
    assert proof.status == "undecided"
    assert "the asynchronous reset of `p0_valid` differs" in proof.detail


def test_verilog_that_cannot_be_read_is_undecided():
    proof = damaged(hardware(TIMER), "posedge clk", "negedge clk")
    assert proof.status == "undecided"
    assert re.match(r"timer.v:\d+.*falling edge", proof.detail)


def test_an_edit_that_changes_nothing_is_proved():
    assert damaged(hardware(MAC), r" \+ z", " - ~z - 8'd1")


# fmt: off
FLAGS = [
    {}, {"reset": None}, {"reset_active_low": True, "reset_asynchronous": True}, {"reset_data_path": False, "initial_values": False},
    {"flop_inputs": False, "flop_outputs": False}, {"flop_inputs_kind": "skid", "flop_outputs_kind": "zerolatency"},
    {"idle_in_reset": True, "split_tuple_ports": True, "target": "fpga"}, {"pipeline_stages": 4, "worst_case_throughput": 0},
]
# fmt: on


@pytest.mark.parametrize("flags", FLAGS, ids=lambda it: "-".join(it))
def test_every_flag_is_proved(flags):
    pair = function_of(
        lambda p: b.tuple_(b.tuple_index(p, 0) * b.tuple_index(p, 1), p),
        p=xopt.tuple_of(xopt.bits(8), xopt.bits(8)),
    )
    assert_proved(hardware(pair, **VALID | {"pipeline_stages": 3} | flags))
    for design in NETWORK, random_proc(len(str(flags)), polls=True):
        assert_proved(hardware(design, **{"reset": "rst"} | flags))


@cases("procs")
def test_the_procs_of_the_corpus_are_proved(case):
    assert_proved(hardware(xopt.load(case / "input.ir"), reset="rst"))


@pytest.mark.parametrize(
    ("path", "top"),
    [
        (f"{pythondata_cpu_serv.data_location}/rtl/serv_rf_top.v", None),
        (f"{pythondata_cpu_picorv32.data_location}/picorv32.v", "picorv32"),
    ],
    ids=["serv", "picorv32"],
)
def test_a_processor_is_proved(path, top):
    assert_proved(hardware(xopt.read_verilog(path, top).to_package()))


def test_a_register_that_is_never_loaded_is_proved():
    never = "never: bits[1] = literal(value=0)\n  stored: () = register_write(following, register=count, load_enable=never)"
    text = re.sub(r"stored: .*", never, str(TIMER)).replace(", reset_value=0", "")
    assert_proved(hardware(xopt.parse(text)))


def test_a_foreign_function_is_taken_to_be_its_body():
    made = hardware(xopt.parse(FOREIGN).with_top("caller"))
    assert "if your own modules compute" in xopt.prove_verilog(made).summary()
    assert_proved(made)
    assert damaged(made, r"\.x\(x\)", ".x(~x)").status == "refuted"
    assert damaged(made, "endmodule", "unknown u (.y(out));\nendmodule").status == "undecided"


def test_the_verdict_states_its_conditions():
    proof = xopt.prove_verilog(hardware(NETWORK, reset="rst", initial_values=False))
    assert proof.detail.endswith("after a reset, if each input holds its offer until it is taken")


def multiplier_of_gates(width):
    """Return the function, and Verilog for it in which each full adder is an instance."""
    x, y, lines = b.param("x", width), b.param("y", width), []
    total = [(b.literal(0, 1), "1'b0")] * width
    for i in range(width):
        carry = b.literal(0, 1), "1'b0"
        for j in range(i, width):
            (p, q, r), texts = zip(
                total[j], (x[j - i] & y[i], f"x[{j - i}] & y[{i}]"), carry, strict=True
            )
            total[j] = b.xor(p, q, r), f"s{i}_{j}"
            carry = b.or_(p & q, r & (p ^ q)), f"c{i}_{j}"
            lines.append(
                f"wire s{i}_{j}, c{i}_{j}; adder u{i}_{j} ({', '.join(texts)}, s{i}_{j}, c{i}_{j});"
            )
    nodes, texts = zip(*reversed(total), strict=True)
    text = f"""module f(input [{width - 1}:0] x, y, output [{width - 1}:0] out);
    {" ".join(lines)} assign out = {{{", ".join(texts)}}}; endmodule
    module adder(input p, q, r, output s, c); assign s = r ^ (q ^ p); assign c = (q ^ p) & r | q & p; endmodule"""
    return hardware(xopt.Function("f", [x, y], b.concat(*nodes))), text


def test_gates_in_submodules_need_no_solver(monkeypatch):
    made, text = multiplier_of_gates(24)
    monkeypatch.setattr(prover, "cut", None)
    assert xopt.prove_verilog(made, text)
    assert xopt.prove_verilog(made)


def test_gates_of_another_shape_and_with_other_names_are_proved():
    made, text = multiplier_of_gates(12)
    assert xopt.prove_verilog(made, text.replace("(q ^ p) & r", "(q | p) & r"))
    assert xopt.prove_verilog(made, text.replace("(q ^ p) & r", "q & r")).status == "refuted"


@pytest.mark.parametrize("seed", range(4))
def test_the_normal_form_keeps_every_value(seed):
    """Both sides of a proof go through it, so a fault in it could hide one in the Verilog."""
    for number in range(40 * seed, 40 * seed + 40):
        ops = ("and", "or", "xor", "not", "nand", "nor") if number % 4 == 0 else ()
        design, graph, random = (
            inline(random_design(number, 24, ops=ops)),
            WordGraph(),
            Random(number),
        )
        timeline = Timeline(graph)
        for param in design.params:  # an array is a memory
            timeline.fix(param, 0, graph.variable(param, stored_type(param.type)))
        forms = {it: graph.flat(timeline.at(it)) for it in postorder([design.result]) if it.width}
        nodes = postorder(
            [*design.params, *map(timeline.at, design.params), *forms, *forms.values()]
        )
        program = Program(nodes)
        steps = program.compile(nodes)
        for _ in range(16):
            for param in design.params:
                program[param] = program[timeline.at(param)] = random.getrandbits(param.width)
            program.run(steps)
            assert all(program[node] == program[form] for node, form in forms.items()), number


def test_a_pipeline_that_skips_a_register_is_refuted(monkeypatch):
    """The Verilog agrees with the circuit here, and both are wrong."""
    read = datapath.Datapath.read
    monkeypatch.setattr(
        datapath.Datapath,
        "read",
        lambda self, node, reader: (
            self.copies[node][0] if node.attrs == ("z",) else read(self, node, reader)
        ),
    )
    assert xopt.prove_verilog(hardware(MAC, **PIPELINE)).status == "refuted"


def test_a_wrong_valid_is_not_proved(monkeypatch):
    monkeypatch.setattr(functions, "handshake", lambda net, signal, options: ~signal)
    assert "`done` is not proved" in xopt.prove_verilog(hardware(MAC, **PIPELINE)).detail


def test_a_valid_that_is_high_in_reset_is_not_proved(monkeypatch):
    monkeypatch.setattr(functions, "handshake", lambda net, signal, options: signal)
    proof = xopt.prove_verilog(hardware(MAC, **PIPELINE, idle_in_reset=True))
    assert proof.detail == "`done` is not proved to be low during reset"


def test_a_fifo_that_is_left_out_is_not_proved(monkeypatch):
    monkeypatch.setattr(fifo.Fifo, "with_options", lambda self, _: self._replace(depth=0))
    assert "channel `m`" in xopt.prove_verilog(hardware(NETWORK)).detail


def test_a_proc_that_computes_something_else_is_not_proved(monkeypatch):
    copy = netlist.Netlist.copy

    def subtracting(self, node, operands, *rest):
        return operands[0] - operands[1] if node.op == "add" else copy(self, node, operands, *rest)

    monkeypatch.setattr(netlist.Netlist, "copy", subtracting)
    assert "`add` is not proved" in xopt.prove_verilog(hardware(NETWORK)).detail


FORK = network(
    "a in; y out; z out",
    """proc p(sum: bits[8], init={5}) {
    r = receive(t, channel=a)
    odd = ult(r_d, sum)
    scaled = umul(r_d, sum)
    more = add(scaled, r_d)
    s = send(r_t, more, predicate=odd, channel=y)
    u = send(r_t, sum, channel=z)
    v = send(u, more, channel=z)
    w = next_value(state_element=sum, value=more)
    }""",
)
FORK_FLAGS = {
    "pipeline_stages": 2,
    "worst_case_throughput": 0,
    "split_ops": False,
    "flop_outputs": False,
}


def without_a_term(monkeypatch, which):
    """Make codegen forget one term of one condition. Return how many terms there were."""
    seen = count()

    def forgetful(gate):
        def build(*terms):
            if sum(it.value is None for it in terms) < 2:
                return gate(*terms)
            return gate(*[it for it in terms if it.value is not None or next(seen) != which])

        return build

    for module in (stages, fifo):
        for name in ("all_of", "any_of"):
            monkeypatch.setattr(module, name, forgetful(getattr(netlist, name)))
    made = hardware(FORK, **FORK_FLAGS)
    return made, next(seen)


def test_handshakes_that_lack_a_term_are_proved_only_if_they_still_work(monkeypatch):
    inputs = {"a": [Random(i).getrandbits(8) for i in range(40)]}
    values = {"a": [xopt.Value(xopt.bits(8), it) for it in inputs["a"]]}
    wanted, rejected = numbers(xopt.evaluate_procs(FORK, values, 40)), 0
    terms = without_a_term(monkeypatch, None)[1]
    for which in range(terms):
        if xopt.prove_verilog(without_a_term(monkeypatch, which)[0]):
            without_a_term(monkeypatch, which)
            assert play(FORK, inputs, 600, 0.4, **FORK_FLAGS).sent == wanted, which
        else:
            rejected += 1
    assert rejected > terms // 2


def test_build_says_what_was_proved(run):
    code, _, said = run("build", "add.ir", "-o", "out", "--cycles", 4, "--json", "out.json")
    assert code == 0
    assert "Verilog proved: for all inputs, `out` is the result of `f`" in said
    assert json.loads(Path("out.json").read_text())["hardware"]["proof"] == "proved"
    assert "Verilog proved" in Path("out/report.html").read_text()


def test_build_without_proofs_says_so(run):
    code, _, said = run(
        "build", "add.ir", "-o", "out", "--cycles", 4, "--json", "out.json", "--no-prove"
    )
    assert code == 0
    assert "Verilog NOT proved (skipped)" in said
    assert json.loads(Path("out.json").read_text())["hardware"]["proof"] == "skipped"
    assert "Verilog proved" not in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    ("wrong", "status", "exit_code"),
    [("x + y + (x * y == 16'd65025)", "refuted", 1), ("x + y +", "undecided", 0)],
)
def test_build_writes_no_verilog_that_is_refuted(run, monkeypatch, wrong, status, exit_code):
    """Amaranth's simulation does not see the text, so only the proof can object."""
    text = VerilogModule.text.fget
    monkeypatch.setattr(
        VerilogModule, "text", property(lambda it: text(it).replace("x + y", wrong))
    )
    code, _, said = run(
        "build",
        "add.ir",
        "-o",
        "out",
        "--cycles",
        4,
        "--json",
        "out.json",
        "--simulator",
        "amaranth",
    )
    assert (code, status in said.lower()) == (exit_code, True)
    assert json.loads(Path("out.json").read_text())["hardware"]["proof"] == status
    assert Path("out/add.v").exists() == Path("out/add.opt.ir").exists() == (not exit_code)


def test_the_reset_of_a_vast_memory_is_undecided_at_once():
    package = xopt.parse(f"""package p
    chan at(bits[15], id=0, kind=streaming, ops=receive_only, flow_control=ready_valid)
    chan word(bits[15], id=1, kind=streaming, ops=send_only, flow_control=ready_valid)
    top proc ram(m: bits[15][20000], init={{{[0] * 20_000}}}) {{
      m: bits[15][20000] = state_read(state_element=m)
      start: token = literal(value=token)
      got: (token, bits[15]) = receive(start, channel=at)
      i: bits[15] = tuple_index(got, index=1)
      old: bits[15] = array_index(m, indices=[i])
      sent: token = send(start, old, channel=word)
      new: bits[15][20000] = array_update(m, i, indices=[i])
      kept: () = next_value(state_element=m, value=new)
    }}""")
    verdict = xopt.prove_verilog(xopt.Hardware(package, options=xopt.CodegenOptions(reset="rst")))
    assert verdict.status == "undecided" and "20000 words with a reset" in verdict.detail
