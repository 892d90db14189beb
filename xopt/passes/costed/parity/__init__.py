"""Regions of XORs, such as CRCs and scramblers, are rebuilt to share their common terms.

    before:  y = a ^ b ^ c,  z = b ^ d ^ a
    after:   t = a ^ b,  y = t ^ c,  z = t ^ d

A bit of a region is a parity: a set of input bits, as a mask, in which bit 0 stands for the
constant 1. `reader` works them out, `networks` builds XORs for them, and `search` picks a build.
"""
