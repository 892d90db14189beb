"""Lifting through selects: `select(s, [f(x, a), f(x, b)])` becomes `f(x, select(s, [a, b]))`.

`groups` finds arms that can share an operator, `steps` builds the lift and its proof, and `search`
picks the lifts that pay.
"""
