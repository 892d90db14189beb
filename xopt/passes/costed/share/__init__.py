"""One adder, shifter, multiplier or divider for ops whose results are never used together.

`search` finds the groups and proves them exclusive, and `units` builds the hardware.
"""
