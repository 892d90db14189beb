"""Keeps the guesses that pay in the designs and are proved at every width that is tried."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from xopt import progress
from xopt.analysis.cost import CostModel
from xopt.analysis.priced import PricedDesign
from xopt.errors import XoptError
from xopt.ir.entities import Entity
from xopt.ir.node import Node, postorder
from xopt.passes.engine import Rule, RuleSet
from xopt.passes.pipeline import optimize
from xopt.passes.query import Query
from xopt.passes.rules import RULES
from xopt.passes.schedule import TIMED
from xopt.passes.shapes import operands_of
from xopt.proof.forms import outputs_of
from xopt.reader.parser import parse
from xopt.rewriting.record import Record
from xopt.rewriting.rewriter import Rewriter
from xopt.rulekit.discovery.cones import Cone, cones_at
from xopt.rulekit.discovery.search import as_python, guesses
from xopt.rulekit.loading import Source
from xopt.rulekit.verdicts import Verification
from xopt.rulekit.verify import verify
from xopt.workers import map_in_parallel

if TYPE_CHECKING:
    from concurrent.futures import Executor

_PREFACE = '''\
"""Rules from `xopt rules discover`, the best first. Use them with `--rules`.

A gain is the estimated share of a design's cost that goes, summed over the designs.
"""

from xopt import bits
from xopt.rules import ops, rule


def are_words(*nodes):
    return all(it.width and it.type is bits(it.width) for it in nodes)
'''
_LEAST_GAIN, _ATTEMPTS = 0.001, 3


class Found(NamedTuple):
    cone: Cone
    new: Node
    gains: dict[str, float]
    """For each design in which it matches. It fires on every match, so losses count too."""
    proof: Verification | None = None
    name: str = "guess"

    @property
    def gain(self) -> float:
        return sum(self.gains.values())

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "pattern": self.cone.pattern, "gains": self.gains}


class _Design:
    """An optimized design, on which rules are priced but never applied."""

    def __init__(self, name: str, entity: Entity, target: str) -> None:
        self.name = name
        self.rewriter = rewriter = Rewriter(None, Record(), fold=True)
        self.known = Query(rewriter.prover)
        rewriter.use_rules(RuleSet(filter(TIMED.allows, RULES), self.known), fewer=False)
        roots = rewriter.rebuild(rewriter.load(outputs_of(entity)))
        self.priced = PricedDesign(roots, CostModel(rewriter.prover.facts, target), "balanced")

    def gain(self, rule: Rule, node: Node) -> float:
        for step in RuleSet([rule], self.known)(node):
            new = self.rewriter.preview(step.new)
            # The built-in rules would turn it back, or into something that holds it.
            if new is not node and node not in operands_of(postorder([new], self.priced.position)):
                return -self.priced.price({node: new})
        return 0.0


_Site = tuple[_Design, Node, frozenset[Node]]


def discover(
    designs: Mapping[str, str], target: str, most_cones: int, workers: Executor | None = None
) -> list[Found]:
    """`designs` has the IR text of each file."""
    for name, text in designs.items():  # bad input is refused before any work
        parse(text, name).entity()
    texts = map_in_parallel(workers, partial(_optimized, target), designs.items())
    cones: dict[str, Cone] = {}
    sites: dict[str, list[_Site]] = {}
    shares: Counter[str] = Counter()
    for name, text in zip(designs, texts, strict=True):
        for design in (_Design(name, it, target) for it in parse(text).entities):
            priced = design.priced
            for node in priced.nodes:
                for cone, inside in cones_at(node):
                    cones.setdefault(cone.pattern, cone)
                    sites.setdefault(cone.pattern, []).append((design, node, inside))
                    freed = inside.intersection(priced.freed_by(node))
                    area = sum(priced.model.cost(it)[0] for it in freed if it is not node)
                    shares[cone.pattern] += round(1e6 * area / priced.area)
    found: list[Found] = []
    improved: set[Node] = set()
    chosen = [pattern for pattern, _ in shares.most_common(most_cones)]
    for pattern in sorted(chosen, key=len):  # a cone around one that has a rule needs none
        if all(not improved.isdisjoint(inside) for *_, inside in sites[pattern]):
            continue
        with progress.task(f"searching for {pattern}"):
            if best := _best(cones[pattern], sites[pattern]):
                found.append(best)
                improved.update(node for _, node, _ in sites[pattern])
    ranked = enumerate(sorted(found, key=lambda it: -it.gain), 1)
    return [it._replace(name=f"{it.cone.root.op}_{rank}") for rank, it in ranked]


def _optimized(target: str, design: tuple[str, str]) -> str:
    name, text = design
    return str(optimize(parse(text, name), target=target, prove=False).package)


def _best(cone: Cone, sites: Sequence[_Site]) -> Found | None:
    ranked = sorted(_priced(cone, sites), key=lambda it: -it[0].gain)
    for found, rule in ranked[:_ATTEMPTS]:
        if found.gain >= _LEAST_GAIN and verify(rule, widths=(2, 5)) and (proof := verify(rule)):
            return found._replace(proof=proof)
    return None


def _priced(cone: Cone, sites: Sequence[_Site]) -> Iterator[tuple[Found, Rule]]:
    for text, new in {as_python("guess", cone, it): it for it in guesses(cone)}.items():
        if text:
            (rule,) = Source("guess.py", _PREFACE + text).load()
            assert isinstance(rule, Rule)
            gains: dict[str, float] = {}
            try:
                for design, node in dict.fromkeys(site[:2] for site in sites):
                    gains[design.name] = gains.get(design.name, 0) + design.gain(rule, node)
            except XoptError:  # it needs two words to be equally wide, and they are not
                continue
            yield Found(cone, new, gains), rule


def rule_file(found: Sequence[Found]) -> str:
    rules = []
    for each in found:
        assert each.proof
        count = len(each.gains)
        gain = f"Gains {each.gain:.1%} in {count} design{'s' * (count != 1)}"
        reason = f"{gain}; {str(each.proof).partition(': ')[2]}."
        rules.append(as_python(each.name, each.cone, each.new, reason) or "")
    return "\n\n".join([_PREFACE, *rules])
