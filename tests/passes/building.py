"""Small designs, written as Python functions of nodes."""

from inspect import signature

import xopt
from xopt import builder as b


def functions(types, *bodies):
    """Build a function of all the parameters in `types` from each body, which names those it reads."""
    params = {name: b.param(name, it) for name, it in types.items()}
    results = (body(*[params[name] for name in signature(body).parameters]) for body in bodies)
    return [xopt.Function("f", [*params.values()], it) for it in results]


def function(body, **types):
    return functions(types, body)[0]
