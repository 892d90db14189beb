"""Writes a circuit as Verilog that is meant to be read."""
