"""Designs that are large in one way each, as IR text."""

import re
from pathlib import Path
from random import Random

CORPUS = Path(__file__).parent.parent / "corpus"
_TOKEN = "start: token = literal(value=token)"


def _body(heading: str, lines: list[str]) -> str:
    return heading + " {\n" + "".join(f"  {it}\n" for it in lines) + "}\n"


def _interface(name: str, is_input: bool) -> str:
    direction = "receive" if is_input else "send"
    return f"chan_interface {name}(direction={direction}, kind=streaming, flow_control=ready_valid)"


def flat(nodes: int) -> str:
    """Independent lanes of ten nodes, with no call and no loop."""
    random, lines, lanes = Random(1), [], range(nodes // 10)

    def op() -> str:
        return random.choice(["add", "sub", "xor", "and", "or"])

    for i in lanes:
        x, y, z = (f"x{it}" for it in random.sample(range(64), 3))
        lines += [
            f"k{i}: bits[16] = literal(value={random.randrange(65536)})",
            f"a{i}: bits[16] = xor({x}, k{i})",
            f"b{i}: bits[16] = {op()}(a{i}, {y})",
            f"c{i}: bits[16] = {op()}(b{i}, {z})",
            f"p{i}: bits[1] = ult(a{i}, {z})",
            f"d{i}: bits[16] = sel(p{i}, cases=[b{i}, c{i}])",
            f"e{i}: bits[8] = bit_slice(d{i}, start={random.randrange(9)}, width=8)",
            f"g{i}: bits[8] = bit_slice(c{i}, start={random.randrange(9)}, width=8)",
            f"h{i}: bits[8] = {op()}(e{i}, g{i})",
            f"o{i}: bits[8] = not(h{i})",
        ]
    result, params = f"bits[8][{len(lanes)}]", ", ".join(f"x{i}: bits[16]" for i in range(64))
    lines.append(f"ret r: {result} = array({', '.join(f'o{i}' for i in lanes)})")
    return "package s\n" + _body(f"top fn f({params}) -> {result}", lines)


def ram(words: int, width: int) -> str:
    """A proc whose state is one array."""
    address, word = f"bits[{(words - 1).bit_length()}]", f"bits[{width}]"
    request, memory = f"(bits[1], {address}, {word})", f"{word}[{words}]"
    heading = f"top proc ram<c: {request} in, o: {word} out>(m: {memory}, init={{{[0] * words}}})"
    lines = [
        _interface("c", True),
        _interface("o", False),
        f"m: {memory} = state_read(state_element=m)",
        _TOKEN,
        f"r: (token, {request}) = receive(start, channel=c)",
        "t1: token = tuple_index(r, index=0)",
        f"d: {request} = tuple_index(r, index=1)",
        "we: bits[1] = tuple_index(d, index=0)",
        f"at: {address} = tuple_index(d, index=1)",
        f"v: {word} = tuple_index(d, index=2)",
        f"q: {word} = array_index(m, indices=[at])",
        "t2: token = send(t1, q, channel=o)",
        f"u: {memory} = array_update(m, v, indices=[at])",
        "n: () = next_value(state_element=m, value=u, predicate=we)",
    ]
    return "package s\n" + _body(heading, lines)


def delay(taps: int) -> str:
    """A delay line, with a state element for each tap."""
    names = [f"s{i}" for i in range(taps)]
    state = ", ".join(f"{it}: bits[16]" for it in names) + f", init={{{', '.join('0' * taps)}}}"
    lines = [
        _interface("c", True),
        _interface("o", False),
        *(f"{it}: bits[16] = state_read(state_element={it})" for it in names),
        _TOKEN,
        "r: (token, bits[16]) = receive(start, channel=c)",
        "v: bits[16] = tuple_index(r, index=1)",
        f"sent: token = send(start, {names[-1]}, channel=o)",
    ]
    for name, value in zip(names, ["v", *names], strict=False):
        lines.append(f"n{name}: () = next_value(state_element={name}, value={value})")
    return "package s\n" + _body(f"top proc d<c: bits[16] in, o: bits[16] out>({state})", lines)


_MULTIPLY = """fn multiply(x: bits[32], y: bits[32]) -> bits[32] {
  one: bits[1] = literal(value=1)
  signs: bits[32] = xor(x, y)
  sign: bits[1] = bit_slice(signs, start=31, width=1)
  ex: bits[8] = bit_slice(x, start=23, width=8)
  ey: bits[8] = bit_slice(y, start=23, width=8)
  fx: bits[23] = bit_slice(x, start=0, width=23)
  fy: bits[23] = bit_slice(y, start=0, width=23)
  mx: bits[24] = concat(one, fx)
  my: bits[24] = concat(one, fy)
  product: bits[48] = umul(mx, my)
  carry: bits[1] = bit_slice(product, start=47, width=1)
  doubled: bits[48] = shll(product, one)
  normal: bits[48] = sel(carry, cases=[doubled, product])
  fraction: bits[23] = bit_slice(normal, start=24, width=23)
  odd: bits[1] = bit_slice(normal, start=24, width=1)
  half: bits[1] = bit_slice(normal, start=23, width=1)
  rest: bits[23] = bit_slice(normal, start=0, width=23)
  sticky: bits[1] = or_reduce(rest)
  away: bits[1] = or(odd, sticky)
  up: bits[1] = and(half, away)
  wide_ex: bits[10] = zero_ext(ex, new_bit_count=10)
  wide_ey: bits[10] = zero_ext(ey, new_bit_count=10)
  wide_carry: bits[10] = zero_ext(carry, new_bit_count=10)
  bias: bits[10] = literal(value=127)
  both: bits[10] = add(wide_ex, wide_ey)
  unbiased: bits[10] = sub(both, bias)
  exponent: bits[10] = add(unbiased, wide_carry)
  unrounded: bits[33] = concat(exponent, fraction)
  wide_up: bits[33] = zero_ext(up, new_bit_count=33)
  rounded: bits[33] = add(unrounded, wide_up)
  least: bits[33] = literal(value=0x800000)
  most: bits[33] = literal(value=0x7f7fffff)
  under: bits[1] = slt(rounded, least)
  over: bits[1] = sgt(rounded, most)
  x_normal: bits[1] = or_reduce(ex)
  y_normal: bits[1] = or_reduce(ey)
  by_zero: bits[1] = nand(x_normal, y_normal)
  x_special: bits[1] = and_reduce(ex)
  y_special: bits[1] = and_reduce(ey)
  special: bits[1] = or(x_special, y_special)
  x_payload: bits[1] = or_reduce(fx)
  y_payload: bits[1] = or_reduce(fy)
  x_nan: bits[1] = and(x_special, x_payload)
  y_nan: bits[1] = and(y_special, y_payload)
  invalid: bits[1] = and(special, by_zero)
  is_nan: bits[1] = or(x_nan, y_nan, invalid)
  is_zero: bits[1] = or(by_zero, under)
  kind: bits[4] = concat(over, is_zero, special, is_nan)
  nan: bits[31] = literal(value=0x7fc00000)
  infinity: bits[31] = literal(value=0x7f800000)
  zero: bits[31] = literal(value=0)
  finite: bits[31] = bit_slice(rounded, start=0, width=31)
  magnitude: bits[31] = priority_sel(kind, cases=[nan, infinity, zero, infinity], default=finite)
  ret result: bits[32] = concat(sign, magnitude)
}
"""


def _proc(name: str, inputs: list[str], outputs: list[str], lines: list[str], state: str) -> str:
    ports = [f"{it}: bits[32] {'in' if it in inputs else 'out'}" for it in inputs + outputs]
    interfaces = [_interface(it, it in inputs) for it in inputs + outputs]
    return _body(f"{name}<{', '.join(ports)}>({state})", interfaces + lines)


def systolic(size: int) -> str:
    """A square of instances of one proc, which sums products of float32 and hands them on."""
    adder = (CORPUS / "designs" / "fp32_add" / "input.ir").read_text().replace("top fn", "fn")
    lines = ["total: bits[32] = state_read(state_element=total)", _TOKEN]
    for value, source, target in ("a", "west", "east"), ("b", "north", "south"):
        lines += [
            f"from_{source}: (token, bits[32]) = receive(start, channel={source})",
            f"after_{source}: token = tuple_index(from_{source}, index=0)",
            f"{value}: bits[32] = tuple_index(from_{source}, index=1)",
            f"to_{target}: token = send(after_{source}, {value}, channel={target})",
        ]
    lines += [
        "product: bits[32] = invoke(a, b, to_apply=multiply)",
        "new: bits[32] = invoke(total, product, to_apply=__fp32_add__main)",
        "shown: token = send(start, total, channel=sum)",
        "kept: () = next_value(state_element=total, value=new)",
    ]
    state = "total: bits[32], init={0}"
    cell = _proc("proc cell", ["west", "north"], ["east", "south", "sum"], lines, state)
    rows, lines = range(size), []
    inputs, outputs = ([f"{it}{i}_{at}" for it in "ab" for i in rows] for at in (0, size))
    for name in (f"{it}{i}_{at}" for it in "ab" for i in rows for at in rows[1:]):
        flow = "kind=streaming, ops=send_receive, flow_control=ready_valid, fifo_depth=1"
        lines.append(f"chan {name}(bits[32], id={len(lines)}, {flow}, bypass=false)")
        lines += [_interface(name, False), _interface(name, True)]
    for i, j in ((i, j) for i in rows for j in rows):
        outputs.append(f"sum{i}_{j}")
        channels = f"a{i}_{j}, b{j}_{i}, a{i}_{j + 1}, b{j}_{i + 1}, sum{i}_{j}"
        lines.append(f"proc_instantiation cell{i}_{j}({channels}, proc=cell)")
    array = _proc("top proc systolic", inputs, outputs, lines, "")
    return "\n".join([re.sub(r"(,|) id=\d+", "", adder), _MULTIPLY, cell, array])
