"""Designs written in Python: the operators, numbers as operands, and procs."""

import itertools
import operator
import pickle

import numpy as np
import pytest
from support import shape

import xopt
from xopt import XoptError
from xopt import builder as b
from xopt.rules import rule

x, y, s, flag = b.param("x", 8), b.param("y", 8), b.param("s", 2), b.param("flag", 1)
table = b.param("table", xopt.array_of(xopt.bits(8), 3))
pair = b.param("pair", xopt.tuple_of(xopt.bits(8), xopt.bits(1)))
token = b.literal(None, xopt.TOKEN)
ADD = xopt.Function("add", [x, y], x + y)


@pytest.mark.parametrize("name", "lshift rshift lt le gt ge add sub mul and_ or_ xor".split())  # noqa: SIM905
def test_an_operator_computes_what_it_does_on_unsigned_numbers(name):
    op, values = getattr(operator, name), [0, 1, 5, 7, 8, 128, 255]
    three = b.literal(3, 8) if "shift" in name else 3
    function = xopt.Function("f", [x, y], b.tuple_(op(x, y), op(x, 5), op(three, y)))
    calls = list(itertools.product(values, values))
    found = [outcome.value.to_python() for outcome in xopt.evaluate(function, calls)]
    assert found == [(op(p, q) % 256, op(p, 5) % 256, op(3, q) % 256) for p, q in calls]


@pytest.mark.parametrize(
    "build",
    [
        lambda n: x >> n(300, 9),
        lambda n: b.shra(x, n(0, 1)),
        lambda n: b.slt(n(-3, 8), x),
        lambda n: b.udiv(n(200, 8), x),
        lambda n: b.nand(n(1, 8), x, n(-2, 8)),
        lambda n: b.eq(pair, n((7, 1), pair.type)),
        lambda n: b.smul(x, n(-300, 16), 16),
        lambda n: b.umulp(n(3, 12), x, 12),
        lambda n: b.sign_ext(n(-1, 8), 8),
        lambda n: b.decode(n(1, 3), 5),
        lambda n: b.sel(s, [n(0, 8), x], default=n(0, 8)),
        lambda n: b.sel(n(0, 2), [x, y], default=x),
        lambda n: b.one_hot_sel(n(1, 2), [x, n(9, 8)]),
        lambda n: b.priority_sel(n(1, 2), [n(1, 8), n(2, 8)], x),
        lambda n: b.gate(n(True, 1), x),
        lambda n: b.dynamic_bit_slice(x, n(5, 3), 2),
        lambda n: b.bit_slice_update(x, n(2, 2), s),
        lambda n: b.array(n(np.int8(-1), 8), x),
        lambda n: b.array_update(table, n(7, 8), n(1, 32)),
        lambda n: b.array_slice(table, n(1, 1), 2),
        lambda n: b.invoke(ADD, n(1, 8), n(2, 8)),
        lambda n: b.counted_for(ADD, n(0, 8), 4),
        lambda n: b.dynamic_counted_for(ADD, n(0, 8), n(5, 3), n(-1, 8)),
        lambda n: b.assert_(token, n(1, 1), "never"),
        lambda n: b.trace(token, n(1, 1), "{}", x),
        lambda n: b.cover(n(1, 1), "always"),
    ],
)
def test_a_number_stands_for_the_literal_that_fits_its_place(build):
    assert shape(build(lambda number, _: number)) == shape(build(b.literal))


def test_a_typed_value_stands_anywhere():
    three = xopt.parse_value("bits[4]:3")
    assert shape(b.concat(three, x)) == shape(b.concat(b.literal(3, 4), x))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: x == 0, r"b\.eq\(node, 0\)"),
        (lambda: operator.ne(1, x), r"b\.ne\(node, 1\)"),
        (lambda: np.int64(0) == x, r"b\.eq"),
        (lambda: x in (0, 1), r"b\.eq"),
        (lambda: b.sel(x == y, [x, y]), r"b\.eq"),
        (lambda: flag & (x != y), r"b\.ne"),
        (lambda: (x == y) | flag, r"b\.eq"),
        (lambda: max(x, y), r"b\.sel"),
        (lambda: 0 < x < 9, "neither true nor false"),
        (lambda: x < -1, r"unsigned; compare with -1 by b\.slt"),
        (lambda: x < 256, r"256 does not fit in bits\[8\]"),
        (lambda: x << -1, "cannot be negative"),
        (lambda: 1 << x, r"b\.literal\(1, WIDTH\)"),
        (lambda: b.concat(0, x), r"b\.literal\(0, WIDTH\)"),
        (lambda: b.sel(flag, [1, 2]), r"b\.literal\(1, WIDTH\)"),
        (lambda: b.sel(flag, x, y), "expected a list of nodes"),
        (lambda: b.concat([x, y]), "expected a node, not"),
        (lambda: x + 1.5, r"1\.5 is not a value of type bits\[8\]"),
        (lambda: x + "1", "'1' is not a value"),
        (lambda: x[8], "has no bit 8"),
        (lambda: x[s], "dynamic_bit_slice"),
        (lambda: b.param("x", "8"), "a type or a width"),
        (lambda: b.zero_ext(x, y), "a type or a width"),
        (lambda: b.tuple_index(pair, "0"), "cannot build tuple_index"),
        (lambda: b.invoke("add", x, y), "expected a Function"),
        (lambda: b.invoke(ADD, x), "takes 2 arguments, not 1"),
        (lambda: xopt.Function("f", x, x), "lists of nodes"),
        (lambda: xopt.Function("f", ["x"], x), "lists of nodes"),
        (lambda: xopt.Function("f", [x, y], x == y), r"b\.eq"),
        (lambda: xopt.Function(None, [x], x), "cannot be a name"),
    ],
)
def test_a_mistake_is_explained(mistake, message):
    with pytest.raises(XoptError, match=message):
        mistake()


def test_nodes_still_compare_and_hash_by_identity():
    less, twin = x < y, b.param("x", 8)
    assert [x == x, x != x, x == twin, x != twin, less == x] == [True, False, False, True, False]
    assert [None, "x", twin, less, x].index(x) == 4
    assert len({x, twin, less, x, 0}) == 4
    assert [bit.attrs for bit in s] == [(0, 1), (1, 1)]
    assert shape(pickle.loads(pickle.dumps(less))) == shape(b.ult(x, y))


def test_a_rule_may_use_the_operators():
    @rule("ugt(x, y)")
    def mirror(known, x, y):
        return y < x if known.always((x >> 1) <= x) else None

    result = xopt.optimize(xopt.Function("f", [x, y], x > y), rules=[mirror], passes=[])
    assert (result.proved, result.package.function().result.op) == (1, "ult")


def outputs(run):
    return {name: [it.to_python() for it in values] for name, values in run.outputs.items()}


def accumulator():
    """Sends the total when a sample takes it to 100 or more, and starts again from 1."""
    p = xopt.ProcBuilder("accumulate")
    samples, totals = p.input("samples", 8), p.output("totals", 8)
    total = p.state("total", 8, initial=1)
    updated = b.invoke(ADD, total, p.receive(samples))
    p.assert_(updated >= total, "overflow")
    p.send(totals, updated, when=updated >= 100)
    p.next(total, b.sel(updated >= 100, [updated, 1]))
    return p.build()


def test_a_proc_prints_runs_and_builds():
    package, inputs = accumulator(), {"samples": [50, 50, 99, 9, 250]}
    assert str(xopt.parse(str(package))) == str(package)
    run = xopt.evaluate_procs(package, inputs)
    assert outputs(run) == {"totals": [101, 100]}
    assert "overflow" in str(*run.events)
    options = xopt.CodegenOptions(reset="rst")
    built = xopt.build(package, options=options, inputs=inputs, simulator="amaranth")
    assert (built.is_wrong, built.proof.status) == (False, "proved")


def test_procs_form_a_network():
    p, child = xopt.ProcBuilder("twice"), accumulator()
    source, sink = p.input("given", 8), p.output("sink", 8)
    middle = p.channel("middle", 8, depth=2, initial=[120])
    p.spawn(child, source, middle)
    p.spawn(child, middle, sink)
    package, inputs = xopt.parse(str(p.build())), {"given": [60, 60, 104]}
    assert outputs(xopt.evaluate_procs(package, inputs)) == {"sink": [121, 122, 106]}
    run = xopt.simulate_procs(p.build(), inputs, simulator="amaranth")
    assert outputs(run) == {"sink": [121, 122, 106]}


def test_a_proc_polls_and_keeps_a_tuple():
    p = xopt.ProcBuilder("hold")
    updates, seen = p.input("updates", pair.type), p.output("seen", pair.type)
    last = p.state("last", pair.type)
    value, valid = p.try_receive(updates)
    p.trace("got {}", value, when=valid)
    p.cover(~valid, "idle")
    p.send(seen, last, after=p.start)
    p.next(last, value, when=valid)
    package = p.build()
    run = xopt.evaluate_procs(package, {"updates": [(7, 1)]}, ticks=3)
    assert outputs(run) == {"seen": [(0, 0), (7, 1), (7, 1)]}
    assert len(run.events) == 3
    assert [it.operands[0].op for it in package.top.nodes if it.op == "send"] == ["literal"]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda p, i, o: p.send(i, 1), "`i` is an input"),
        (lambda p, i, o: p.receive(o), "`o` is an output"),
        (lambda p, i, o: p.receive("i"), "expected a channel of `p`"),
        (lambda p, i, o: xopt.ProcBuilder("q").receive(i), "expected a channel of `q`"),
        (lambda p, i, o: p.send(o, s), r"channel `o` takes bits\[8\], not bits\[2\]"),
        (lambda p, i, o: p.send(o, 1, when=s), "a condition must be"),
        (lambda p, i, o: p.state("i", 8), "already has something named `i`"),
        (lambda p, i, o: p.input("no good", 8), "cannot be a name"),
        (lambda p, i, o: p.next(p.receive(i), 0), "`next` takes a node that `state`"),
        (lambda p, i, o: p.send(o, x) or p.build(), "belongs to another function or proc"),
        (lambda p, i, o: p.spawn(accumulator(), i), "has 2 channels, not 1"),
        (lambda p, i, o: p.spawn(accumulator(), o, i), "`o` is an output"),
        (lambda p, i, o: p.spawn(accumulator(), p.input("n", 4), o), r"takes bits\[8\]"),
        (lambda p, i, o: p.spawn(p, i, o), "`child` takes Package"),
    ],
)
def test_a_mistake_in_a_proc_is_explained(mistake, message):
    p = xopt.ProcBuilder("p")
    with pytest.raises(XoptError, match=message):
        mistake(p, p.input("i", 8), p.output("o", 8))
