"""Reads Verilog and SystemVerilog: slang elaborates it, and its netlist becomes IR nodes."""
