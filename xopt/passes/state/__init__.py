"""Procs and blocks: their logic, state, I/O and tokens."""
