"""Synchronous logic: registers and wires, which every design becomes as hardware."""
