"""Expands a circuit into a small core of ops, which Verilog and Amaranth each have built in."""
