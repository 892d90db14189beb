"""Arms of a mux that apply the same operator share one, and the mux picks its operands.

    before:  y = s ? x * a : x * b
    after:   y = x * (s ? a : b)

`groups` finds arms that can share an operator, `steps` builds the lift and its proof, and `search`
picks the lifts that pay.
"""
