"""Input past these limits is refused before it can exhaust time, memory or the stack."""

TYPE_BITS = 1 << 24
"""Bits in one value, and elements in one value."""

NESTING = 100
"""Depth of types within types, and of calls within calls."""

UNROLLED_NODES = 2_000_000
"""Nodes in a function once its calls are inlined and its loops unrolled."""

DYNAMIC_TRIPS = 1024
"""A `dynamic_counted_for` that may run longer than this is not unrolled."""

HARDWARE_BITS = 1 << 16
"""Bits in one signal: Amaranth's own limit."""

TICKS = 100_000
"""Ticks or cycles that procs run when no number is given and they never come to rest."""

STAGES = 10_000
"""Stages in one pipeline."""
