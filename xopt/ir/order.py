"""What an op of a proc or block waits for.

Within one activation, an op waits for the ops that its operands are computed from, tokens
included, and for the earlier ops on its channel. No other order is promised:

    reply: (token, bits[8]) = receive(start, channel=resp)
    sent: token = send(start, request, channel=req)

If procs of the design form a ring, a send or receive waits for nothing else, so this request goes
out while the reply is still missing. Any other design runs *in line*, as in XLS's interpreter: a
send or receive may also wait for the receives above it, but never for one below it. An assert or
trace may be held until its activation ends.
"""

from collections.abc import Sequence

from xopt.ir.node import Node, postorder

IO = ("send", "receive")


def waits(ops: Sequence[Node], *, in_line: bool = False) -> list[int]:
    """Return what each op waits for, as a mask: bit `i` stands for `ops[i]`.

    `ops` are in the order of the text, and hold every send and receive.
    """
    reached = reach(ops, in_line=in_line)
    return [reached[op] & ~(1 << position) for position, op in enumerate(ops)]


def reach(ops: Sequence[Node], *, in_line: bool = False) -> dict[Node, int]:
    """Like `waits`, for every node under the ops. An op's mask has its own bit too."""
    own = {op: 1 << position for position, op in enumerate(ops)}
    reached: dict[Node, int] = {}
    latest: dict[tuple[str, str], Node] = {}
    receives_above = 0
    for node in postorder(ops):
        mask = own[node] | receives_above if node in own else 0
        for operand in node.operands:
            mask |= reached[operand]
        if node.op in IO:
            end = node.op, node.channel
            mask |= reached[latest[end]] if end in latest else 0
            latest[end] = node
        if in_line and node.op == "receive":
            receives_above = mask
        reached[node] = mask
    return reached
