"""Circuits of one-bit gates. They know nothing of the IR, and are cheap to build and discard."""
