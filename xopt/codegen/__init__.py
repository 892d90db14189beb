"""Designs as circuits, circuits as Amaranth components, and Verilog made from those."""
