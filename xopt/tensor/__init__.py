"""StableHLO and TOSA: reading, simplification, and lowering to XLS IR."""
