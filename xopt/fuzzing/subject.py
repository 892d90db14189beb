"""A design under test, and the checks that apply to a design of any kind."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from random import Random
from typing import Any

from xopt.certificate.checker import certify
from xopt.codegen.options import CodegenOptions
from xopt.errors import XoptError
from xopt.ir.package import Package
from xopt.passes.custom import Custom
from xopt.passes.pipeline import optimize
from xopt.passes.report import Optimized
from xopt.reader.parser import parse

_MUTATIONS = 12
_WORDS = re.compile(r'"[^"\n]*"|\w+|\s+|.')
_HOSTILE = ("-1", "0", "9" * 20, "0x", '"', "\\", "\0", "é", "()", "[]", "token", "ret")


class FailedError(Exception):
    """Its arguments are the `cause` and the `detail` of a finding."""


def options_of(seed: int) -> dict[str, Any]:
    """Return how the design of this seed is optimized."""
    random = Random(f"options {seed}")
    return {
        "objective": random.choice(("balanced", "area", "delay")),
        "target": random.choice(("asic", "asic", "fpga")),
        "level": random.choice((0, 1, 2, 2, 2, 3)),
    }


def random_pipeline(random: Random, stages: int) -> CodegenOptions:
    return CodegenOptions(
        pipeline_stages=stages,
        flop_inputs=random.random() < 0.6,
        flop_outputs=random.random() < 0.6,
        reset="rst",
        reset_active_low=random.random() < 0.3,
        reset_asynchronous=random.random() < 0.3,
        reset_data_path=random.random() < 0.5,
        split_ops=random.random() < 0.3,
        split_tuple_ports=random.random() < 0.2,
        operators="build" if random.random() < 0.3 else None,
    )


class Subject(ABC):
    """The seed picks the inputs and the flags."""

    def __init__(self, package: Package, seed: int, rules: Sequence[Custom]) -> None:
        self.package = package
        self.seed = seed
        self.rules = rules
        self.target: str = options_of(seed)["target"]

    @cached_property
    def optimized(self) -> Optimized:
        options = options_of(self.seed)
        return optimize(self.package, rules=self.rules, certificate=True, **options)

    @cached_property
    def after(self) -> Package:
        return parse(str(self.optimized.package))

    @property
    def either(self) -> Package:
        """The input or the result, for a check that is too slow to run on both."""
        return self.package if Random(f"side {self.seed}").random() < 0.5 else self.after

    @abstractmethod
    def check_same(self, what: str, other: Package) -> None:
        """Fail unless the other design behaves as this one. `what` is a word such as `printed`."""


def _printer(subject: Subject) -> None:
    again = parse(text := str(subject.package))
    if str(again) != text:
        raise FailedError("the text changes when it is read and printed")
    subject.check_same("printed", again)


def _parser(subject: Subject) -> None:
    """Nothing but a diagnostic with a place may come of damaged text."""
    words, random = _WORDS.findall(str(subject.package)), Random(subject.seed)
    for _ in range(_MUTATIONS):
        damaged = list(words)
        for _ in range(random.randint(1, 2)):
            at = random.randrange(len(damaged))
            alike = [it for it in words if it[0].isdigit() == damaged[at][0].isdigit()]
            others: tuple[list[str], ...] = (
                [],
                [random.choice(_HOSTILE)],
                [random.choice(alike)],
                damaged[at : at + 9] * 2,
            )
            damaged[at : at + 1] = random.choice(others)
        text = "".join(damaged[: random.choice((None, None, None, at))])
        try:
            str(parse(text))
        except XoptError as error:
            if not error.where:
                raise FailedError("an error names no place", f"{error}\n{text}") from None
        except Exception as error:
            raise FailedError(
                f"damaged text raises {type(error).__name__}", f"{error}\n{text}"
            ) from None


def _optimizer(subject: Subject) -> None:
    optimized = subject.optimized
    subject.check_same("optimized", subject.after)
    for warning in optimized.warnings:
        raise FailedError(warning)
    for explanation in optimized.explanations:  # always, since telling them may crash
        found = re.match(r"left out (\S+): false", explanation.lines[0])
        if found and optimized.refuted:
            raise FailedError(f"{found[1]} proposes a false step", str(explanation))


def _certificate(subject: Subject) -> None:
    result = certify(subject.package, subject.after, subject.optimized.certificate or "")
    if result.status == "rejected":
        raise FailedError("its certificate is rejected", result.detail)


COMMON_CHECKS: dict[str, Callable[[Subject], None]] = {
    "printer": _printer,
    "parser": _parser,
    "optimizer": _optimizer,
    "certificate": _certificate,
}
