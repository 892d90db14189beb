"""The widths at which a rule is tried, and how many instances each gets."""

from collections.abc import Iterable

SAMPLES = 8
WIDEST = 4096
CORNERS = (0, 1, 2, 3, 4, 8, 32, 64, 65)
_OTHERS = (*range(34), 63, 127, 128, 129)
Plan = dict[int, int]
"""The number of instances, by width."""


def plan(widths: Iterable[int] | None, samples: int, numbers: Iterable[int] = ()) -> Plan:
    """`numbers` are those in the rule's code: one that tests `x.width > 200` changes there.

    Without `widths`, the likely ones get all the samples, and each of the others a quarter.
    """
    if widths is not None:
        return dict.fromkeys(sorted(widths), samples)
    around = [abs(number) + step for number in numbers for step in (-1, 0, 1)]
    counts = dict.fromkeys(_OTHERS, -(-samples // 4)) | dict.fromkeys([*CORNERS, *around], samples)
    return {width: counts[width] for width in sorted(counts) if 0 <= width <= WIDEST}
