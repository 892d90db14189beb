"""What an op of a proc or block waits for. No other order is promised.

Within one activation, an op waits for the ops that its operands are computed from, tokens
included, and for the earlier ops on its channel. The order of other lines means nothing:

    sent: token = send(start, request, channel=req)
    reply: (token, bits[8]) = receive(start, channel=resp)

Neither waits for the other, so the request must go out while the reply is still missing.
"""

from collections.abc import Sequence

from xopt.ir.node import Node, postorder

IO = ("send", "receive")


def waits(ops: Sequence[Node]) -> list[int]:
    """Return what each op waits for, as a mask: bit `i` stands for `ops[i]`.

    `ops` are in the order of the text, and hold every send and receive.
    """
    own = {op: 1 << position for position, op in enumerate(ops)}
    reached: dict[Node, int] = {}
    latest: dict[tuple[str, str], Node] = {}
    for node in postorder(ops):
        mask = own.get(node, 0)
        for operand in node.operands:
            mask |= reached[operand]
        if node.op in IO:
            end = node.op, node.attrs[1]
            mask |= reached[latest[end]] if end in latest else 0
            latest[end] = node
        reached[node] = mask
    return [reached[op] & ~own[op] for op in ops]
