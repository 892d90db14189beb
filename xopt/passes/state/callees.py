"""Finds the functions that are worth optimizing once, for all the procs that call them.

XLS writes a proc out again for each set of parameters. A systolic array is thus 16 procs that
differ in a constant, and each calls the same multiply-add.
"""

from collections import Counter
from collections.abc import Sequence

from xopt.ir.entities import Block, Function, Proc, callee
from xopt.ir.inline import inline_body, unrolled_sizes
from xopt.ir.ops import CALLS

_LEAST_SAVED = 2000
"""Fewer nodes than this are quick to optimize again, each copy in its own surroundings."""


def callees_of(entity: Proc | Block) -> list[Function]:
    """Return all that a proc or block calls, each function after those that it calls itself."""
    called = dict.fromkeys(callee(it) for it in entity.nodes if it.op in CALLS)
    return [*dict.fromkeys(it for function in called for it in function.with_callees())]


def shared_callees(entities: Sequence[Proc | Block]) -> list[Function]:
    """Return the outermost functions that would be optimized many times over."""
    callers = Counter(it for entity in entities for it in callees_of(entity))
    if max(callers.values(), default=0) < 2:
        return []
    sizes = {it: len(inline_body(it).nodes) for it in entities}
    shared: list[Function] = []
    for function, count in reversed(callers.items()):
        is_inner = any(function in it.with_callees() for it in shared)
        if count > 1 and not (is_inner or function.foreign):
            size = unrolled_sizes(function)[function]
            # Constant arguments can leave little of a function, and then the whole is no help.
            room = 2 * min(sizes[it] for it in entities if function in callees_of(it))
            if (count - 1) * size >= _LEAST_SAVED and size <= room:
                shared.append(function)
    return shared
