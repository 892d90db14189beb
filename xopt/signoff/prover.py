"""Decides whether two nodes of the graph are equal, showing Z3 as little of it as will do."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from heapq import heappop, heappush
from itertools import accumulate, chain, combinations, pairwise
from math import inf
from typing import Literal, NamedTuple

from xopt.equivalence.sweeping import Sweeper
from xopt.interp.program import Program
from xopt.interp.stimulus import Stimulus
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder, transform
from xopt.ir.ops import WIRING
from xopt.ir.types import ArrayType, bits
from xopt.proof.obligation import TRUE, Equation, Obligation, cut
from xopt.proof.solver import BRISK, QUICK, THOROUGH, Answer, blast, solve
from xopt.signoff.graph import WordGraph

Method = Callable[[Obligation, int], Answer]
_NEAR, _FAR = (0, 1, 2), (4, 16, 1 << 30)
"""How far past its nearest cut points a query looks, on each try."""
_MANY_GATES = 200
_BUDGET = 4 * THOROUGH
_LEFT, _RIGHT, _BOTH = 1, 2, 3
_SWEEP_ROWS, _SWEEP_PATIENCE = 512, 8


class GraphAnswer(NamedTuple):
    status: Literal["proved", "refuted", "unknown"]
    model: Mapping[Node, int]
    """For a refutation, values of the variables and of the reads of memories."""

    def __bool__(self) -> bool:
        return self.status == "proved"

    def values(self, roots: Sequence[Node]) -> list[int]:
        """Run nodes of the graph on the model, in the interpreter."""
        nodes = postorder(roots, children=lambda node: () if _is_read(node) else node.operands)
        program = Program(nodes)
        for node in self.model.keys() & nodes:
            program[node] = self.model[node]
        program.run(program.compile(node for node in nodes if not _is_read(node)))
        return [program[root] for root in roots]


_PROVED = GraphAnswer("proved", {})


class GraphProver:
    def __init__(self) -> None:
        self.graph = WordGraph()
        self._cut_points: set[Node] = set()
        self._answers: dict[tuple[Obligation, int], Answer] = {}

    def cut_at(self, value: Node) -> None:
        """Let later queries take the logic behind these bits for unknowns, where that suffices."""
        self._cut_points.update(
            postorder([value], children=lambda node: node.operands if node.op in WIRING else ())
        )

    def equal(self, left: Node, right: Node, *, brief: bool = False) -> GraphAnswer:
        """A `brief` try spends little on what does not follow from the logic nearby."""
        if left is right:
            return _PROVED
        outcomes = (self._equal(*pair, brief) for pair in self._parts(*self._as_bits(left, right)))
        return next((outcome for outcome in outcomes if not outcome), _PROVED)

    def _parts(self, left: Node, right: Node) -> list[Equation]:
        """Cut two concatenations where both have a seam, and leave out what is the same."""
        assert left.width == right.width
        ours, theirs = (
            {0, *accumulate(it.width + it.copies for it in self.graph.pieces(side))}
            for side in (left, right)
        )
        pairs = (
            (self.graph.slice(left, low, high - low), self.graph.slice(right, low, high - low))
            for low, high in pairwise(sorted(ours & theirs))
        )
        return [pair for pair in pairs if pair[0] is not pair[1]]

    def _equal(self, left: Node, right: Node, brief: bool) -> GraphAnswer:
        for reach in (*_NEAR, *_FAR):
            cone = self._cone(left, right, reach)
            is_quick = brief and (reach in _FAR or _is_gate_level(cone))
            outcome = self._ask((left, right), cone, solve, QUICK if is_quick else _BUDGET)
            if outcome.status != "refuted":
                break
        return outcome

    def swept(self, pairs: Sequence[Equation]) -> list[Equation]:
        """Return pairs that are equal just if these are, with the inner wires that agree merged.

        It finds those by simulation, as `equiv` does, so it also serves where names are no guide.
        """
        roots = [node for pair in pairs for node in self._as_bits(*pair)]
        if not _is_gate_level(postorder(roots)):
            return [*pairs]
        words = {it: b.param("word", it.type) for it in postorder(roots) if _is_read(it)}
        roots = _replaced(roots, words)  # a whole memory would be slow to simulate
        nodes = postorder(roots)
        inputs = [node for node in nodes if node.op == "param"]
        rows = Stimulus(nodes, seed=0).rows([node.type for node in inputs], _SWEEP_ROWS)
        sweeper = Sweeper(inputs, rows, BRISK, inf)
        sweeper.patience = _SWEEP_PATIENCE
        roots = _replaced(sweeper.sweep(roots), {word: read for read, word in words.items()})
        return [*zip(roots[::2], roots[1::2], strict=True)]

    def _as_bits(self, left: Node, right: Node) -> Equation:
        """Two memories are equal if they agree at an address that may be any."""
        graph = self.graph
        if isinstance(left.type, ArrayType) and left.type is right.type:
            address = graph.variable("any address", bits((left.type.size - 1).bit_length()))
            left, right = graph.read(left, address), graph.read(right, address)
        return graph.flat(left), graph.flat(right)

    def holds(self, claim: Node, budget: int = _BUDGET) -> GraphAnswer:
        """Decide whether a bit is always 1, from all the logic under it."""
        if claim.value == 1:
            return _PROVED
        return self._ask((claim, TRUE), set(postorder([claim, TRUE])), blast, budget)

    def _cone(self, left: Node, right: Node, reach: int) -> set[Node]:
        """Return the nodes to show. To pass a cut point costs 1, and logic of both sides 2."""
        opened: set[Node] = set()
        met: dict[Node, tuple[int, int]] = {}
        newest: list[tuple[int, Node]] = []  # a node is newer than its operands

        def meet(node: Node, sides: int, credit: int) -> None:
            if node not in met:
                heappush(newest, (-node.serial, node))
            known, most = met.get(node, (0, 0))
            met[node] = known | sides, max(most, credit)

        meet(left, _LEFT, reach)
        meet(right, _RIGHT, reach)
        while newest:
            node = heappop(newest)[1]
            sides, credit = met[node]
            if node.op not in WIRING and node.op != "literal":
                credit -= 2 if sides == _BOTH else node in self._cut_points
            if credit >= 0:
                opened.add(node)
                for operand in node.operands:
                    meet(operand, sides, credit)
        return opened

    def _ask(self, goal: Equation, opened: set[Node], method: Method, budget: int) -> GraphAnswer:
        """A read of a memory is an unknown, equal to every other read of the same address."""
        reads = sorted(filter(_is_read, opened), key=lambda read: read.serial)
        premises, shown = [], opened.difference(reads) | {TRUE}
        for one, other in combinations(reads, 2):
            (memory, here), (other_memory, there) = one.operands, other.operands
            if memory is other_memory and (here.value is None or there.value is None):
                apart, alike = b.ne(here, there), b.eq(one, other)
                premises.append((consistent := apart | alike, TRUE))
                shown.update((apart, alike, consistent))
        obligation, variables = cut(goal, premises, shown.__contains__)
        obligation, lows = _trimmed(obligation)
        if (obligation, budget) not in self._answers:
            self._answers[obligation, budget] = method(obligation, budget)
        status, model = self._answers[obligation, budget]
        found = {variables[i]: value << lows.get(i, 0) for i, value in (model or {}).items()}
        return GraphAnswer(status, found)


def _replaced(roots: Sequence[Node], table: Mapping[Node, Node]) -> list[Node]:
    copies = transform(
        roots, lambda it: table.get(it, it), lambda it: () if it in table else it.operands
    )
    return [copies[root] for root in roots]


def _trimmed(obligation: Obligation) -> tuple[Obligation, dict[int, int]]:
    """Drop the bits at each end of a variable that no slice reads, and say how many low ones went.

    The same logic on different parts of a wide port is then one question.
    """
    terms, goal, premises = obligation
    users: dict[int, list[int]] = {i: [] for i, it in enumerate(terms) if it.op == "param"}
    for i, operand in ((i, x) for i, it in enumerate(terms) for x in it.operands if x in users):
        users[operand].append(i)
    whole, trimmed, lows = set(chain(goal, *premises)), list(terms), {}
    for i, slices in users.items():
        if i not in whole and all(terms[it].op == "bit_slice" for it in slices):
            spans = [terms[it].attrs for it in slices]
            lows[i] = low = min(start for start, _ in spans)
            trimmed[i] = terms[i]._replace(type=bits(max(map(sum, spans)) - low))
            for it, (start, width) in zip(slices, spans, strict=True):
                trimmed[it] = terms[it]._replace(attrs=(start - low, width))
    return obligation._replace(terms=tuple(trimmed)), lows


def _is_gate_level(nodes: Iterable[Node]) -> bool:
    """Z3 alone is slow to compare two such networks, which sweeping takes apart."""
    gates = (it for it in nodes if it.op in ("and", "or", "xor") and it.width == 1)
    return sum(1 for _ in gates) > _MANY_GATES


def _is_read(node: Node) -> bool:
    return node.op == "array_index"
