"""The canonical rules. They always pay and never look at use counts.

They drive toward one form: `and`, `or`, `xor`, `eq`, `ult` and `slt` under at most one `not`;
literals last; extensions and constant shifts as `concat`; slices and indices next to their sources.
"""

from xopt.passes.engine import rules_in
from xopt.passes.rules import (
    aggregate,
    arithmetic,
    compare,
    general,
    logic,
    narrow,
    narrow_sums,
    select,
    wiring,
)

NARROWING = rules_in(narrow)
SUM_NARROWING = rules_in(narrow_sums)
RULES = rules_in(general, wiring, logic, compare, arithmetic, aggregate, select)
RULES += NARROWING + SUM_NARROWING
