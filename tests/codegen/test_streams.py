"""The component's streams and layouts, in an Amaranth design."""

import pytest
from amaranth.hdl import Fragment, Module, Shape
from amaranth.lib import data, fifo, stream, wiring
from amaranth.sim import Simulator

import xopt
from xopt import builder as b

PAIR = xopt.tuple_of(xopt.bits(4), xopt.bits(8))
BOTH_WAYS = pytest.mark.parametrize("split", [False, True], ids=["whole", "split"])


def simulate(module, *benches):
    simulator = Simulator(module)
    simulator.add_clock(1e-6, if_exists=True)
    for bench in benches:
        simulator.add_testbench(bench)
    simulator.run()


def numbering(split):
    """A proc that adds its count to the first of a pair, and doubles the second."""
    p = xopt.ProcBuilder("numbering")
    given, count = p.receive(p.input("in", PAIR)), p.state("count", 4)
    first, second = b.tuple_index(given, 0), b.tuple_index(given, 1)
    p.send(p.output("out", PAIR), b.tuple_(first + count, second << 1))
    p.next(count, count + 1)
    return xopt.to_component(p.build(), options=xopt.CodegenOptions(split_tuple_ports=split))


@BOTH_WAYS
def test_streams_connect_to_each_other_and_to_amaranths_fifo(split):
    module, first, second = Module(), numbering(split), numbering(split)
    queue = fifo.SyncFIFO(width=12, depth=2)
    module.submodules += [first, second, queue]
    wiring.connect(module, first.streams["out"], queue.w_stream)
    source = stream.Signature(first.streams["in"].payload.shape()).create()
    wiring.connect(module, source, first.streams["in"])
    wiring.connect(module, queue.r_stream, second.streams["in"])
    sink, received = second.streams["out"], []

    async def send(context):
        for i in range(6):
            context.set(source.payload, (1, i))
            context.set(source.valid, 1)
            await context.tick().until(source.ready)
        context.set(source.valid, 0)

    async def receive(context):
        for cycle in range(60):
            context.set(sink.ready, cycle % 5 == 4)
            if context.get(sink.valid & sink.ready):
                received.append((context.get(sink.payload[0]), context.get(sink.payload[1])))
            await context.tick()

    simulate(module, send, receive)
    assert received == [(1 + 2 * i, 4 * i) for i in range(6)]


def test_the_members_stay_flat_and_may_be_driven_beside_a_stream():
    module, component = Module(), numbering(split=True)
    assert set(component.signature.members) == {
        f"{side}_{it}" for side in ("in", "out") for it in ("0", "1", "vld", "rdy")
    }
    module.submodules += component
    module.d.comb += [component.in_1.eq(21), component.in_vld.eq(1)]
    out = component.streams["out"]

    async def bench(context):
        await context.tick().repeat(4)
        assert (context.get(out.valid), context.get(out.payload[1])) == (1, 42)

    simulate(module, bench)


def test_channels_without_a_handshake_are_always_ready_or_valid():
    package = xopt.parse("""package p
    chan gain(bits[8], id=0, kind=single_value, ops=receive_only)
    chan pulse((), id=1, kind=streaming, ops=receive_only, flow_control=ready_valid)
    chan level(bits[8], id=2, kind=streaming, ops=send_only, flow_control=valid_data)
    top proc p() {
      start: token = after_all()
      waited: (token, ()) = receive(start, channel=pulse)
      got: (token, bits[8]) = receive(start, channel=gain)
      value: bits[8] = tuple_index(got, index=1)
      sent: token = send(start, value, channel=level)
    }""")
    component = xopt.to_component(package)
    Fragment.get(component, None)
    streams = component.streams
    kinds = {n: (it.signature.always_valid, it.signature.always_ready) for n, it in streams.items()}
    assert kinds == {"gain": (True, True), "pulse": (False, False), "level": (False, True)}
    assert all(it.signature.is_compliant(it) for it in streams.values())
    with pytest.raises(xopt.XoptError, match=r"^there is no channel `gian`; the design has gain"):
        streams["gian"]


@BOTH_WAYS
def test_views_index_tuples_and_arrays_as_the_ir_does(split):
    rows = b.param("_rows", xopt.array_of(xopt.array_of(xopt.bits(4), 3), 2))
    pair = b.param("pair", PAIR)
    result = b.tuple_(b.tuple_index(pair, 1), b.array_index(rows, 1), b.array_index(rows, 0, 2))
    options = xopt.CodegenOptions(split_tuple_ports=split)
    component = xopt.to_component(xopt.Function("f", [rows, pair], result), options=options)
    views = component.views
    assert views["rows"].shape() == data.ArrayLayout(data.ArrayLayout(4, 3), 2)
    assert component.rows.shape() == Shape(24)

    async def bench(context):
        context.set(views["rows"], [[1, 2, 3], [4, 5, 6]])
        context.set(views["pair"][1], 200)
        out = context.get(views["out"])
        assert (out[0], [out[1][i] for i in range(3)], out[2]) == (200, [4, 5, 6], 3)

    simulate(component, bench)


def test_a_port_keeps_its_name():
    views = b.param("views", 8)
    component = xopt.to_component(xopt.Function("f", [views], ~views))
    assert component.views_["views"] is component.views
    assert not component.streams
    Fragment.get(component, None)  # Amaranth warns of a component that is never elaborated
