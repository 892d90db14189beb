"""What earlier releases of XLS wrote. It is read into the present form, and printed in that."""

from collections.abc import Mapping, Sequence
from typing import Any

from xopt.ir import builder as b
from xopt.ir.entities import Attribute, Declaration, Origin, Place, Port, StateElement
from xopt.ir.node import Node
from xopt.ir.types import TOKEN, UNIT, Type
from xopt.reader.body_parser import BodyParser
from xopt.reader.declarations import DECLARATIONS
from xopt.reader.scanner import Scanner, TokenPlace


class LenientBodyParser(BodyParser):
    state: Sequence[StateElement] = ()
    token: str | None = None
    """The parameter with which each activation of a proc began, which was no state."""
    channels: Sequence[Declaration] = ()

    def read_other_statement(self) -> None:
        """`next (a, b)` gives every state element its next value."""
        scanner, place = self.scanner, self.scanner.place
        if self.keyword != "proc" or not scanner.accept("next"):
            return super().read_other_statement()
        values = [self.read_operand() for _ in scanner.items("(", ")")][bool(self.token) :]
        if values and len(values) != len(self.state):
            scanner.fail(
                f"`next` needs a value for each of {len(self.state)} state elements", place
            )
        for element, value in zip(self.state, values, strict=False):
            self.origins[Node("next_value", [value], (element.name, False, None))] = Origin(
                place=place
            )
        return None

    def undefined(self, name: str, place: Place) -> Node:
        """A proc's parameters stood for their own values."""
        if name == self.token:
            return self.define(name, b.flat_literal(0, TOKEN), Origin(name, place=place))
        for element in (it for it in self.state if it.name == name):
            read = Node("state_read", (), (name, False, None), element.initial.type)
            return self.define(name, read, Origin(name, place=place))
        return super().undefined(name, place)

    def read_other_keyword(self, op: str, given: dict[str, Any]) -> bool:
        scanner, key = self.scanner, self.scanner.peek()
        if key == "channel_id" and op in ("send", "receive"):
            scanner.expect(key, "=")
            place, number = scanner.place, scanner.integer()
            names = [it.name for it in self.channels if it.options["id"] == number]
            given["channel"] = (
                names[0] if names else scanner.fail(f"no channel has id {number}", place)
            )
        elif key in ("param", "state_read") and op == "next_value":
            scanner.expect(key, "=")
            place, read = scanner.place, self.read_operand()
            if read.op != "state_read":
                scanner.fail(f"`{key}=` must name a state element", place)
            given["state_element"] = read.name
        elif key == "pos" and scanner.peek(1) == "=" and scanner.peek(2).isdigit():
            scanner.expect(key, "=")
            numbers = [scanner.integer()]
            for _ in range(2):
                scanner.expect(",")
                numbers.append(scanner.integer())
            given["pos"] = (tuple(numbers),)
        else:
            return False
        return True

    def build(
        self, op: str, operands: list[Node], given: dict[str, Any], type_: Type, place: TokenPlace
    ) -> Node:
        if op == "priority_sel" and "default" not in given:
            given["default"] = [b.flat_literal(0, type_)]
            self.origins[given["default"][0]] = Origin(place=place)
        if op == "cover" and type_ is TOKEN and len(operands) == 2:  # its token passed through
            cover = super().build(op, operands[1:], given, UNIT, place)
            self.origins[cover] = Origin(place=place)
            return super().build("identity", operands[:1], {}, TOKEN, place)
        return super().build(op, operands, given, type_, place)

    def finish_state(self) -> None:
        """Today every state element has a read."""
        read = {node.name for node in self.origins if node.op == "state_read"}
        for name, initial, _ in (it for it in self.state if it.name not in read):
            self.origins[Node("state_read", (), (name, False, None), initial.type)] = Origin(name)


def read_direction(scanner: Scanner, options: dict[str, Any]) -> str:
    """Read `in` or `out`, and into `options` what used to stand around it."""
    if scanner.peek() in ("streaming", "single_value"):
        options["kind"] = scanner.take()
    direction = scanner.choice("in", "out")
    while scanner.peek() in ("kind", "strictness"):
        key = scanner.take()
        scanner.expect("=")
        options[key] = DECLARATIONS["chan_interface"].options[key](scanner, TOKEN)
    return direction


def implied_interfaces(
    ports: Sequence[Port],
    options: Mapping[str, dict[str, Any]],
    declared: Sequence[Declaration],
    place: Place,
) -> list[Declaration]:
    """Return the `chan_interface` lines of a proc from before there were any."""
    if any(it.keyword == "chan_interface" for it in declared):
        return []
    ends = [
        (it.name, "receive" if it.direction == "in" else "send", options[it.name]) for it in ports
    ]
    for it in (it for it in declared if it.keyword == "chan"):
        ends += [(it.name, end, {"kind": it.options["kind"]}) for end in ("send", "receive")]
    return [
        Declaration(
            "chan_interface", name, None, [], {"direction": end, "kind": "streaming"} | more, place
        )
        for name, end, more in ends
    ]


def implied_reset(body: BodyParser, place: Place) -> list[Attribute]:
    """Return the reset of a block in which each register said for itself how it is reset."""
    kinds = {
        tuple(it.options.pop(key, False) for key in ("asynchronous", "active_low"))
        for it in body.declarations
        if it.options.keys() & {"asynchronous", "active_low"}
    }
    resets = {it.operands[-1] for it in body.origins if it.op == "register_write" and it.has_reset}
    if not kinds or not resets:
        return []
    (asynchronous, active_low), port = kinds.pop(), resets.pop()
    if kinds or resets or port.op != "input_port":
        body.scanner.fail("a block's registers must share one reset port, of one kind", place)
    kind = f"asynchronous={asynchronous}, active_low={active_low}".lower()
    return [Attribute("reset", f'reset(port="{port.name}", {kind})')]
