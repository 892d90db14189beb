"""Assertions about your rules and passes, for pytest or any other test runner."""

from collections.abc import Iterable

from xopt.arguments import checked
from xopt.ir.entities import Function
from xopt.ir.node import Node, postorder
from xopt.ir.package import Package
from xopt.passes.custom import Custom
from xopt.passes.optimizer import Optimizer
from xopt.rulekit.verdicts import Verification
from xopt.rulekit.verify import verify
from xopt.rulekit.widths import SAMPLES

__all__ = ["assert_proven", "assert_rewrites", "assert_unchanged"]


@checked
def assert_proven(
    rule: Custom, *, widths: Iterable[int] | None = None, samples: int = SAMPLES
) -> Verification:
    """Fail, with all that `xopt rules verify` would say, unless every instance is proved."""
    __tracebackhide__ = True
    if not (result := verify(rule, widths=widths, samples=samples)):
        raise AssertionError(str(result))
    return result


@checked
def assert_rewrites(rule: Custom, before: Node, after: Node) -> None:
    """Fail unless the rule, alone and with each step proved, turns one node into the other."""
    __tracebackhide__ = True
    nodes = postorder([before, after])
    params = [node for node in nodes if node.op == "param"]
    optimizer = Optimizer([], passes=(), custom=[rule])
    result = optimizer.run(Package.of(Function("f", params, before)))
    found = result.package.function().result
    if result.refuted or result.undecided:
        raise AssertionError("\n".join(map(str, result.explanations)))
    if not _are_alike(found, after):
        texts = [str(Package.of(Function("f", params, it))) for it in (found, after)]
        raise AssertionError("{} gives\n\n{}\nand not\n\n{}".format(rule.name, *texts))


@checked
def assert_unchanged(rule: Custom, node: Node) -> None:
    """Fail if the rule proposes to change anything under this node."""
    __tracebackhide__ = True
    assert_rewrites(rule, node, node)


def _are_alike(first: Node, second: Node) -> bool:
    shapes: dict[object, int] = {}
    numbers: dict[Node, int] = {}
    for node in postorder([first, second]):
        shape = node.op, node.attrs, node.type, *(numbers[it] for it in node.operands)
        numbers[node] = shapes.setdefault(shape, len(shapes))
    return numbers[first] == numbers[second]
