"""One normal form for the IR's nodes and the Verilog's, so that most of them need no solver.

Every value is plain bits, flattened as on a port. The exception is a memory, which stays an array
of words, so that a proof about it does not grow with its depth.
"""

from collections.abc import Hashable, Sequence
from functools import reduce

from xopt.ir import builder as b
from xopt.ir import scalar
from xopt.ir.node import Node, postorder
from xopt.ir.ops import OPS, SELECTS
from xopt.ir.types import ArrayType, TupleType, Type, array_of, bits, dimensions
from xopt.ir.values import mask, unpack
from xopt.verilog.words import Words

_LONGEST_CHAIN = 64
"""A longer chain of one gate counts as one term, or the sets would grow with its square."""


def is_memory(node: Node) -> bool:
    return isinstance(node.type, ArrayType)


def stored_type(type_: Type) -> Type:
    """Return the type that a register has in the graph: bits, or for an array a memory."""
    if isinstance(type_, ArrayType) and type_.width:
        return array_of(bits(type_.element.width), type_.size)
    return bits(type_.width)


class WordGraph(Words):
    def __init__(self) -> None:
        super().__init__()
        self._variables: dict[Hashable, Node] = {}
        self._chains: dict[tuple[str, frozenset[Node]], Node] = {}
        self._terms: dict[tuple[str, Node], frozenset[Node]] = {}
        self._reads: dict[Node, dict[Node, Node]] = {}
        """For each address, the word that each memory has there."""

    def variable(self, key: Hashable, type_: Type) -> Node:
        """Return the unknown value that belongs to the key."""
        if not type_.width:
            return self.literal(0, 0)
        if (key, type_) not in self._variables:
            self._variables[key, type_] = b.param(f"v{len(self._variables)}", type_)
        return self._variables[key, type_]

    def apply(self, node: Node, operands: Sequence[Node]) -> Node:
        """Return what a pure op gives on operands that are already in the graph."""
        width, xs = node.width, operands
        if not width:
            return self.literal(0, 0)
        match node.op:
            case "literal":
                return self.literal(node.constant, width)
            case "identity":
                return xs[0]
            case "array_index":
                levels = dimensions(node.operands[0].type, len(xs) - 1)
                x = xs[0]
                for level, index in zip(levels, xs[1:], strict=True):
                    x = self._element(x, level, index)
                return x
            case "array_update":
                return self._updated(xs[0], dimensions(node.type, len(xs) - 2), xs[2:], xs[1])
            case op if op in SELECTS:
                return self._select(op, xs[0], xs[1:])
        return self._apply_to_bits(node, [self.flat(x) for x in xs])

    def _apply_to_bits(self, node: Node, xs: Sequence[Node]) -> Node:
        width = node.width
        match node.op:
            case "concat" | "tuple":
                return self.concat(xs[::-1])
            case "array" | "array_concat":
                return self.concat(xs)
            case "bit_slice":
                return self.slice(xs[0], node.start, width)
            case "tuple_index":
                source = node.operands[0].type
                assert isinstance(source, TupleType)
                return self.slice(xs[0], source.offsets[node.index], width)
            case "zero_ext" | "sign_ext":
                return self.resize(xs[0], width, signed=node.op == "sign_ext")
            case "reverse":
                return self.concat(self._words(xs[0], 1)[::-1])
            case "array_slice":
                words = self._words(xs[0], width // node.slice_size)
                tails = (words[i:] or words[-1:] for i in range(node.slice_size))
                return self.concat([self._select("sel", xs[1], tail) for tail in tails])
            case "gate":
                return self._select("sel", xs[0], [self.literal(0, width), xs[1]])
            case "and" | "or" | "xor":
                return reduce(lambda x, y: self._bitwise(node.op, x, y), xs)
            case "nand" | "nor":
                return self._not(reduce(lambda x, y: self._bitwise(node.op[1:], x, y), xs))
            case "not":
                return self._not(xs[0])
            case "ne":
                return self._not(self.op("eq", xs, 1))
            case "ugt" | "sgt":
                return self.op(f"{node.op[0]}lt", xs[::-1], 1)
            case "uge" | "sge":
                return self._not(self.op(f"{node.op[0]}lt", xs, 1))
            case "ule" | "sle":
                return self._not(self.op(f"{node.op[0]}lt", xs[::-1], 1))
            case "umul" | "smul":
                return self._product(xs, width, node.op == "smul")
            case "umulp" | "smulp":  # any halves with the right sum will do: take the interpreter's
                half = width // 2
                first = self.literal(scalar.first_partial_product(half), half)
                product = self._product(xs, half, node.op == "smulp")
                return self.concat([self.op("sub", [product, first], half), first])
        return self.op(node.op, xs, width, *node.attrs)

    def op(self, op: str, xs: Sequence[Node], width: int, *attrs: object) -> Node:
        """Return the op on bits, or its value if they are constants."""
        if OPS[op].commutative:
            xs = sorted(xs, key=lambda x: (x.op == "literal", x.serial))
        if op == "eq" and xs[0] is xs[1]:
            return self.literal(1, 1)
        return self.make(op, *xs, attrs=attrs, type_=bits(width))

    def flat(self, x: Node) -> Node:
        """Return all the words of a memory as bits. Bits stay as they are."""
        if not isinstance(x.type, ArrayType):
            return x
        if x.value is not None:
            return self.literal(x.value, x.width)
        return self.concat([self.read(x, self.literal(i, 32)) for i in range(x.type.size)])

    def read(self, memory: Node, index: Node) -> Node:
        """Look through the writes, so that only a memory which is a variable is ever indexed."""
        type_ = memory.type
        assert isinstance(type_, ArrayType)
        address = self._clamped(index, type_.size - 1)
        words = self._reads.setdefault(address, {})
        for version in postorder([memory], words, lambda x: [*filter(is_memory, x.operands)]):
            xs = [words.get(operand, operand) for operand in version.operands]
            if version.op == "param":
                word = self.make("array_index", version, address, attrs=(False,))
            elif version.op == "array_update":
                word = self._select("sel", self._same_number(xs[2], address), xs[:2])
            elif version.op in SELECTS:
                word = self._select(version.op, xs[0], xs[1:])
            else:
                word = self._element(self.concat(xs) if xs else self.flat(version), type_, address)
            words[version] = word
        return words[memory]

    def _not(self, x: Node) -> Node:
        return x.operands[0] if x.op == "not" else self.op("not", [x], x.width)

    def _bitwise(self, op: str, x: Node, y: Node) -> Node:
        """A chain is known by the set of its terms, so `a & (b & c)` is `(c & a) & b`."""
        neutral = mask(x.width) if op == "and" else 0
        for one, other in (x, y), (y, x):
            if one.value == neutral:
                return other
            if op != "xor" and one.value == neutral ^ mask(x.width):
                return one
        if x.op == y.op == "literal":
            return self.op(op, [x, y], x.width)
        left, right = self._terms_of(op, x), self._terms_of(op, y)
        terms = left ^ right if op == "xor" else left | right
        inverted = (it.operands[0] for it in terms if it.op == "not")
        if op != "xor" and any(self._terms_of(op, it) <= terms for it in inverted):
            return self.literal(~neutral, x.width)  # as in `a & ~a`
        if len(terms) < 2:
            return next(iter(terms)) if terms else self.literal(0, x.width)
        if len(terms) > _LONGEST_CHAIN:
            return self.op(op, [x, y], x.width)
        if (op, terms) not in self._chains:
            chain = self._chains[op, terms] = self.op(op, [x, y], x.width)
            self._terms[op, chain] = terms
        return self._chains[op, terms]

    def _terms_of(self, op: str, x: Node) -> frozenset[Node]:
        return self._terms.get((op, x)) or frozenset([x])

    def _product(self, xs: Sequence[Node], width: int, signed: bool) -> Node:
        if not width:
            return self.literal(0, 0)
        return self.op("umul", [self.resize(x, width, signed=signed) for x in xs], width)

    def _select(self, op: str, selector: Node, arms: Sequence[Node]) -> Node:
        """A `sel` takes its last arm for any larger selector, and may be given arms to spare."""
        attrs: tuple[bool, ...] = ()
        if op == "sel":
            if selector.value is not None:
                return arms[min(selector.value, len(arms) - 1)]
            choices = 1 << min(selector.width, 32)
            arms, attrs = arms[:choices], (len(arms) < choices,)
            if len(set(arms)) == 1:
                return arms[0]
        if memory := next(filter(is_memory, arms), None):
            arms = [self._as_memory(arm, memory.type) for arm in arms]
            return self.make(op, selector, *arms, attrs=attrs)
        return self.op(op, (selector, *arms), arms[0].width, *attrs)

    def _as_memory(self, x: Node, type_: Type) -> Node:
        if x.type is type_:
            return x
        if x.value is not None:
            return self.literal(x.value, type_)
        return self.make("array", *self._words(self.flat(x), type_.elements[0].width), type_=type_)

    def _words(self, x: Node, width: int) -> list[Node]:
        if x.value is not None:  # slicing a large table word by word would be quadratic
            words = unpack(array_of(bits(width), x.width // width), x.value)
            return [self.literal(word, width) for word in words]
        return [self.slice(x, low, width) for low in range(0, x.width, width)]

    def _same_number(self, x: Node, y: Node) -> Node:
        width = max(x.width, y.width)
        return self.op("eq", [self.resize(x, width), self.resize(y, width)], 1)

    def _clamped(self, index: Node, last: int) -> Node:
        address = self.resize(index, last.bit_length())
        if index.width <= (last + 1).bit_length() - 1:
            return address
        beyond = self.op("ult", [self.literal(last, index.width), index], 1)
        return self._select("sel", beyond, [address, self.literal(last, address.width)])

    def _element(self, x: Node, type_: ArrayType, index: Node) -> Node:
        if x.type is stored_type(type_):
            return self.read(x, index)
        x, width = self.flat(x), type_.element.width
        if index.value is not None:
            return self.slice(x, min(index.value, type_.size - 1) * width, width)
        return self._select("sel", index, self._words(x, width))

    def _updated(
        self, x: Node, levels: Sequence[ArrayType], indices: Sequence[Node], value: Node
    ) -> Node:
        if not indices:
            return value
        type_, index, width = levels[0], indices[0], levels[0].element.width

        def replaced(old: Node) -> Node:
            return self.flat(self._updated(old, levels[1:], indices[1:], value))

        if x.type is stored_type(type_):
            word = replaced(self.read(x, index)) if indices[1:] else self.flat(value)
            return self.make("array_update", x, word, index, attrs=(False,))
        x = self.flat(x)
        if index.value is None:
            words = self._words(x, width)
            for i, old in enumerate(words):
                hit = self._same_number(index, self.literal(i, i.bit_length()))
                words[i] = self._select("sel", hit, [old, replaced(old)])
            return self.concat(words)
        if index.value >= type_.size:
            return x
        low, high = index.value * width, (index.value + 1) * width
        word = replaced(self.slice(x, low, width))
        return self.concat([self.slice(x, 0, low), word, self.slice(x, high, x.width - high)])
