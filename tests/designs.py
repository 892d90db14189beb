"""Seeded random designs over all pure ops."""

from random import Random

import xopt
from xopt import builder as b
from xopt.ir.node import Node
from xopt.ir.ops import PURE
from xopt.ir.types import ArrayType, BitsType, TupleType

SAME_WIDTH = "add sub udiv sdiv umod smod eq ne ult ule ugt uge slt sle sgt sge".split()  # noqa: SIM905


class Generator:
    def __init__(self, seed, widths):
        self.random = Random(seed)
        self.widths = widths
        self.params = []
        self.pool = []

    def width(self):
        return self.random.choice(self.widths)

    def type(self, depth=0):
        kind = self.random.randrange(6) if depth < 2 else 5
        if kind == 0:
            return xopt.array_of(self.type(depth + 1), self.random.randint(1, 5))
        if kind == 1:
            return xopt.tuple_of(*[self.type(depth + 1) for _ in range(self.random.randrange(4))])
        return xopt.bits(self.width())

    def of(self, type_):
        """Return a node of this type: mostly a recent one, else a literal or a parameter."""
        random = self.random
        known = [node for node in self.pool if node.type is type_]
        if known and random.random() < 0.65:
            return random.choice(known[-4:])
        if random.random() < 0.45:
            value = random.choice([0, 1, 2, -1, 1 << type_.width >> 1, random.getrandbits(200)])
            return b.flat_literal(value, type_)
        self.params.append(b.param(f"p{len(self.params)}", type_))
        self.pool.append(self.params[-1])
        return self.params[-1]

    def bits(self, width=None):
        recent = [node for node in self.pool[-6:] if isinstance(node.type, BitsType)]
        if width is None and recent and self.random.random() < 0.6:
            return self.random.choice(recent)
        return self.of(xopt.bits(self.width() if width is None else width))

    def aggregate(self, kind):
        known = [node for node in self.pool if isinstance(node.type, kind) and node.type.elements]
        if known and self.random.random() < 0.7:
            return self.random.choice(known[-3:])
        elements = [self.type(1) for _ in range(self.random.randint(1, 5))]
        if kind is TupleType:
            return self.of(xopt.tuple_of(*elements))
        return self.of(xopt.array_of(elements[0], len(elements)))

    def arms(self, count):
        """Return arms of one type, which often apply one operator."""
        model = self.random.choice(self.pool[-4:] or [self.bits()])
        if not model.operands or self.random.random() < 0.4:
            return [self.of(model.type) for _ in range(count)]
        return [
            model.copy(tuple(self.random.choice([it, self.of(it.type)]) for it in model.operands))
            for _ in range(count)
        ]

    def select(self, op):
        random, count = self.random, self.random.randint(1, 4)
        if op == "sel":
            selector = self.bits(random.choice([0, 1, 1, 2, 3, 70]))
            arms = self.arms(min(count + 1, 1 << selector.width))
            has_default = len(arms) < 1 << selector.width or (len(arms) > 1 and count % 2)
            return b.sel(selector, arms[:-1], arms[-1]) if has_default else b.sel(selector, arms)
        selectors = [
            self.bits(count),
            b.one_hot(self.bits(count - 1)),
            b.decode(self.bits(3), count),
        ]
        return Node(op, [random.choice(selectors), *self.arms(count + (op == "priority_sel"))])

    def array_op(self, op):
        array = self.aggregate(ArrayType)
        if op == "array_slice":
            return b.array_slice(array, self.bits(), self.random.randint(1, 4))
        if op == "array_concat":
            return b.array_concat(array, self.of(xopt.array_of(array.type.element, 2)))
        indices, element = [self.bits()], array.type.element
        if isinstance(element, ArrayType) and self.random.random() < 0.6:
            indices, element = [*indices, self.bits()], element.element
        if op == "array_index":
            return b.array_index(array, *indices)
        return b.array_update(array, self.of(element), *indices)

    def node(self, op):
        random, x = self.random, self.bits()
        some = range(random.randint(1, 3))
        if op in ("sel", "one_hot_sel", "priority_sel"):
            return self.select(op)
        if op.startswith("array_"):
            return self.array_op(op)
        if op in SAME_WIDTH:
            return Node(op, [x, self.bits(x.width)])
        match op:
            case "and" | "or" | "xor" | "nand" | "nor":
                return Node(op, [x, *(self.bits(x.width) for _ in some[1:])])
            case "umul" | "smul" | "umulp" | "smulp":
                return getattr(b, op)(x, self.bits(), self.width())
            case "shll" | "shrl" | "shra":
                return Node(op, [x, self.bits()])
            case "concat":
                return b.concat(*[self.bits(self.width()) for _ in some], x[:70])
            case "bit_slice":
                return x[random.randint(0, x.width) :][: self.width()]
            case "dynamic_bit_slice":
                return b.dynamic_bit_slice(x, self.bits(), min(self.width(), x.width))
            case "bit_slice_update":
                return b.bit_slice_update(x, self.bits(), self.bits())
            case "zero_ext" | "sign_ext":
                x = x if x.width else self.bits(1)
                return getattr(b, op)(x, max(x.width, self.width()))
            case "decode":
                return b.decode(x, min(self.width(), 1 << x.width))
            case "one_hot":
                return b.one_hot(x, random.random() < 0.5)
            case "gate":
                return b.gate(self.bits(1), self.of(self.type()))
            case "tuple":
                return b.tuple_(x, *[self.of(self.type(1)) for _ in some[1:]])
            case "array":
                return b.array(x, *[self.of(x.type) for _ in some])
            case "tuple_index":
                source = self.aggregate(TupleType)
                return b.tuple_index(source, random.randrange(len(source.type.elements)))
        return Node(op, [x])


OPS = sorted(PURE - {"literal", "after_all"})


def random_design(seed, size=12, widths=(0, 1, 2, 3, 4, 8), ops=OPS):
    """Return a function whose result holds every node that nothing else uses."""
    generator = Generator(seed, widths)
    made = []
    for _ in range(size):
        made.append(generator.node(generator.random.choice(ops)))
        generator.pool.append(made[-1])
    used = {operand for node in made for operand in node.operands}
    return xopt.Function("f", generator.params, b.tuple_(*[it for it in made if it not in used]))
