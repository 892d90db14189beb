"""Designs as circuits, and each circuit both as Verilog and as an Amaranth component."""
