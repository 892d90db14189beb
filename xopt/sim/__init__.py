"""Simulation of the generated hardware, and the comparison of two designs."""
