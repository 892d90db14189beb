"""Tries the most promising replacements first, and learns from each that is wrong."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from xopt.interp.lanes import Lanes
from xopt.ir import builder as b
from xopt.ir.node import Node, postorder
from xopt.ir.ops import PURE, WIRING
from xopt.passes.costed.resub.care import cared_bits
from xopt.passes.costed.resub.expressions import Terms
from xopt.passes.query import NEARBY
from xopt.passes.search import Search
from xopt.passes.shapes import operands_of, swapped
from xopt.proof.solver import QUICK
from xopt.rewriting.forms import is_bits
from xopt.rewriting.step import Step

_MOST_NODES, _MOST_BITS = 1500, 100_000
_NEIGHBOURS, _LARGEST_WINDOW, _FEWEST_SAMPLES = 20, 40, 6
_GUESSES = 8
_HARD_FOR_Z3 = frozenset({"ult", "slt", "array_update"})
_TRIES_PER_PATIENCE = 4
_NOT_WORTH_ASKING = WIRING | {"not", "literal", "gate", "tuple", "tuple_index", "array"}


def share_comparisons(search: Search) -> None:
    """A select can follow another comparison that differs from its own only where its arms tie."""
    resubstitute(search, lambda it: it.op in ("ult", "slt") and it.operands[1].op != "literal")


def resubstitute(search: Search, is_wanted: Callable[[Node], bool] | None = None) -> None:
    """Makes a node of other nodes that are there anyway, where that is cheaper."""
    priced, samples = search.priced, search.samples
    if len(priced.nodes) > _MOST_NODES or sum(it.width for it in priced.nodes) > _MOST_BITS:
        return
    fresh = [
        it
        for it in filter(is_wanted or _is_worth_asking, priced.nodes)
        if it not in samples.examined
    ]
    if not fresh or samples.patience["resub"] <= 0:
        return
    samples.examined.update(fresh)
    care = cared_bits(priced.nodes, priced.roots, samples)
    guesses = [
        (gain, node, new)
        for node in fresh
        for new in islice(_guesses(search, node, care[node]), _GUESSES)
        if (gain := -search.price([Step("resub", node, new)])) * priced.area > 2
    ]
    wrong = 0
    for _, node, new in sorted(guesses, key=lambda it: -it[0]):
        if wrong >= _TRIES_PER_PATIENCE * samples.patience["resub"]:
            break
        if priced.is_live(node) and search.pays([Step("resub", node, new)]):
            wrong += _attempt(search, node, new)
    samples.patience["resub"] -= wrong // (2 * _TRIES_PER_PATIENCE)


def _is_worth_asking(node: Node) -> bool:
    return node.op in PURE and node.op not in _NOT_WORTH_ASKING and not node.type.has_token


def _guesses(search: Search, node: Node, care: Lanes) -> Iterator[Node]:
    samples = search.samples
    if np.count_nonzero(care) < _FEWEST_SAMPLES:
        return
    near = _neighbours(search, node)
    if is_bits(node) and node.width <= 64:
        words = [it for it in near if is_bits(it) and 0 < it.width <= 64]
        ops = min(len(search.priced.freed_by(node)) - 1, 3)
        terms = Terms(node.width, words, samples)
        found = terms.search(samples(node), care.astype(np.uint64), max(ops, 1))
        yield from (it for it in found if not _is_itself(it, node))
    else:
        target = samples(node).astype(object)
        alike = (it for it in near if it.type is node.type)
        yield from (it for it in alike if not ((samples(it).astype(object) ^ target) & care).any())


def _is_itself(guess: Node, node: Node) -> bool:
    return guess.op == node.op == "add" and {*guess.operands} == {*node.operands}


def _neighbours(search: Search, node: Node) -> list[Node]:
    """Return what a node is made from, nearest first, and what else is made from only those."""
    priced = search.priced
    below = dict.fromkeys(node.operands)
    queue = list(below)
    for each in queue:
        if len(below) < 2 * _NEIGHBOURS:
            queue += [it for it in each.operands if it not in below]
            below |= dict.fromkeys(each.operands)
    found = dict.fromkeys([it for it in below if it.op not in ("literal", "not")][:_NEIGHBOURS])
    for each in list(found):
        for user in priced.users[each][:_NEIGHBOURS]:
            is_beside = all(
                it in below or it in found or it.op == "literal" for it in user.operands
            )
            if is_beside and user is not node and user.op in PURE and len(found) < 2 * _NEIGHBOURS:
                found[user] = None
    return list(found)


def _attempt(search: Search, node: Node, new: Node) -> int:
    """Take the replacement if it can be proved. Return how often Z3 was asked in vain."""
    known, wrong = search.known, 0
    # Above the nodes that the new expression reads, there is often all that a proof needs.
    reads = operands_of(postorder([new], search.members))
    above = postorder([node], reads)
    tight = [len(above)] if len(above) < NEARBY[0] else []
    is_hard = any(it.op in _HARD_FOR_Z3 for it in (above if tight else [node]))
    while wrong < 3 and (window := _window(search, node, new)):
        exits, size = window
        if not search.pays([Step("resub", *it) for it in exits.items()]):
            break
        steps = []
        for old, copy in exits.items():
            known.reset()
            claim = b.eq(old, copy)
            cones = [*(size - 1 + it for it in tight), *(size + it for it in NEARBY), _MOST_NODES]
            verdict = known.always(claim, cones)
            if verdict.status == "unknown" and is_hard:
                verdict = known.always(claim, cones[:2], QUICK)
            if not verdict:
                break
            steps.append(known.step("resub", old, copy))
        else:
            search.take(steps)
            break
        wrong += 1
        if not search.samples.learn(verdict.counterexample):
            break
    return wrong


def _window(search: Search, node: Node, new: Node) -> tuple[dict[Node, Node], int] | None:
    """Follow the change until the samples no longer show it, and return the nodes where it ends.

    Those are replaced, by plain equalities. So the kernel needs no notion of a bit that is free.
    """
    priced, samples = search.priced, search.samples
    changed: dict[Node, Node] = {}
    exits: dict[Node, Node] = {}
    later: Sequence[Node] = priced.nodes[priced.position[node] :]
    for each in (it for it in later if it is node or not changed.keys().isdisjoint(it.operands)):
        if each.op not in PURE or each.type.has_token or not priced.is_live(each):
            return None
        copy = new if each is node else swapped(each, changed)
        (exits if np.array_equal(samples(copy), samples(each)) else changed)[each] = copy
        if len(changed) > _LARGEST_WINDOW:
            return None
    return (exits, len(changed) + len(exits)) if changed.keys().isdisjoint(priced.roots) else None
