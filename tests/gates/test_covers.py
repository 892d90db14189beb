"""Minimized logic is right wherever it must be, and uses its freedom elsewhere."""

from random import Random

import pytest

import xopt
from xopt import builder as b
from xopt.gates.covers import Minimizer, TooLargeError
from xopt.ir.node import postorder


def minimized(values, width, care):
    x = b.param("x", (len(values) - 1).bit_length())
    return x, Minimizer([x[i] for i in range(x.width)], care).word(values, width)


def gates(word):
    return sum(it.op in ("and", "or", "xor") for it in postorder([word]))


@pytest.mark.parametrize("seed", range(20))
def test_it_is_right_on_every_value_that_matters(seed):
    random, rows = Random(seed), 2 << seed % 5
    values, care = [random.getrandbits(3) for _ in range(rows)], random.getrandbits(rows)
    x, word = minimized(values, 3, care)
    needed = [it for it in range(rows) if care >> it & 1]
    outcomes = xopt.evaluate(xopt.Function("f", [x], word), [[it] for it in needed])
    assert [it.value.bits for it in outcomes] == [values[it] for it in needed]


def test_a_decimal_digit_needs_fewer_gates():
    values = [it + 3 * (5 <= it <= 9) for it in range(16)]
    assert gates(minimized(values, 4, 0x3FF)[1]) < gates(minimized(values, 4, 0xFFFF)[1])


def test_a_table_without_structure_is_refused():
    with pytest.raises(TooLargeError):
        minimized([pow(3, it, 257) % 256 for it in range(256)], 8, (1 << 256) - 1)
