"""What stands in for the kernel under `--no-prove`."""

from collections.abc import Sequence

from xopt.ir.entities import Entity
from xopt.ir.node import Node
from xopt.proof.kernel import Kernel
from xopt.proof.transcript import Drop, Enable, Entry, Join
from xopt.proof.verdict import PROVED, Verdict


class Unchecked(Kernel):
    """It takes any logic. It still checks state, since that is how the passes learn of it."""

    def knows(self, left: Node, right: Node) -> bool:
        return True

    def unproved_marks(self, nodes: Sequence[Node]) -> list[Node]:
        return []

    def take(self, entry: Entry) -> Verdict:
        return PROVED if isinstance(entry, Drop | Enable | Join) else super().take(entry)

    def _check_same(self, before: Entity, after: Entity) -> None:
        pass
