"""Ops whose results are never used together share one adder, shifter, multiplier or divider.

    before:  y = subtract ? a - b : c + d
    after:   y = (subtract ? a : c) + (subtract ? ~b : d) + subtract

`search` finds the groups and proves them exclusive, and `units` builds the hardware.
"""
