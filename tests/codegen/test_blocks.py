"""Blocks in the interpreter and as hardware, and foreign functions."""

import subprocess
from random import Random

import pytest
from designs import COUNTER, FOREIGN
from procs import numbers
from support import SIMULATORS, header, needs

import xopt

INPUTS = {"step": [1, 1, 0, 1, 1, 1], "rst": [0, 0, 0, 0, 1, 0]}


@pytest.mark.parametrize("simulator", SIMULATORS[:2])
@pytest.mark.parametrize(
    ("change", "reset", "counts"),
    [
        ("none", INPUTS["rst"], [7, 8, 9, 9, 10, 7]),
        ("asynchronous", INPUTS["rst"], [7, 8, 9, 9, 7, 7]),
        ("active_low", [1, 1, 1, 1, 0, 1], [7, 8, 9, 9, 10, 7]),
    ],
)
def test_registers_load_and_reset(simulator, change, reset, counts):
    package, inputs = (
        xopt.parse(COUNTER.replace(f"{change}=false", f"{change}=true")),
        INPUTS | {"rst": reset},
    )
    expected = {"n": counts, "late": [0, *counts[:-1]]}
    assert numbers(xopt.evaluate_block(package, inputs)) == expected
    assert numbers(xopt.simulate_block(package, inputs, simulator=simulator)) == expected


def test_build_compares_every_port_and_a_wrong_block_is_a_mismatch():
    package = xopt.parse(COUNTER)
    built = xopt.build(package, cycles=40)
    assert (built.comparison.mismatch, built.comparison.compared) == (
        None,
        "every port on every cycle",
    )
    assert header(built.verilog) == "delayed(clk, rst, step, n, late)"
    wrong = xopt.parse(
        COUNTER.replace("register_write(got,", "register_write(got, load_enable=step,")
    )
    assert xopt.compare(package, wrong, simulator="amaranth", cycles=4).mismatch.port == "late"


def fifo_block(depth, bypass, registered_push, registered_pop):
    pins = {
        "rst": 1,
        "push_data": 8,
        "push_valid": 1,
        "pop_ready": 1,
        "pop_data": 8,
        "pop_valid": 1,
        "push_ready": 1,
    }
    lines = [
        f"package p block f(clk: clock, {', '.join(f'{pin}: bits[{n}]' for pin, n in pins.items())}) {{",
        f"instantiation q(data_type=bits[8], depth={depth}, bypass={bypass}, register_push_outputs={registered_push}, register_pop_outputs={registered_pop}, kind=fifo)",
    ]
    for i, (pin, n) in enumerate(pins.items()):
        if i < 4:
            lines += [
                f"{pin}: bits[{n}] = input_port(name={pin})",
                f"n{i}: () = instantiation_input({pin}, instantiation=q, port_name={pin})",
            ]
        else:
            lines += [
                f"n{i}: bits[{n}] = instantiation_output(instantiation=q, port_name={pin})",
                f"{pin}: () = output_port(n{i}, name={pin})",
            ]
    return xopt.parse("\n".join([*lines, "}"]))


@needs("iverilog")
def test_the_verilog_of_a_fifo_with_registered_outputs_runs():
    package = fifo_block(2, "false", "true", "true")
    inputs = {"rst": [1, 0], "push_data": range(8), "push_valid": [1], "pop_ready": [0, 0, 0, 1]}
    result = xopt.simulate_block(package, inputs, simulator="icarus")
    assert result.outputs == xopt.evaluate_block(package, inputs).outputs


def test_a_fifo_waits_for_the_clock_though_its_block_has_an_asynchronous_reset():
    heading, body = str(fifo_block(2, "false", "true", "false")).split("{\n", 1)
    reset = '#![reset(port="rst", asynchronous=true, active_low=false)]'
    package = xopt.parse(f"{heading}{{\n{reset}\n{body}")
    inputs = {"rst": [0, 0, 1, 1], "push_data": [7], "push_valid": [1, 0], "pop_ready": [0]}
    assert numbers(xopt.evaluate_block(package, inputs))["pop_valid"] == [0, 1, 1, 0]


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
@pytest.mark.parametrize("mode", range(8))
def test_a_fifo_behaves_like_a_list(depth, mode):
    bypass, registered_push, registered_pop = mode & 1, mode >> 1 & 1, mode >> 2
    random = Random(mode)
    rows = [
        (
            random.random() < 0.03,
            random.randrange(256),
            random.random() < 0.6,
            random.random() < 0.5,
        )
        for _ in range(200)
    ]
    inputs = dict(
        zip(["rst", "push_data", "push_valid", "pop_ready"], zip(*rows, strict=True), strict=True)
    )
    seen = numbers(
        xopt.evaluate_block(fifo_block(depth, bypass, registered_push, registered_pop), inputs)
    )
    queue = []  # each value, and the first cycle in which it may leave
    for cycle, (reset, data, offered, wanted) in enumerate(rows):
        room = len(queue) < depth or (wanted and not registered_push and seen["pop_valid"][cycle])
        queue += [(data, cycle + registered_pop + 1 - bypass)] * (offered and room)
        valid = bool(queue) and queue[0][1] <= cycle
        assert seen["push_ready"][cycle] == room
        if registered_pop and not bypass:  # XLS's model may show a value a cycle later still
            assert seen["pop_valid"][cycle] <= valid
            valid = seen["pop_valid"][cycle]
        assert seen["pop_valid"][cycle] == valid
        assert not valid or seen["pop_data"][cycle] == queue[0][0]
        queue = [] if reset else queue[valid and wanted :]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (COUNTER.replace("output_port(now,", "output_port(more,").replace("literal(value=1)", "zero_ext(step, new_bit_count=4)").replace("b: () = instantiation_input(step", "low: bits[1] = or_reduce(got)\nb: () = instantiation_input(low"), "combinational loop through inner__step -> inner__n -> inner.n"),
        (COUNTER.replace("b: () = inst", "// "), "instantiation `inner` has nothing connected to its input `step`"),
        (COUNTER.replace('port="rst"', 'port="n"'), "the reset `n` is no input of bits"),
    ],
    ids=["loop", "unconnected", "reset"],
)  # fmt: skip
def test_a_block_that_is_no_circuit_is_refused(text, message):
    with pytest.raises(xopt.XoptError, match=rf"<text>:\d+:\d+: {message}"):
        xopt.to_verilog(xopt.parse(text))


@needs("iverilog")
@pytest.mark.parametrize("top", ["caller", "holder"])
def test_a_foreign_function_is_the_users_own_verilog(tmp_path, top):
    built = xopt.build(xopt.parse(FOREIGN), top, cycles=10)
    assert built.comparison.mismatch is None
    (tmp_path / "design.v").write_text(built.verilog + built.comparison.testbench())
    for body, code in ("{b, a}", 0), ("{a, b}", 1):
        (tmp_path / "own.v").write_text(
            f"module swapper(input [3:0] a, b, output [7:0] y); assign y = {body}; endmodule"
        )
        script = "iverilog design.v own.v && vvp -n a.out"
        assert (
            subprocess.run(script, shell=True, cwd=tmp_path, capture_output=True).returncode == code
        )


def test_a_foreign_function_has_the_delay_and_the_ports_that_it_declares():
    options = xopt.CodegenOptions(pipeline_stages=1)
    assert xopt.Hardware(xopt.parse(FOREIGN).function("caller"), options=options).schedules[
        "caller"
    ].delays_ps == (70,)
    with pytest.raises(xopt.XoptError, match=r"has \{x.2\}; use fn, x, x.0"):
        xopt.to_verilog(xopt.parse(FOREIGN.replace("x.1", "x.2")).function("caller"))
