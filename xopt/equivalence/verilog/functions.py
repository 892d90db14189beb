"""Turns a module into a function of another function's parameters, matching ports by name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from xopt.equivalence.verilog.effects import without_effect
from xopt.equivalence.verilog.pipelines import Pipeline, valid_ports
from xopt.errors import XoptError
from xopt.ir import builder as b
from xopt.ir.entities import Function, Origin
from xopt.ir.inline import inline
from xopt.ir.naming import Uniquifier
from xopt.ir.node import Node, postorder, transform
from xopt.ir.types import TupleType, Type
from xopt.verilog.blocks import effect_of, place_of, refuse_instances
from xopt.verilog.module import Module
from xopt.verilog.ports import find_port, from_bits, to_bits
from xopt.verilog.unknowns import Chooser


class FunctionPair:
    def __init__(self, function: Function, module: Module) -> None:
        refuse_instances(module)
        self.function = inline(function, foreign=True)
        self.module = module
        self.arguments = dict(self._arguments())
        """The value on each input port that stands for a parameter, or for a part of one."""
        self.results = self._results()
        self.pipeline = Pipeline(module, self.arguments, self.results)

    def functions(
        self, *, free: bool, module_first: bool, keep_asserts: bool
    ) -> tuple[Function, Function]:
        """Return both sides, in order. Only the first keeps its asserts, if any does.

        With `free`, each value that the call does not decide is one more parameter.
        """
        function, module, pipeline = self.function, self.module, self.pipeline
        keep = keep_asserts and not module_first
        asserts = [it for it in function.effects if it.op == "assert" and keep]
        copies = transform([function.result, *asserts], partial(without_effect, keep_asserts=keep))
        checks = [effect_of(it) for it in module.checks if it.kind != "cover"]
        checks = checks if keep_asserts and module_first else []
        given = self.arguments | pipeline.tied
        self._refuse_other_inputs([*self.results, *checks], given)
        flat = b.concat(*pipeline.follow(given, self.results, pipeline.latency))
        roots = [from_bits(flat, function.result.type), *pipeline.follow(given, checks, 0)]
        handshakes = [*self._valid_checks()]

        unique, choose = Uniquifier(function.param_names), Chooser(pipeline.unknowns)
        loose = [it for it in postorder([*roots, *handshakes]) if it.op == "param"]
        loose = [it for it in loose if it not in function.params]
        extra = {it: b.param(unique("x"), it.type) for it in loose if free}
        fixed = {it: b.flat_literal(0, it.type) for it in pipeline.free} | extra
        wired = transform([*roots, *handshakes], lambda node: fixed.get(node) or choose(node))

        sides = [[copies[it] for it in (function.result, *asserts)], [wired[it] for it in roots]]
        sides = sides[::-1] if module_first else sides
        sides[1] += [wired[it] for it in handshakes]  # on the side whose asserts are never assumed
        origins = {copies[it]: origin for it, origin in function.origins.items() if it in copies}
        for copy, location in pipeline.locations.items():
            if copy in wired:
                origins.setdefault(wired[copy], Origin(place=place_of(location)))
        first, second = (
            Function(
                function.name, [*function.params, *extra.values()], result, effects, origins=origins
            )
            for result, *effects in sides
        )
        return first, second

    def _arguments(self) -> Iterator[tuple[Node, Node]]:
        used = set(postorder([self.function.result]))
        for param in (it for it in self.function.params if it.width):
            ports = list(_ports_for(param.name, param.type, self.module.inputs))
            if ports or param in used:
                self._check_width(f"parameter `{param.name}`", param.width, ports)
            whole, low = to_bits(param), param.width
            for port in ports:
                low -= port.width
                yield port, whole[low : low + port.width] if ports[1:] else whole

    def _results(self) -> list[Node]:
        """Return `out`, or else all outputs, but for the valid bit of a pipeline."""
        type_, outputs = self.function.result.type, self.module.outputs
        valids = valid_ports(outputs) if self.module.registers else {}
        data = [it for name, it in outputs.items() if name not in valids]
        if sum(it.width for it in outputs.values()) == type_.width:
            data = [*outputs.values()]
        ports = [*_ports_for("out", type_, outputs)] or data
        self._check_width("result", type_.width, ports)
        return ports

    def _valid_checks(self) -> Iterator[Node]:
        """Yield an assert that the valid bit comes out as it went in, along with the result."""
        pipeline = self.pipeline
        for name, port in valid_ports(self.module.outputs).items():
            if pipeline.valid and port not in self.results:
                given = {it: pipeline.free_like(it) for it in self.module.inputs.values()}
                (seen,) = pipeline.follow(given, [port], pipeline.latency)
                message = f"{name} follows {pipeline.valid.name}"
                yield b.assert_(b.after_all(), b.eq(seen, given[pipeline.valid]), message)

    def _refuse_other_inputs(self, roots: Sequence[Node], given: Iterable[Node]) -> None:
        read = self.module.cone(roots).difference(given)
        for name in (name for name, it in self.module.inputs.items() if it in read):
            cause = f"`{self.function.name}` has no parameter for the input `{name}`"
            raise XoptError(cause, self.module.location)

    def _check_width(self, what: str, width: int, ports: Sequence[Node]) -> None:
        if (found := sum(it.width for it in ports)) != width:
            has = f"gives it {found}" if ports else "has no port for it"
            cause = f"the {what} has {width} bits, and `{self.module.name}` {has}"
            raise XoptError(cause, self.module.location)


def _ports_for(name: str, type_: Type, ports: Mapping[str, Node]) -> Iterator[Node]:
    """Yield the port of this name, or else `name_0`, `name_1`, ... for the elements of a tuple."""
    if found := find_port(name, ports):
        yield ports[found]
    elif isinstance(type_, TupleType):
        for i, element in enumerate(type_.elements):
            yield from _ports_for(f"{name}_{i}", element, ports)
