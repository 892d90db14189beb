"""Sums are read as multiples of their terms, and rebuilt as one adder of the least width.

    before:  y = a * 7 + b - a + (b << 1)
    after:   t = (a << 1) + b,  y = (t << 1) + t

`linear` reads the terms, `adders` builds hardware for them, and `search` picks among the builds.
`cancel` does the same across a comparison or a division.
"""
