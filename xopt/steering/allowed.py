"""Changes random stimulus until it meets the assumptions, however rarely it did by chance."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from random import Random

from xopt.circuits.circuit import Machine
from xopt.circuits.netlist import all_of
from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.assumptions import Assumptions
from xopt.ir.entities import Block, Proc
from xopt.ir.inline import inline_body
from xopt.ir.node import Node, postorder, transform
from xopt.ir.package import Package
from xopt.ir.values import Call, Value, mask
from xopt.proof.forms import needed
from xopt.proof.solver import THOROUGH
from xopt.steering.finder import Finder
from xopt.steering.stepper import UNROLLING_COST, Row, Stepper, Unrolling

_EXAMPLES = 8
"""Z3 supplies the first few rows. The rest are made from those, which is far quicker."""
_VARIATIONS = 6
_BACK = (0, 2, 8)
"""How many earlier steps to take back, since a premise may fail on an input that is past."""
_EVALUATIONS = 2_000_000


def premise_of(nodes: Iterable[Node], assumptions: Assumptions) -> Node:
    """Return a one-bit node that is 1 while all the premises among these nodes hold."""
    return all_of(*[node.operands[1] for node in nodes if assumptions.covers(node)])


def check_possible(premise: Node) -> dict[Node, int]:
    """Return inputs that meet a premise. Without any, all that rests on it would be vacuous."""
    status, found = Finder(1 << 30, THOROUGH).find(premise)
    if status != "found":
        cause = "meets" if status == "impossible" else "could be found that meets"
        raise XoptError(f"no input {cause} the assumptions")
    return found


def check_first_activation(package: Package, assumptions: Assumptions) -> None:
    """Refuse premises that a proc's initial state breaks, though another state would meet them."""
    for proc in (inline_body(each) for each in needed(package) if isinstance(each, Proc)):
        premise = premise_of(proc.nodes, assumptions)
        first = transform([premise], partial(_initially, proc))[premise]
        if Finder().find(first).status == "impossible":
            cause = f"no input meets the assumptions in the first activation of `{proc.name}`"
            raise XoptError(cause, proc.locate())


def _initially(proc: Proc, node: Node) -> Node:
    """A read with a predicate may give another value, and stays unknown."""
    if node.op != "state_read" or node.operands:
        return node
    element = next(element for element in proc.state if element.name == node.name)
    return b.literal(element.initial, node.type)


def allowed_rows(stepper: Stepper, rows: Sequence[Row], finder: Finder) -> list[Row]:
    """Return rows like these on which the stepper's one output stays 1, as far as it can."""
    walk = _Walk(stepper, finder)
    for row in rows:
        if walk.evaluations > _EVALUATIONS or not any(map(walk.take, walk.attempts(row))):
            break
    return walk.rows


def allowed_calls(params: Sequence[Node], premise: Node, calls: Sequence[Call]) -> list[Call]:
    """Return calls on which the premise holds."""
    if premise.value == 1:
        return list(calls)
    stepper = Stepper(Machine(params, (), [premise]))
    rows: list[Row] = [[value.bits for value in call] for call in calls]
    kept = allowed_rows(stepper, rows, Finder())
    if rows and not kept:  # one example is enough to go on from, and is worth more effort
        found = check_possible(premise)
        kept = allowed_rows(
            stepper, [[found.get(param, 0) for param in params], *rows[1:]], Finder(0)
        )
        if not kept:  # Z3 was free to choose what a long loop or a partial product gives
            raise XoptError("no input could be found that meets the assumptions")
    return [
        tuple(Value(param.type, n) for param, n in zip(params, row, strict=True)) for row in kept
    ]


def allowed_inputs(
    package: Package, assumptions: Assumptions, inputs: Mapping[str, Sequence[Value]]
) -> dict[str, list[Value]]:
    """Return values for the top's ports or channels that meet the conditions on them."""
    result = {name: list(values) for name, values in inputs.items()}
    if not assumptions.conditions:
        return result
    # A block's ports have their values together, and each channel has its own.
    is_block = isinstance(package.entity(), Block)
    params, facts = assumptions.on_inputs(package)
    for names in [list(params)] if is_block else [[name] for name in params]:
        group = [params[name] for name in names]
        premise = all_of(*[fact for fact in facts if set(group).intersection(postorder([fact]))])
        if premise.value != 1:
            calls = list(zip(*[result[name] for name in names], strict=True))
            calls = allowed_calls(group, premise, calls)
            result |= {name: [call[i] for call in calls] for i, name in enumerate(names)}
    return result


class _Walk:
    """The rows that are accepted so far, and the state before each and after the last."""

    def __init__(self, stepper: Stepper, finder: Finder) -> None:
        self.stepper, self.finder = stepper, finder
        self.rows: list[Row] = []
        self.states = [stepper.start]
        self.evaluations = 0
        self._random = Random(0)

    def take(self, window: Sequence[Row]) -> bool:
        """Add the last of these rows and put the others in place of the latest, if all are fine."""
        start = len(self.rows) + 1 - len(window)
        states = [self.states[start]]
        for row in window:
            self.evaluations += len(self.stepper.nodes)
            state, (holds,) = self.stepper.step(states[-1], row)
            if not holds:
                return False
            states.append(state)
        self.rows[start:], self.states[start:] = window, states
        return True

    def attempts(self, row: Row) -> Iterator[Sequence[Row]]:
        yield [row]
        if not self.stepper.free:
            return
        backs = dict.fromkeys(min(back, len(self.rows)) for back in _BACK if self.stepper.state)
        windows = [[*self.rows[len(self.rows) - back :], row] for back in backs or [0]]
        if len(self.rows) < _EXAMPLES:
            yield from self._solved(windows)
        yield from ([varied] for varied in self._varied(row))
        for window in windows:
            if older := len(self.rows) + 1 - len(window):
                yield [self._like_an_earlier(each, older) for each in window]
        if len(self.rows) >= _EXAMPLES:
            yield from self._solved(windows)

    def _like_an_earlier(self, row: Row, count: int) -> list[int]:
        """Return the row, with the inputs that matter taken from one of the first `count`."""
        earlier, changed = self.rows[self._random.randrange(count)], list(row)
        for i in self.stepper.free:
            changed[i] = earlier[i]
        return changed

    def _varied(self, row: Row) -> Iterator[Row]:
        """Yield earlier rows with one input changed: rotated, or with a field from this row."""
        random = self._random
        for _ in range(_VARIATIONS if self.rows else 0):
            changed = self._like_an_earlier(row, len(self.rows))
            i = random.choice(self.stepper.free)
            old, width = changed[i], self.stepper.inputs[i].width
            if random.random() < 0.25:  # a one-hot value stays one
                changed[i] = (old << width | old) >> random.randint(0, width) & mask(width)
            else:
                ends = sorted(random.choice((end, random.randint(0, width))) for end in (0, width))
                changed[i] ^= (old ^ row[i]) & (mask(ends[1]) ^ mask(ends[0]))
            if changed[i] != old:
                yield changed

    def _solved(self, windows: Iterable[Sequence[Row]]) -> Iterator[Sequence[Row]]:
        for window in windows:
            if not self.finder.spend(UNROLLING_COST * len(window) * len(self.stepper.nodes)):
                return
            unrolling = Unrolling(self.stepper, self.states[-len(window)])
            status, found = self.finder.find(all_of(*[unrolling.step(row)[0] for row in window]))
            if status == "found":
                yield list(unrolling.rows(found))
