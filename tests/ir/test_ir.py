"""Reading, verifying, printing and building IR."""

import json

import networkx as nx
import pytest
from support import (
    ROOT,
    XLS_IR,
    assert_same_behaviour,
    needs_xls_ir,
    optimized,
    random_design,
    results,
)

import xopt
from xopt import builder as b

CLOCKED = (ROOT / "tests" / "clocked.ir").read_text()
PLAIN = (ROOT / "tests" / "functions.ir").read_text()


@pytest.mark.parametrize("text", [PLAIN, CLOCKED], ids=["functions", "procs and blocks"])
def test_canonical_text_prints_back_unchanged(text):
    assert str(xopt.parse(text)) == text


@pytest.mark.parametrize("seed", range(20))
def test_random_designs_survive_printing(seed):
    design = random_design(seed, size=40)
    text = str(xopt.Package.of(design))
    assert str(xopt.parse(text)) == text
    assert_same_behaviour(design, xopt.parse(text).function(), 16)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("  ", "\t").rstrip(),
        lambda text: "// é\n\n" + text.replace(")\n", ") // note\n\n"),
    ],
    ids=["crlf", "bom", "tabs", "comments"],
)
def test_files_as_people_save_them(tmp_path, resave):
    (tmp_path / "f.ir").write_bytes(resave(PLAIN).encode())
    assert str(xopt.load(tmp_path / "f.ir")) == PLAIN


def test_ids_are_made_unique_in_the_package():
    twin = "fn {}(x: bits[1]) -> bits[1] {{ ret not.1: bits[1] = not(x) }}"
    printed = str(xopt.parse(f"package p {twin.format('f')} {twin.format('g')}"))
    assert printed.count("not.1:") == printed.count("id=1)") == 1


def body(*lines):
    return "\n".join(["package p", "fn f(x: bits[8], y: bits[4]) -> bits[8] {", *lines, "}"])


BAD = [
    ("", "1:1: the file is empty"),
    (body("ret r: bits[8] = addd(x, x)"), "3:18: unknown op `addd`; did you mean `add`?"),
    (body("ret r: bits[8] = add(x, y)"), "3:18: add: needs values of one type"),
    (body("ret r: bits[8] = add(x)"), "3:21: add takes 2 operands, not 1"),
    (body("ret r: bits[8] = add(x x)"), "3:24: expected `,` or `)`, found `x`"),
    (body("ret r: bits[8] = not(z)"), "3:22: `z` is not defined"),
    (body("ret x: bits[8] = not(x)"), "3:5: `x` is already defined"),
    (body("ret r: bits[9] = not(x)"), "3:18: not gives bits[8] here, not bits[9]"),
    (body("ret r: bits[4] = not(y)"), "3:5: `f` returns bits[8]"),
    (body("r: bits[8] = not(x)"), "2:4: `f` has no `ret`"),
    (body("ret r: bits[8] = invoke(x, y, to_apply=f)"), "3:40: `f` calls itself"),
    (body("ret r: bits[8] = invoke(x, to_apply=g)"), "3:37: no function `g` is defined above"),
    (body("ret r: bits[8] = literal(value=256)"), "3:32: 256 does not fit in bits[8]"),
    (body("ret r: bits[8] = literal(value=0x)"), "3:32: expected a number"),
    (body("ret r: bits[8] = literal()"), "3:18: literal needs `value=`"),
    (body("ret r: bits[8] = not(x, id=1, id=2)"), "3:31: `id` is given twice"),
    (body("ret r: bits[8] = bit_slice(x, start=1, width=8)"), "do not lie within bits[8]"),
    (body("ret r: bits[8] = sel(y, cases=[x, x])"), "it needs a default"),
    (body("ret r: bits[8] = one_hot_sel(y, cases=[x])"), "must be bits[1], not bits[4]"),
    (body("ret r: bits[8] = array_index(x, indices=[y])"), "bits[8] is not an array"),
    (body("ret r: bits[8] = register_read(register=q)"), "belongs in a block, not in a fn"),
    (body("ret top: bits[8] = not(x)"), "3:5: expected a name, found the reserved word `top`"),
    (body("ret r: bits[4000000000] = literal(value=0)"), "3:8: a type is limited to"),
    (body("ret r: " + "(" * 100_000), "types nest at most 100 deep"),
    (body('c: () = cover(x, label="a\\q")'), "3:24: this string has an unknown escape"),
    (body('c: () = cover(x, label="a)'), "found a string that is not closed"),
    (body("ret r: bits[8] = not(x)")[:-1], "expected the `}` that closes `f`"),
    (PLAIN.replace("fn main", "fn outside"), "11:8: fn `outside` is already defined"),
    (PLAIN.replace("\nfn", "\ntop fn"), "11:1: `outside` is already marked `top`"),
    (PLAIN.replace("ffi_proto", "reset"), "5:1: `reset` is not an attribute of a fn"),
    (CLOCKED.replace("channel=result", "channel=step"), "no channel `step` to send on"),
    (CLOCKED.replace("result: bits[8] out", "result: bits[9] out"), "needs bits[9], not bits[8]"),
    (CLOCKED.replace(", blocking=false", ""), "needs (token, bits[8]), not"),
    (CLOCKED.replace("init={3}", "init={}"), "`init` has no value for `total`"),
    (CLOCKED.replace("next_value(state_element=total", "next_value(state_element=x"), "no state"),
    (CLOCKED.replace("inner(loop, loop,", "inner(loop,"), "needs 2 channels, not 1"),
    (CLOCKED.replace("chan_interface step(", "chan_interface x("), "matches no channel"),
    (CLOCKED.replace("kind=streaming, ops", "kind=fast, ops"), "expected one of streaming"),
    (CLOCKED.replace(", reset=rst", ""), "exactly when it has a `reset_value`"),
    (CLOCKED.replace("clk: clock, ", ""), "needs it for its registers"),
    (CLOCKED.replace("q: bits[8])", "q: bits[8], z: bits[1])"), "port `z` has no"),
    (CLOCKED.replace("port_name=q", "port_name=d"), "no output `d` of instantiation `first`"),
    (CLOCKED.replace("block=flop", "block=flip"), "to name a block above it"),
]


@pytest.mark.parametrize(("text", "message"), BAD, ids=[message for _, message in BAD])
def test_bad_ir_is_refused_with_place_and_cause(text, message):
    with pytest.raises(xopt.XoptError, match=r"^f\.ir:\d+:\d+: ") as caught:
        xopt.parse(text, "f.ir")
    assert message in str(caught.value)


@pytest.mark.parametrize("text", [PLAIN, CLOCKED], ids=["functions", "procs and blocks"])
def test_damaged_text_gives_only_clean_errors(text):
    refused = 0
    for cut in range(0, len(text), 3):
        for damaged in (text[:cut], text[:cut] + text[cut + 4 :], text[:cut] + "-1" + text[cut:]):
            try:
                str(xopt.parse(damaged))
            except xopt.XoptError as error:
                assert error.where.line >= 1
                refused += 1
    assert refused > len(text) // 2


def test_values_are_laid_out_as_on_xls_ports():
    pair = xopt.array_of(xopt.bits(4), 2)
    value = xopt.Value.of(xopt.tuple_of(pair, xopt.TOKEN, pair), ([3, 4], None, [5, 6]))
    assert value.bits == 0x4365
    assert value.to_python() == ([3, 4], None, [5, 6])
    assert xopt.parse_value(str(value)) == value
    assert str(xopt.Value.of(xopt.bits(28), 0xAAAAAAA)) == "bits[28]:0xaaa_aaaa"
    with pytest.raises(xopt.XoptError, match="-9 does not fit"):
        xopt.Value.of(xopt.bits(4), -9)


def test_builder_checks_types_and_parameters():
    x, y = b.param("x", 8), b.param("y", 4)
    with pytest.raises(xopt.XoptError, match="needs values of one type"):
        x + y
    with pytest.raises(xopt.XoptError, match="must list each parameter"):
        xopt.Function("f", [x], b.concat(x, y))
    with pytest.raises(xopt.XoptError, match="cannot be a name"):
        xopt.Function("top", [x], x)


def test_networkx_export_keeps_repeated_operands():
    x = b.param("x", 8)
    graph = xopt.to_networkx(xopt.Function("f", [x], ~(x + x)))
    assert [graph.nodes[name]["op"] for name in nx.topological_sort(graph)] == [
        "param",
        "add",
        "not",
    ]
    assert [key for _, _, key in graph.out_edges("x", keys=True)] == [0, 1]


@needs_xls_ir
def test_files_written_by_xls_print_stably():
    for path in sorted(XLS_IR.glob("*.ir")):
        printed = str(xopt.load(path))
        assert str(xopt.parse(printed)) == printed, path.name


@needs_xls_ir
def test_functions_written_by_xls_keep_their_results():
    for name, vectors in json.loads((XLS_IR / "vectors.json").read_text()).items():
        after = xopt.optimize(xopt.load(XLS_IR / name), vectors["top"]).package.function()
        calls = xopt.parse_calls(vectors["args"], after) or [()]
        assert results(xopt.evaluate(after, calls)) == vectors["expected"].splitlines(), name


def test_optimized_ir_keeps_names_positions_and_foreign_calls():
    package = xopt.parse(PLAIN)
    printed = str(xopt.optimize(package).package)
    assert "first: bits[8] = not(x, id=4, pos=[(0,1,2), (0,3,4)])" in printed
    assert "invoke(first, to_apply=outside" in printed
    assert '#[ffi_proto("""' in printed
    assert 'file_number 0 "p.x"' in printed
    assert optimized(package.function()).nodes_after < len(package.function().nodes)


def test_attributes_are_read_by_name():
    proc = xopt.parse("""package p
    chan c(bits[8], id=0, kind=streaming, ops=receive_only, flow_control=ready_valid)
    top proc f(count: bits[8], init={0}) {
      start: token = after_all()
      go: bits[1] = bit_slice(count, start=3, width=1)
      got: (token, bits[8], bits[1]) = receive(start, predicate=go, channel=c, blocking=false)
      data: bits[8] = tuple_index(got, index=1)
      check: token = assert(start, go, message="stalled", label="goes")
      write: () = next_value(state_read=count, value=data)
    }""").entity()
    of = {it.op: it for it in proc.nodes}
    assert (of["bit_slice"].start, of["tuple_index"].index) == (3, 1)
    receive, write = of["receive"], of["next_value"]
    assert (receive.channel, receive.has_enable, receive.blocking) == ("c", True, False)
    assert (write.name, write.has_enable, write.label) == ("count", False, None)
    assert (of["assert"].text, of["assert"].label) == ("stalled", "goes")
    with pytest.raises(AttributeError, match="`tuple_index` has no `start`"):
        assert of["tuple_index"].start
