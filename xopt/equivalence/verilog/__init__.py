"""Compares Verilog with IR or other Verilog, by giving both the same interface."""
