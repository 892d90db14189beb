"""Whether planted faults are caught: wrong rules by the kernel, lost safeguards by the fuzzer.

Run: python benchmarks/mutants.py [rules | safeguards]
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from time import process_time
from typing import Any, NamedTuple
from unittest.mock import patch

import xopt
from xopt.fuzzing.campaign import Failure
from xopt.fuzzing.mutants import designs, fate, mutants
from xopt.ir.node import Node, postorder
from xopt.proof.answers import Answers
from xopt.proof.verdict import PROVED
from xopt.rules import built_in

SEEDS, SIZE = range(2000), 4


def substitute_by_copying(roots: Sequence[Node], table: Mapping[Node, Node]) -> dict[Node, Node]:
    """Where `substitute` refuses a cycle, this cuts it, and so has some nodes twice."""
    copies: dict[Node, Node] = {}
    for node in postorder(roots, (), lambda it: (table[it],) if it in table else it.operands):
        if node in table:
            copies[node] = copies.get(table[node], table[node])
        else:
            operands = tuple(copies.get(it, it) for it in node.operands)
            copies[node] = node if operands == node.operands else node.copy(operands)
    return {node: copy for node, copy in copies.items() if copy is not node}


Patches = Mapping[str, Callable[..., Any]]
VALUES_ONLY: Patches = {
    "xopt.rewriting.edit.Edit.screen": lambda *_: PROVED,
    "xopt.proof.effects.check_effects": lambda *_: None,
    "xopt.rewriting.edit.substitute": substitute_by_copying,
    "xopt.proof.guards.substitute": substitute_by_copying,
}
"""An optimizer and a kernel that care only about values."""
ANY_STAGE: Patches = {"xopt.codegen.plan.overtakings": lambda *_: []}
"""A scheduler that may put a request behind the receive of its reply."""


class Fault(NamedTuple):
    patches: Patches
    kind: str
    check: str
    cause: str

    @contextmanager
    def planted(self) -> Iterator[None]:
        with ExitStack() as stack:
            for name, replacement in self.patches.items():
                stack.enter_context(patch(name, replacement))
            yield

    def search(self, seeds: Sequence[int]) -> Failure | None:
        """Return the first failure with this cause. The fuzzer is told nothing of the fault."""
        with self.planted():
            found = xopt.fuzz(
                seeds, size=SIZE, kinds=[self.kind], checks=[self.check], shrink=False
            )
            return next((it for it in found if it and it.cause.endswith(self.cause)), None)


FAULTS = {
    "duplicated send": Fault(VALUES_ONLY, "ring", "optimizer", "repeats a send"),
    "combinational loop": Fault(VALUES_ONLY, "block", "optimizer", "has a combinational loop"),
    "request waits for its reply": Fault(VALUES_ONLY, "ring", "optimizer", "the input does not"),
    "deadlock in more stages": Fault(ANY_STAGE, "ring", "hardware", "deadlocks"),
}


def safeguards() -> bool:
    """Return whether each fault is found, on a design that passes with the safeguards in place."""
    caught = 0
    for name, fault in FAULTS.items():
        start = process_time()
        if not (failure := fault.search(SEEDS)):
            print(f"{name}: NOT found in {len(SEEDS)} designs")
            continue
        print(f"{name}: found by design {failure.seed + 1}, in {process_time() - start:.0f} CPU s")
        caught += not fault._replace(patches={}).search([failure.seed])
    print(f"the fuzzer found {caught} of {len(FAULTS)}")
    return caught == len(FAULTS)


def rules() -> bool:
    """Return whether the kernel stops each mutant that is seen to be wrong."""
    fates: Counter[str] = Counter()
    for rule in built_in():
        answers = Answers()
        roots = designs(rule, answers)
        for mutant in mutants(rule):
            fates[found := fate(mutant, roots + designs(mutant, answers), answers)] += 1
            if found == "escaped":
                print(f"escaped:\n{mutant.reason}\n")
    wrong = fates["stopped"] + fates["escaped"]
    print(f"{len(built_in())} rules, {fates.total()} mutants, {wrong} seen to be wrong")
    print(f"the kernel stopped {fates['stopped']} of {wrong}")
    return not fates["escaped"]


if __name__ == "__main__":
    parts = {"rules": rules, "safeguards": safeguards}
    results = [parts[name]() for name in sys.argv[1:] or parts]
    sys.exit(not all(results))
