"""Proves that the Verilog of a design does what its IR says."""
