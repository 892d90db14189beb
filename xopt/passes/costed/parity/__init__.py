"""Regions that are linear over GF(2), such as CRCs and scramblers, rebuilt as shared XOR trees.

A bit of a region is a parity: a set of input bits, as a mask, in which bit 0 stands for the
constant 1. `reader` works them out, `networks` builds XORs for them, and `search` picks a build.
"""
