"""Rules, and the index that finds the ones that match a node."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import ModuleType

from xopt.errors import XoptError
from xopt.ir.node import Node
from xopt.passes.pattern import Bindings, Pattern, parse_pattern
from xopt.passes.query import Query
from xopt.proof.kernel import Step

Action = Callable[..., Node | None]


@dataclass(frozen=True)
class Rule:
    name: str
    reason: str
    patterns: tuple[Pattern, ...]
    action: Action
    parameters: tuple[str, ...]


def rule(*patterns: str) -> Callable[[Action], Rule]:
    """Make a rule of a function that returns a replacement for the matched node, or None.

    Its parameters are picked by name from the patterns' variables, `node` and `known`, a `Query`.
    """

    def decorate(action: Action) -> Rule:
        code = action.__code__
        parameters = code.co_varnames[: code.co_argcount]
        orders = dict.fromkeys(it for text in patterns for it in parse_pattern(text).orders())
        for pattern in orders:
            if unbound := set(parameters) - pattern.names() - {"node", "known"}:
                raise XoptError(f"rule {action.__name__}: its pattern binds no `{min(unbound)}`")
        return Rule(action.__name__, action.__doc__ or "", tuple(orders), action, parameters)

    return decorate


def rules_in(*modules: ModuleType) -> list[Rule]:
    return [it for module in modules for it in vars(module).values() if isinstance(it, Rule)]


class RuleSet:
    """Proposes the steps that its rules offer for a node, earlier rules first."""

    def __init__(self, rules: Iterable[Rule], known: Query) -> None:
        self._entries = [(rule, pattern) for rule in rules for pattern in rule.patterns]
        self._by_shape: dict[tuple[str, ...], list[tuple[Rule, Pattern]]] = {}
        self._known = known

    def __call__(self, node: Node) -> Iterator[Step]:
        shape = (node.op, *[operand.op for operand in node.operands])
        entries = self._by_shape.get(shape)
        if entries is None:
            entries = self._by_shape[shape] = [it for it in self._entries if it[1].fits(shape)]
        known = self._known
        for rule, pattern in entries:
            bound: Bindings = {"node": node, "known": known}
            opened: list[Node] = []
            if pattern.match(node, bound, opened):
                known.reset()
                new = rule.action(*[bound[name] for name in rule.parameters])
                if new is not None:
                    yield known.step(rule.name, node, new, opened)
