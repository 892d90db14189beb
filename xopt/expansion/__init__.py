"""Every op in terms of a few core ops, which the Verilog, the component and the timing share."""
