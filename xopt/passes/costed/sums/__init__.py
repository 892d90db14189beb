"""Sums in a linear normal form, rebuilt as one multi-operand adder of the least width.

`linear` reads the form, `adders` builds hardware for one, and `search` picks among the builds.
"""
