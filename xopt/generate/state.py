"""State of the kinds that the optimizer can narrow, split or drop, for procs and for blocks."""

from collections.abc import Callable
from typing import NamedTuple

from xopt.generate.logic import Logic
from xopt.ir import builder as b
from xopt.ir.node import Node
from xopt.ir.types import BIT, array_of, tuple_of
from xopt.ir.values import Value


class StateRecipe(NamedTuple):
    initial: Value
    update: Callable[[Node], Node]
    """Makes the next value from the present one. It is called once the rest of the logic exists."""
    show: Callable[[Node], object]
    """Hands the present value to the logic."""


def random_cell(logic: Logic) -> StateRecipe:
    kinds = (_accumulator, _counter, _counter, _phase, _constant, _dead, _record, _memory, _history)
    return logic.dice.choice(kinds)(logic)


def _accumulator(logic: Logic) -> StateRecipe:
    """Under a mask, some of its bits never change."""
    mask = logic.constant() if logic.dice.chance(0.5) else -1
    initial = Value(logic.dice.word, logic.dice.choice((0, logic.constant().constant)))
    return StateRecipe(initial, lambda it: (it + logic.value()) & mask, logic.add)


def _counter(logic: Logic) -> StateRecipe:
    """It wraps early, so it needs fewer bits; unless it starts past its end."""
    last, zero = logic.dice.randint(1, 9), b.literal(0, logic.width)

    def show(count: Node) -> None:
        logic.add(count)
        logic.flags.append(b.eq(count, logic.dice.randint(0, last + 1)))

    initial = Value(logic.dice.word, logic.dice.choice((0, 0, 0, last, last + 1)))
    return StateRecipe(initial, lambda it: b.sel(b.eq(it, last), [it + 1, zero]), show)


def _phase(logic: Logic) -> StateRecipe:
    """It rotates, so it stays one-hot if it starts so."""

    def show(phase: Node) -> None:
        logic.add(b.one_hot_sel(phase, [logic.word() * logic.word() for _ in range(3)]))
        logic.flags += [phase[0], phase[1]]

    initial = b.literal(logic.dice.choice((1, 1, 4, 3)), 3)
    return StateRecipe(
        Value(initial.type, initial.constant), lambda it: b.concat(it[:2], it[2]), show
    )


def _constant(logic: Logic) -> StateRecipe:
    """It keeps its first value, or leaves it only under a rare condition."""
    first = logic.constant()

    def update(held: Node) -> Node:
        if logic.dice.chance(0.3):
            return b.sel(logic.rare_flag(), [held, logic.word()])
        return b.sel(logic.flag(), [held, first])

    return StateRecipe(Value(first.type, first.constant), update, logic.add)


def _dead(logic: Logic) -> StateRecipe:
    """Nothing sees it, or only some of its bits."""
    low = logic.dice.randrange(logic.width)
    seen = slice(low, low + logic.dice.choice((0, 0, 1, 2)))
    return StateRecipe(
        Value(logic.dice.word, 0), lambda it: it + logic.word(), lambda it: logic.add(it[seen])
    )


def _record(logic: Logic) -> StateRecipe:
    """A tuple of a word, and two bits that stay equal or opposite."""

    def update(record: Node) -> Node:
        flag = logic.flag()
        word = b.sel(flag, [b.tuple_index(record, 0), logic.value()])
        return b.tuple_(word, flag, ~flag if logic.dice.chance(0.5) else flag)

    def show(record: Node) -> None:
        logic.add(b.tuple_index(record, 0))
        logic.flags += [b.tuple_index(record, 1), b.tuple_index(record, 2)]

    type_ = tuple_of(logic.dice.word, BIT, BIT)
    return StateRecipe(Value(type_, logic.dice.getrandbits(type_.width)), update, show)


def _memory(logic: Logic) -> StateRecipe:
    """An array that is read and written by index, which may be out of bounds."""
    dice = logic.dice
    type_ = array_of(dice.word, dice.choice((2, 3, 4, 5, 8, 16)))

    def index() -> Node:
        return logic.word()[: (type_.size - 1).bit_length() + dice.chance(0.2)]

    def update(memory: Node) -> Node:
        written = b.array_update(memory, logic.value(), index())
        if dice.chance(0.3):
            logic.add(b.array_index(written, index()))
        return b.sel(logic.flag(), [memory, written]) if dice.chance(0.3) else written

    initial = Value(type_, dice.choice((0, dice.getrandbits(type_.width))))
    return StateRecipe(initial, update, lambda it: logic.add(b.array_index(it, index())))


def _history(logic: Logic) -> StateRecipe:
    """An array that shifts, so that all of its indices are constants."""
    type_ = array_of(logic.dice.word, logic.dice.randint(2, 4))

    def update(history: Node) -> Node:
        return b.array(logic.value(), *[b.array_index(history, i) for i in range(type_.size - 1)])

    tap = logic.dice.randrange(type_.size)
    return StateRecipe(Value(type_, 0), update, lambda it: logic.add(b.array_index(it, tap)))
