"""The flags of XLS that hold lists: `--ram-configurations` and `--io-constraints`."""

import re
from typing import NamedTuple

from xopt import limits
from xopt.errors import XoptError


def entries(text: str) -> list[str]:
    return [entry for entry in text.split(",") if entry]


class IoConstraint(NamedTuple):
    """Each op on the `late` end is `least` to `most` stages after each op on the `early` end."""

    early: tuple[str, str]
    """`send` or `receive`, and a channel."""
    late: tuple[str, str]
    least: int | None
    most: int | None


class Ram(NamedTuple):
    """A RAM outside of the design, and its channels. With one port, both requests are one."""

    name: str
    kind: str
    read_request: str
    response: str
    write_request: str
    completion: str

    @property
    def requests(self) -> dict[str, tuple[str, ...]]:
        """For each channel of requests, the port that each element of its tuple goes to."""
        if self.kind == "1RW":
            return {self.read_request: ("addr", "wr_data", "wr_mask", "rd_mask", "we", "re")}
        return {
            self.read_request: ("rd_addr", "rd_mask"),
            self.write_request: ("wr_addr", "wr_data", "wr_mask"),
        }

    @property
    def channels(self) -> list[str]:
        return [*self.requests, self.response, self.completion]

    @property
    def constraints(self) -> list[IoConstraint]:
        pairs = (self.read_request, self.response), (self.write_request, self.completion)
        return [IoConstraint(("send", ask), ("receive", answer), 1, 1) for ask, answer in pairs]


def parse_io_constraints(text: str) -> list[IoConstraint]:
    end, bound = r"([^:]+):(send|recv)", r"(-?\d{1,19}|none)"
    ops, found = {"send": "send", "recv": "receive"}, []
    for entry in entries(text):
        if not (match := re.fullmatch(f"{end}:{end}:{bound}:{bound}", entry)):
            form = "CHANNEL:send|recv:CHANNEL:send|recv:MIN:MAX"
            raise XoptError(f"--io-constraints: `{entry}` is not of the form {form}")
        least, most = (None if it == "none" else int(it) for it in match.group(5, 6))
        if least is not None and most is not None and least > most:
            raise XoptError(f"--io-constraints: in `{entry}`, the minimum is above the maximum")
        if max(least or 0, -(most or 0)) >= limits.STAGES:
            raise XoptError(f"--io-constraints: `{entry}` needs over {limits.STAGES} stages")
        early, late = (ops[match[2]], match[1]), (ops[match[4]], match[3])
        found.append(IoConstraint(early, late, least, most))
    return found


def parse_rams(text: str) -> list[Ram]:
    rams = [*map(_parse_ram, entries(text))]
    for names in [ram.name for ram in rams], [it for ram in rams for it in ram.channels]:
        for name in (name for name in names if names.count(name) > 1):
            raise XoptError(f"--ram-configurations names `{name}` twice")
    return rams


def _parse_ram(entry: str) -> Ram:
    name, kind, *rest = entry.split(":") if ":" in entry else (entry, "")
    count = {"1RW": 3, "1R1W": 4}.get(kind)
    if not count or len(rest) - count not in (0, 1) or not all([name, *rest]):
        forms = "NAME:1RW:REQ:RESP:WR_COMP or NAME:1R1W:RD_REQ:RD_RESP:WR_REQ:WR_COMP"
        raise XoptError(f"--ram-configurations: `{entry}` is not of the form {forms}")
    if rest[count:] not in ([], ["1"]):
        raise XoptError(f"--ram-configurations: the latency of `{name}` must be 1, as in XLS")
    if kind == "1R1W" and rest[0] == rest[2]:
        raise XoptError(f"--ram-configurations names `{rest[0]}` twice")
    return Ram(name, kind, rest[0], rest[1], rest[0 if kind == "1RW" else 2], rest[count - 1])
