"""A model of the RAM behind `--ram-configurations`, which sees nothing but the RAM's ports."""

from collections.abc import Mapping
from random import Random

from xopt.codegen.interface import RamPorts
from xopt.ir.values import mask


class RamModel:
    """A word is on the port only in the cycle after its read, which comes before a write.

    It starts with zeros, or with a `seed`, with random words.
    """

    def __init__(self, made: RamPorts, seed: int | None = None) -> None:
        self._made, self._seed = made, seed
        self._width = made.types["rd_data"].width
        self._words: dict[int, int] = {}
        self._read: int | None = None
        self.responses: list[int] = []
        self.completions: list[int] = []
        """The IR sees a completion whenever it looks, so there is one for each cycle."""

    @property
    def streams(self) -> dict[str, list[int]]:
        """What it has given the design, by channel. The lists grow as it runs."""
        return {
            self._made.ram.response: self.responses,
            self._made.ram.completion: self.completions,
        }

    def drive(self, random: Random) -> dict[str, int]:
        noise = random.getrandbits(self._width)
        return {self._made.ports["rd_data"]: noise if self._read is None else self._read}

    def observe(self, shown: Mapping[object, int]) -> None:
        def port(role: str) -> int:
            return shown[self._made.ports[self._made.role(role)]]

        def bits(role: str) -> int:
            parts = self._made.types[role].width
            if not parts:
                return mask(self._width)
            size = -(-self._width // parts)
            chosen = sum(mask(size) << i * size for i in range(parts) if port(role) >> i & 1)
            return chosen & mask(self._width)

        self._read = None
        self.completions.append(0)
        if port("rd_en"):
            self._read = self._word(port("rd_addr")) & bits("rd_mask")
            self.responses.append(self._read)
        if port("wr_en"):
            address, written = port("wr_addr"), bits("wr_mask")
            self._words[address] = self._word(address) & ~written | port("wr_data") & written

    def _word(self, address: int) -> int:
        if address in self._words or self._seed is None:
            return self._words.get(address, 0)
        return Random(f"{self._seed} {address}").getrandbits(self._width)
