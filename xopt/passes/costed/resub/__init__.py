"""Resubstitution: a node becomes a cheaper expression of nodes that are there anyway.

    before:  y = a < b | a > b          z = valid & (n != 0 ? n < 9 : 0) & n > 3
    after:   y = a != b                 z = valid & n < 9 & n > 3

The two need agree only on the bits that matter (`care`). Simulation proposes (`expressions`),
Z3 decides, and each counterexample joins the simulation (`search`).
"""
