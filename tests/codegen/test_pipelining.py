"""Schedules, split ops, and the hardware of pipelined functions."""

import re
import subprocess
from itertools import product
from random import Random

import pytest
from support import CORPUS, SIMULATORS, function_of, header, needs, recorded, results

import xopt
from xopt import CodegenOptions
from xopt import builder as b
from xopt.circuits.netlist import ON
from xopt.codegen import functions, splitting
from xopt.codegen.scheduling.problem import Problem
from xopt.codegen.splitting import halved_adder, split_op
from xopt.mapping import division
from xopt.mapping.division import DIVISIONS, long_division
from xopt.mapping.forms import Form
from xopt.proof.answers import Answers
from xopt.timing.library import named_library


def schedule(design, **options):
    (found,) = xopt.Hardware(design, options=CodegenOptions(**options)).schedules.values()
    return found


def small_graph(seed):
    random = Random(seed)
    nodes = [b.param(name, random.choice([1, 4, 16])) for name in "xy"]
    for _ in range(7):
        x, y = random.choice(nodes[-3:]), random.choice(nodes)
        nodes.append(
            random.choice([b.umul, b.smul])(x, y, random.choice([1, 3, 8, 20]))
            if random.random() < 0.6
            else b.shll(x, y)
        )
    return xopt.Function("f", nodes[:2], b.concat(nodes[-1], random.choice(nodes)))


def flops(design, found):
    problem = Problem(Form(design), named_library("asap7"))
    stage = dict(zip(problem.nodes, found.stage.values(), strict=True))
    return sum(bits * len(problem.crossings(stage, it)) for it, bits in problem.bits.items())


@pytest.mark.parametrize("seed", range(20))
def test_the_period_and_the_registers_are_the_least_of_all_schedules(seed):
    design = small_graph(seed)
    problem = Problem(Form(design), named_library("asap7"))
    free, costs = problem.nodes[2:-1], []
    for choice in product(range(3), repeat=len(free)):
        stage = dict(zip(problem.nodes, (0, 0, *choice, 2), strict=True))
        if all(stage[x] <= stage[node] for node in free for x in node.operands):
            bits = sum(
                problem.bits[x] * max([stage[it] - stage[x] for it in problem.users[x]], default=0)
                for x in stage
            )
            costs.append((max(problem.arrivals(stage).values()), bits))
    hardware = xopt.Hardware(
        design,
        options=CodegenOptions(
            pipeline_stages=3, split_ops=False, flop_inputs=False, flop_outputs=False
        ),
    )
    found = hardware.schedules["f"]
    assert (max(found.delays_ps), flops(design, found)) == min(costs)
    assert hardware.to_json()["register_bits"] == sum(found.register_bits)
    loose = min(costs)[0] * 3 // 2 + 1
    relaxed = schedule(design, pipeline_stages=3, clock_period_ps=loose, split_ops=False)
    assert flops(design, relaxed) == min(bits for period, bits in costs if period <= loose)


CHAIN = function_of(lambda x, y: ((x * y + x) * y + x) * y, x=8, y=8)


def test_a_period_alone_takes_the_fewest_stages():
    assert schedule(CHAIN, clock_period_ps=2, delay_model="unit").delays_ps == (2, 2, 1)
    assert (
        schedule(CHAIN, clock_period_ps=4, clock_margin_percent=50, delay_model="unit").stages == 3
    )


@pytest.mark.parametrize("asked", [{"clock_period_ps": 1}, {"clock_period_ps": 150, "pipeline_stages": 2, "clock_margin_percent": 10}])  # fmt: skip
def test_an_impossible_request_gets_the_path_and_requests_that_work(asked):
    with pytest.raises(xopt.XoptError, match=r"does not fit.*\n  path: \S+ \(\d+ ps\)") as refusal:
        schedule(CHAIN, **asked)
    advice = re.findall(r"--([a-z-]+) (\d+)", str(refusal.value))
    assert advice
    for flag, number in advice:
        assert schedule(CHAIN, **asked | {flag.replace("-", "_"): int(number)})
    with pytest.raises(xopt.XoptError):
        schedule(CHAIN, **asked | {"clock_period_ps": int(advice[0][1]) * 3 // 4})


def test_a_clock_that_one_gate_just_misses_gets_the_fastest_pipeline_and_a_note():
    design = function_of(lambda x, y: (x ^ y) & (x ^ b.concat(y[:4], y[4:])), x=8, y=8)
    with pytest.raises(xopt.XoptError, match="this works") as refusal:
        schedule(design, clock_period_ps=1)
    shortest = refusal.value.shortest_period_ps
    found = schedule(design, clock_period_ps=shortest - 1)
    assert max(found.delays_ps) == shortest and "may be missed" in found.note


def proved_division(node):
    form = Form.of(xopt.Function("f", node.operands, node)).changed([long_division(node)])
    assert form.proved(Answers()) is form
    return form.entity.result


SPLITS = [
    *((split_op, op) for op in (b.and_reduce, b.or_reduce, b.xor_reduce, b.encode)),
    *((split_op, op) for op in (b.eq, b.ne, b.shll, b.shrl, b.shra)),
    *((split_op, op) for op in (b.ult, b.ule, b.ugt, b.uge, b.slt, b.sle, b.sgt, b.sge)),
    *((proved_division, getattr(b, op)) for op in DIVISIONS),
    (split_op, lambda x, y: b.one_hot_sel(x[:5], [x, y, ~x, -y, x + y][: min(5, x.width)])),
    (split_op, lambda x, y: b.sel(x, [x, y, ~x, -y, x + y], y - 1)),
    (split_op, lambda x, y: b.sel(x[:2], [x, y, ~x, -y])),
    (split_op, lambda x, y: b.priority_sel(x[:3], [x, y, ~x], -y)),
    (split_op, lambda x, y: b.dynamic_bit_slice(x, y, 2)),
    (split_op, lambda x, y: b.bit_slice_update(x, y, y[:2])),
    (split_op, lambda x: b.decode(x, 9)),
    (split_op, lambda x: b.one_hot(x, True)),
    (split_op, lambda x, y: b.array_index(b.array(x, y, ~x), y)),
    (split_op, lambda x, y: b.array_update(b.array(x, y, ~x), -y, x)),
    (split_op, lambda x, y: b.array_slice(b.array(x, y, ~x), y, 2)),
    (halved_adder, lambda x, y: x + y),
    (halved_adder, lambda x, y: x - y),
    (halved_adder, lambda x: -x),
]


@pytest.mark.parametrize(("split", "op"), SPLITS)
def test_a_split_op_equals_the_whole_one(split, op):
    for width in (4, 9) if split is proved_division else (4, 5, 6, 33):
        whole = function_of(op, x=width, y=width)
        parts = xopt.Function("f", whole.params, split(whole.result))
        calls = (
            list(product(range(1 << width), repeat=2))
            if width < 6
            else xopt.random_calls(whole, 300)
        )
        assert xopt.evaluate(parts, calls) == xopt.evaluate(whole, calls)


@pytest.mark.parametrize(
    ("op", "owner", "name", "wrong"),
    [
        (b.shll, splitting, "split_op", lambda node: b.xor(*node.operands)),
        (b.udiv, division, "choose", lambda bit, then, otherwise: then),
    ],
)
def test_a_wrong_split_is_not_made(op, owner, name, wrong, monkeypatch):
    monkeypatch.setattr(owner, name, wrong)
    design, options = function_of(op, x=8, y=8), CodegenOptions(pipeline_stages=3)
    calls = xopt.random_calls(design, 20)
    outcomes = xopt.simulate(design, calls, options=options, simulator="amaranth").outcomes
    assert outcomes == xopt.evaluate(design, calls)


@pytest.mark.parametrize("target", ["asic", "fpga"])
@pytest.mark.parametrize("op", [lambda x, y: b.smul(x, y, 32), b.udiv])
def test_a_stage_can_end_inside_one_op(op, target):
    design = function_of(op, x=16, y=16)
    whole, split = (
        xopt.Hardware(
            design, target=target, options=CodegenOptions(pipeline_stages=4, split_ops=it)
        ).schedules["f"]
        for it in (False, True)
    )
    assert max(split.delays_ps) < {"asic": 0.5, "fpga": 0.85}[target] * max(whole.delays_ps)
    options = CodegenOptions(pipeline_stages=4)
    calls = xopt.random_calls(design, 10)
    assert xopt.simulate(design, calls, target=target, options=options).outcomes == xopt.evaluate(
        design, calls
    )


@pytest.mark.parametrize("simulator", SIMULATORS[:2])
def test_a_pipeline_gives_xls_results(simulator):
    design, calls, expected = recorded(CORPUS / "designs" / "sobel")
    run = xopt.simulate(
        design, calls[:12], simulator=simulator, options=CodegenOptions(pipeline_stages=3)
    )
    assert results(run.outcomes) == expected[:12]


CONTROL = {"reset": "rst", "input_valid_signal": "go", "output_valid_signal": "done"}


@pytest.mark.parametrize(("count", "flop_inputs", "flop_outputs"), list(product([1, 3], [False, True], [False, True])))  # fmt: skip
def test_latency_is_as_xls_counts_it(count, flop_inputs, flop_outputs):
    options = CodegenOptions(
        pipeline_stages=count, flop_inputs=flop_inputs, flop_outputs=flop_outputs, **CONTROL
    )
    (trace,) = xopt.simulate(CHAIN, [[3, 2]], simulator="amaranth", options=options).waves.values()
    done = trace.column("done").index(1)
    assert done - trace.column("go").index(1) == count - 1 + flop_inputs + flop_outputs
    assert trace.column("out")[done] == 42


@pytest.mark.parametrize("simulator", SIMULATORS[:2])
@pytest.mark.parametrize(("low", "asynchronous"), [(False, False), (True, True)])
def test_a_reset_in_mid_run_loses_what_is_under_way(simulator, low, asynchronous):
    design = function_of(
        lambda t, x, y: b.tuple_(b.assert_(t, b.ne(x, 0), "zero"), x * y + x),
        t=xopt.TOKEN,
        x=8,
        y=8,
    )
    options = CodegenOptions(
        pipeline_stages=2,
        reset_active_low=low,
        reset_asynchronous=asynchronous,
        reset_data_path=low,
        **CONTROL,
    )
    comparison = xopt.compare(design, design, cycles=40, simulator=simulator, options=options)
    assert (comparison.mismatch, comparison.failed_asserts) == (None, ("zero",))
    assert comparison.waves["after"].column("rst").count(not low) == 2
    assert (
        "posedge clk or negedge rst" in xopt.to_verilog(design, options=options)
    ) == asynchronous


def test_a_valid_signal_that_ignores_reset_is_a_mismatch(monkeypatch):
    load = functions.Netlist.load
    monkeypatch.setattr(
        functions.Netlist, "load", lambda net, q, d, on=ON, **_: load(net, q, d, on, reset=False)
    )
    options = CodegenOptions(pipeline_stages=2, **CONTROL)
    assert (
        xopt.compare(CHAIN, CHAIN, cycles=20, simulator="amaranth", options=options).mismatch.port
        == "done"
    )


def test_different_latencies_are_compared_as_streams():
    longer = function_of(lambda x, y: ~~(((x * y + x) * y + x) * y), x=8, y=8)
    options = CodegenOptions(clock_period_ps=2, delay_model="unit")
    comparison = xopt.compare(CHAIN, longer, cycles=20, simulator="amaranth", options=options)
    assert (comparison.mismatch, comparison.compared) == (None, "the stream of results")


@needs("iverilog")
def test_the_testbench_passes_the_design_and_fails_another(tmp_path):
    options = CodegenOptions(pipeline_stages=2, split_tuple_ports=True, **CONTROL)
    p = b.param("p", xopt.tuple_of(xopt.bits(3), xopt.tuple_of(xopt.bits(0), xopt.bits(8))))
    x, y = b.tuple_index(b.tuple_index(p, 1), 1), b.param("y", 8)
    right, wrong = (
        xopt.Function("f", [p, y], b.tuple_(b.tuple_index(p, 0), it)) for it in (x + y, x - y)
    )
    built = xopt.build(xopt.Package.of(right), options=options, cycles=20)
    assert built.comparison.mismatch is None
    assert header(built.verilog) == "f(clk, rst, go, p_0, p_1_1, y, out_0, out_1, done)"
    (tmp_path / "tb.v").write_text(built.comparison.testbench())
    for text, code, said in (
        (built.verilog, 0, "PASS"),
        (xopt.to_verilog(wrong, options=options), 1, "out_1 is"),
    ):
        (tmp_path / "f.v").write_text(text)
        done = subprocess.run(
            "iverilog f.v tb.v && vvp -n a.out",
            shell=True,
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, said in done.stdout) == (code, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pipeline_stages": 10**9}, "must be from 1 to"),
        ({"generator": "combinational", "pipeline_stages": 2}, "has no stages"),
        ({"input_valid_signal": "go"}, "needs --pipeline-stages"),
        ({"pipeline_stages": 2, "output_valid_signal": "done"}, "needs --input-valid-signal"),
        ({"delay_model": "tsmc"}, "there is no delay model `tsmc`"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, message):
    with pytest.raises(xopt.XoptError, match=message):
        xopt.to_verilog(CHAIN, options=CodegenOptions(**options))


@pytest.mark.parametrize("period", [1300, 1600, 2000])
def test_in_real_cells_the_clock_allows_for_enables_and_resets(period):
    options = CodegenOptions(delay_model="sky130", clock_period_ps=period, **CONTROL)
    assert xopt.Hardware(CHAIN, options=options).estimate.delay_ps <= period


def test_the_margin_does_not_cost_a_design_its_single_stage():
    def schedule(period):
        options = CodegenOptions(delay_model="sky130", clock_period_ps=period, split_ops=False)
        return xopt.Hardware(CHAIN, options=options).schedules["f"]

    (whole,) = schedule(10_000).delays_ps
    assert (schedule(whole + 20).stages, schedule(whole - 20).stages) == (1, 2)
