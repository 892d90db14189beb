"""What each tensor op means, in any algebra of scalars.

On numbers this folds constants, on circuits it lowers, and on Z3 terms it proves rules.
"""

from xopt.tensor.semantics import (
    contraction,
    control,
    elementwise,
    indexing,
    layout,
    reduction,
    sorting,
    tosa,
    tosa_quantized,
)
from xopt.tensor.semantics.machine import MEANINGS, Datum, Machine
from xopt.tensor.semantics.tensors import Tensor

_TOPICS = (
    contraction,
    control,
    elementwise,
    indexing,
    layout,
    reduction,
    sorting,
    tosa,
    tosa_quantized,
)
"""Importing these fills `MEANINGS`."""

__all__ = ["MEANINGS", "Datum", "Machine", "Tensor"]
