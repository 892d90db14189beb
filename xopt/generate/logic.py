"""The logic inside a random proc or block: words of one width, and the conditions on them."""

from collections.abc import Sequence
from functools import reduce
from operator import xor
from random import Random

from xopt.generate.designs import Body
from xopt.generate.expressions import OPERATORS
from xopt.ir import builder as b
from xopt.ir.entities import Declaration
from xopt.ir.node import Node, postorder
from xopt.ir.types import ArrayType, BitsType, bits
from xopt.passes.pattern import Pattern
from xopt.reader.declarations import read_declaration
from xopt.reader.scanner import Scanner, Source

_WIDTHS = (4, 6, 8, 8, 8, 12)
_SHAREABLE = ("umul", "umul", "smul", "udiv", "umod", "shll", "shra", "sub")


def declared(text: str) -> Declaration:
    return read_declaration(Scanner(Source(text, "generated")))


class Dice(Random):
    """The random choices of one design, and what all of its parts have in common."""

    def __init__(self, seed: str, patterns: Sequence[Pattern]) -> None:
        super().__init__(seed)
        self.word = bits(self.choice(_WIDTHS))
        self.patterns = patterns
        """What the rules match."""
        self._names = 0

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def name(self, stem: str) -> str:
        self._names += 1
        return f"{stem}{self._names}"


class Logic:
    """Each new node is computed from what is there already, so no loop can form."""

    def __init__(self, dice: Dice) -> None:
        self.dice, self.width = dice, dice.word.width
        self.words: list[Node] = []
        self.flags: list[Node] = []
        self.roots: list[Node] = []
        """The sends, writes, asserts and the like, in the order in which they were made."""
        self._mode: Node | None = None
        self._shareable = dice.sample(_SHAREABLE, 2)
        self._arms = dict.fromkeys(self._shareable, dice.chance(0.5))

    def constant(self) -> Node:
        return b.literal(self.dice.getrandbits(self.width), self.width)

    def word(self) -> Node:
        """Return one of the words, most often a recent one."""
        if not self.words:
            return self.constant()
        return self.dice.choice(self.words[-self.dice.choice((1, 2, 4, 99)) :])

    def add(self, node: Node) -> Node:
        """Make a value of any type available, as a word."""
        self.words.append(self._as_word(node))
        return self.words[-1]

    def flag(self) -> Node:
        """Return a condition. It is often an earlier one, or its opposite."""
        dice, x = self.dice, self.word()
        if self.flags and dice.chance(0.5):
            flag = dice.choice(self.flags)
            return ~flag if dice.chance(0.5) else flag
        match dice.randrange(12):
            case 0 | 1:
                flag = self.rare_flag()
            case 2:
                flag = b.uge(x | self.word(), x)  # always true, but not on its face
            case 3 | 4:
                flag = dice.choice((b.ult, b.slt))(x, dice.choice((self.word, self.constant))())
            case 5 if self.flags:
                flag = dice.choice((b.and_, b.or_))(dice.choice(self.flags), x[0])
            case _:
                flag = x[dice.randrange(self.width)]
        self.flags.append(flag)
        return flag

    def rare_flag(self) -> Node:
        """Return a condition that random inputs seldom meet, or hardly ever."""
        if self.dice.chance(0.6):
            return b.eq(self.word(), self.constant())
        key = b.concat(self.word(), self.word() + self.word())
        return b.eq(key, self.dice.getrandbits(key.width))

    def maybe_flag(self, probability: float) -> Node | None:
        return self.flag() if self.dice.chance(probability) else None

    def value(self) -> Node:
        """Return a word to send or to store."""
        return self.shareable(self.word()) if self.dice.chance(0.4) else self.word()

    def shareable(self, x: Node) -> Node:
        """Return `mode ? op(x, y) : z`.

        The next op of its kind mostly lands in the other arm, so that one unit could do both.
        """
        dice = self.dice
        self._mode = self._mode or self.flag()
        # The two kinds mostly take turns, which lets pairs cross between two requests.
        if dice.chance(0.8):
            self._shareable.reverse()
        op = self._shareable[0]
        y = dice.choice(self.words[:2] or [self.constant()]) ^ self.constant()
        arms = [self.word(), Node(op, (x, y), (), dice.word)]
        self._arms[op] ^= dice.chance(0.9)
        return b.sel(self._mode, arms[:: 1 if self._arms[op] else -1])

    def compute(self) -> None:
        """Add a word or two that are computed from the others."""
        dice = self.dice
        match dice.randrange(4):
            case 0:
                self.add(Node(dice.choice(("add", "sub", "xor")), (self.word(), self.word())))
            case 1:
                self.add(b.sel(self.flag(), [self.word(), self.word()]))
            case _:
                body = Body(dice, [self.width], OPERATORS, (), dice.patterns)
                body.params = [self.word(), self.word(), self.word()]
                body.pool = {dice.word: list(body.params)}
                for node in body.grow(dice.randint(1, 2)):
                    self.add(node)

    def monitor(self, token: Node) -> Node:
        """Add an assert, a trace or a cover. Return the token that follows it."""
        match self.dice.randrange(5):
            case 0 | 1:
                holds = ~self.rare_flag() if self.dice.chance(0.7) else self.flag()
                token = b.assert_(token, holds, self.dice.name("failed"))
                self.roots.append(token)
            case 2 | 3:
                token = b.trace(token, self.flag(), self.dice.name("seen") + " {}", self.value())
                self.roots.append(token)
            case _:
                self.roots.append(b.cover(self.flag(), self.dice.name("met")))
        return token

    def summary(self) -> Node:
        """Return a word that depends on each word that nothing uses yet."""
        used = set(postorder(self.roots))
        return reduce(xor, [it for it in self.words if it not in used] or [self.word()])

    def _as_word(self, node: Node) -> Node:
        if not node.width:
            return self.word()
        if isinstance(node.type, BitsType):
            if node.width > self.width:
                return node[: self.width] ^ node[-self.width :]
            return node if node.width == self.width else b.zero_ext(node, self.width)
        element = b.array_index if isinstance(node.type, ArrayType) else b.tuple_index
        parts = [element(node, i) for i in range(len(node.type.elements))]
        return reduce(xor, map(self._as_word, parts))
