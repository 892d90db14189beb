"""The canonical rules. They always pay and never look at use counts.

They drive toward one form: `and`, `or`, `xor`, `eq`, `ult` and `slt` under at most one `not`;
literals last; extensions and constant shifts as `concat`; slices and indices next to their sources.
"""

from xopt.passes.engine import Rule
from xopt.passes.rules import aggregate, arithmetic, compare, general, logic, select, wiring

RULES = [
    value
    for topic in (general, wiring, logic, compare, arithmetic, aggregate, select)
    for value in vars(topic).values()
    if isinstance(value, Rule)
]
