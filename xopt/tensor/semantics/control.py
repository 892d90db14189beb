"""Calls, branches and loops."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import count
from typing import Any

from xopt import limits
from xopt.tensor.graph import Op, Region
from xopt.tensor.scalars.algebra import Scalar, UnsupportedError
from xopt.tensor.semantics.machine import Datum, Machine, meaning
from xopt.tensor.semantics.tensors import Tensor
from xopt.tensor.types import BOOL

_MOST_TRIPS = 8192


@meaning("call", dialect="func")
@meaning("composite")
def _call(m: Machine, op: Op, *arguments: Datum) -> list[Datum]:
    if not op.callee or op.callee not in m.functions:
        raise UnsupportedError(f"`@{op.callee}` has no body of one block")
    return m.run(m.functions[op.callee], arguments)


def _choose(m: Machine, bit: Scalar, then: Any, otherwise: Any) -> Any:
    if not isinstance(then, Tensor):
        return type(then)(_choose(m, bit, *pair) for pair in zip(then, otherwise, strict=True))
    if then.shape != otherwise.shape:
        raise UnsupportedError("its shape depends on the data")
    return (
        then if then is otherwise else Tensor.full(m.algebra, BOOL, (), bit).select(then, otherwise)
    )


def _run_if(m: Machine, bit: Scalar, region: Region, arguments: Sequence[Datum]) -> list[Any]:
    m.path.append(bit)
    results = m.run(region, arguments)
    m.path.pop()
    return results


def _branch(
    m: Machine, op: Op, taken: Sequence[Tensor], arguments: Sequence[Datum] = ()
) -> list[Datum]:
    """Exactly one region is taken."""
    results: list[Datum] | None = None
    for region, condition in reversed(list(zip(op.regions, taken, strict=True))):
        if m.algebra.known(bit := condition.array.item()) != 0:
            arm = _run_if(m, bit, region, arguments[: len(region.arguments)])
            results = arm if results is None else _choose(m, bit, arm, results)
    assert results is not None
    return results


@meaning("if")
@meaning("cond_if", dialect="tosa")
def _if(m: Machine, op: Op, condition: Tensor, *arguments: Datum) -> list[Datum]:
    return _branch(m, op, [condition, ~condition], arguments)


@meaning("case")
def _case(m: Machine, op: Op, index: Tensor) -> list[Datum]:
    """An index out of range, even a negative one, takes the last branch."""
    last = len(op.regions) - 1
    return _branch(
        m, op, [*(index.apply("EQ", i) for i in range(last)), ~index.bits().apply("LT", last)]
    )


@meaning("while")
@meaning("while_loop", dialect="tosa")
def _while(m: Machine, op: Op, *initial: Datum) -> list[Datum]:
    """Unroll until it is proven that no input needs another trip.

    Each trip starts from the one before whether or not that was needed, so counters stay known.
    """
    algebra, (condition, body) = m.algebra, op.regions
    states: list[list[Datum]] = [list(initial)]
    needed: list[Scalar] = []  # for each trip since the first that depends on the data
    going: Scalar = 1
    undecided = 0

    def never(bit: Scalar) -> bool | None:
        return algebra.never(algebra.every([*m.path, bit]))

    for trips in count():
        (again,) = _run_if(m, going, condition, states[-1])
        going = algebra.every([going, again.array.item()])
        if algebra.known(going) == 0:
            break
        if trips >= _MOST_TRIPS:
            raise UnsupportedError(f"it runs past the limit of {_MOST_TRIPS} trips")
        if algebra.known(going) == 1:
            states = [_run_if(m, 1, body, states[-1])]
            continue
        if len(needed).bit_count() <= 1:  # asking after every trip would take quadratic time
            if verdict := never(going):
                first = len(needed) // 2
                del needed[bisect_left(needed, True, first, key=lambda it: bool(never(it))) :]
                break
            undecided += verdict is None
        if len(needed) >= limits.DYNAMIC_TRIPS or undecided > 1:
            raise UnsupportedError(f"it is not proven to end within {len(needed)} trips")
        needed.append(going)
        states.append(_run_if(m, going, body, states[-1]))
    result = states[0]
    for bit, state in zip(needed, states[1:], strict=False):
        result = _choose(m, bit, state, result)
    return result
