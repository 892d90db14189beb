"""Rules, and the index that finds the ones that match a node."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import ModuleType

from xopt.errors import XoptError
from xopt.ir.node import Node
from xopt.ir.types import bits
from xopt.passes.pattern import Bindings, Pattern, parse_pattern
from xopt.passes.query import Query
from xopt.rewriting.step import Step

Action = Callable[..., Node | None]
_NO_BITS = bits(0)


@dataclass(frozen=True, eq=False)
class Rule:
    """What the decorator `rule` makes."""

    name: str
    reason: str
    patterns: tuple[Pattern, ...]
    action: Action
    parameters: tuple[str, ...]
    texts: tuple[str, ...]
    """The patterns as they were written."""


def rule(*patterns: str) -> Callable[[Action], Rule]:
    """Make a rule of a function that returns a replacement for the matched node, or None.

    Its parameters are picked by name from the patterns' variables, `node` and `known`, a `Query`.
    """

    if not patterns or not all(isinstance(text, str) for text in patterns):
        raise XoptError('a rule needs a pattern, as in @rule("add(x, y)")')

    def decorate(action: Action) -> Rule:
        code = action.__code__
        parameters = code.co_varnames[: code.co_argcount]
        orders = dict.fromkeys(it for text in patterns for it in parse_pattern(text).orders())
        for pattern in orders:
            if unbound := set(parameters) - pattern.names() - {"node", "known"}:
                raise XoptError(f"rule {action.__name__}: its pattern binds no `{min(unbound)}`")
        reason = action.__doc__ or ""
        return Rule(action.__name__, reason, tuple(orders), action, parameters, patterns)

    return decorate


def blame(error: Exception, file: str, context: str = "") -> XoptError:
    """Return an error of the code in `file`, placed at the last of its lines that ran."""
    where, traceback = file, error.__traceback__
    while traceback:
        if traceback.tb_frame.f_code.co_filename == file:
            where = f"{file}:{traceback.tb_lineno}"
        traceback = traceback.tb_next
    cause = error.cause if isinstance(error, XoptError) else f"{type(error).__name__}: {error}"
    return XoptError(context + cause, where)


def rules_in(*modules: ModuleType) -> list[Rule]:
    return [it for module in modules for it in vars(module).values() if isinstance(it, Rule)]


Entries = list[tuple[Rule, Pattern]]


@lru_cache(32)
def _index(rules: tuple[Rule, ...]) -> tuple[dict[str, Entries], dict[tuple[str, ...], Entries]]:
    """Return the patterns by op, and a place to keep those that fit each shape."""
    by_op: dict[str, Entries] = {}
    for rule in rules:
        for pattern in rule.patterns:
            for op in pattern.ops or ():
                by_op.setdefault(op, []).append((rule, pattern))
    return by_op, {}


class RuleSet:
    """Proposes the steps that its rules offer for a node, earlier rules first."""

    def __init__(self, rules: Iterable[Rule], known: Query) -> None:
        self._by_op, self._by_shape = _index(tuple(rules))
        self._known = known

    def __call__(self, node: Node) -> Iterator[Step]:
        shape = (node.op, *[operand.op for operand in node.operands])
        entries = self._by_shape.get(shape)
        if entries is None:
            entries = self._by_shape[shape] = [
                it for it in self._by_op.get(node.op, ()) if it[1].fits(shape)
            ]
        known = self._known
        for rule, pattern in entries:
            bound: Bindings = {"node": node, "known": known}
            opened: list[Node] = []
            if pattern.match(node, bound, opened):
                known.reset()
                try:
                    new = rule.action(*[bound[name] for name in rule.parameters])
                    if new is None:
                        continue
                    if not isinstance(new, Node):
                        raise XoptError(f"it returned {new!r}, not a node or None")
                    step = known.step(rule.name, node, new, opened)
                except Exception as error:
                    if any(x.type is _NO_BITS for it in opened for x in (it, *it.operands)):
                        continue  # a rule need not provide for these
                    context = f"rule {rule.name} failed on a {node.op} of {node.type}: "
                    raise blame(error, rule.action.__code__.co_filename, context) from error
                yield step
