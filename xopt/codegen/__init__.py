"""Functions as Amaranth components, and as Verilog made from those."""
