"""The public functions take a function or a package, and explain a wrong argument."""

import inspect
import pickle

import numpy as np
import pytest

import xopt
import xopt.rules
import xopt.testing
from xopt import XoptError
from xopt import builder as b

x = b.param("x", 4)
FUNCTION = xopt.Function("f", [x], x + 0)
PACKAGE = xopt.Package.of(FUNCTION)
PUBLIC = [getattr(xopt, name) for name in xopt.__all__]
FUNCTIONS = [it for it in PUBLIC if inspect.isfunction(it)]


@pytest.mark.parametrize("design", [FUNCTION, PACKAGE], ids=["function", "package"])
def test_a_function_and_its_package_go_in_the_same_places(design):
    result = xopt.optimize(design, certificate=True)
    smaller = result.package.function()
    assert smaller.result.op == "param"
    assert xopt.certify(design, smaller, result.certificate)
    assert xopt.check_equivalence(design, result.package)
    assert xopt.reduce(design, lambda it: True).function().name == "f"
    assert not xopt.build(design, cycles=4, simulator="amaranth").is_wrong
    calls = xopt.parse_calls("3", design) + xopt.random_calls(design, 2)
    simulated = xopt.simulate(design, calls, simulator="amaranth")
    assert simulated.outcomes == xopt.evaluate(design, calls)
    assert len(xopt.to_networkx(design)) == 3


def test_no_public_function_asks_for_only_one_of_the_two():
    for function in FUNCTIONS:
        for parameter in inspect.signature(function).parameters.values():
            assert parameter.annotation not in (xopt.Package, xopt.Function, "Package", "Function")


def test_a_job_for_procs_says_so():
    with pytest.raises(XoptError, match="`f` is a fn, and this job takes a proc"):
        xopt.evaluate_procs(FUNCTION, {})


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda it: it.__name__)
def test_every_public_function_refuses_what_is_no_argument_of_its(function):
    parameters = inspect.signature(function).parameters.values()
    places = [it for it in parameters if it.kind not in (it.KEYWORD_ONLY, it.VAR_KEYWORD)]
    with pytest.raises(XoptError, match=f"{function.__name__}: "):
        function(*[object()] * max(len(places), 1))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: xopt.optimize("f.ir"), "`package` takes Function or Package, not the str 'f.ir'; xopt.load"),
        (lambda: xopt.optimize(FUNCTION, level="2"), "`level` takes int"),
        (lambda: xopt.optimize(FUNCTION, prove="no"), "`prove` takes bool"),
        (lambda: xopt.optimize(FUNCTION, workers=4), "`workers` takes Executor or None"),
        (lambda: xopt.optimize(FUNCTION, passes="narrow"), "`passes` takes a list of str or None"),
        (lambda: xopt.optimize(FUNCTION, rules=[len]), "a list of Rule or GraphPass"),
        (lambda: xopt.optimize(FUNCTION, stages=2), "unexpected keyword argument 'stages'"),
        (lambda: xopt.build(FUNCTION, level=1.5), "`level` takes int"),
        (lambda: xopt.build(FUNCTION, options={}), "`options` takes CodegenOptions"),
        (lambda: xopt.evaluate(FUNCTION), "missing a required argument: 'calls'"),
        (lambda: xopt.evaluate(FUNCTION, [1]), "`calls` takes a list of lists"),
        (lambda: xopt.evaluate(FUNCTION, iter([1])), "a call is a list of arguments"),
        (lambda: xopt.evaluate(FUNCTION, [[1.5]]), "1.5"),
        (lambda: xopt.evaluate_procs(PACKAGE, [1]), "`inputs` takes a dict"),
        (lambda: xopt.boundary(PACKAGE, "input"), "use one of in, out"),
        (lambda: xopt.tuple_of(8, 8), r"`elements\[0\]` takes Type, not the int 8"),
        (lambda: xopt.set_limits(nesting="9"), "`nesting` takes int"),
        (lambda: xopt.Hardware(None), "Hardware: `design` takes Function or Package, not None"),
        (lambda: xopt.CodegenOptions(pipeline_stages="2"), "`pipeline_stages` takes int or None"),
        (lambda: xopt.Package.of(PACKAGE), "expected a Function"),
        (lambda: xopt.Value.of(8, 1), "not a value of type 8"),
        (lambda: xopt.rules.verify(len), "`rule` takes Rule or GraphPass"),
        (lambda: xopt.testing.assert_unchanged(x, x), "`rule` takes"),
    ],
)  # fmt: skip
def test_a_wrong_argument_is_explained(mistake, message):
    with pytest.raises(XoptError, match=message):
        mistake()


def test_arrays_and_iterators_do_for_lists():
    expected = xopt.evaluate(FUNCTION, [[1], [2]])
    assert xopt.evaluate(FUNCTION, np.array([[1], [2]])) == expected
    assert xopt.evaluate(FUNCTION, ([it] for it in (1, 2))) == expected
    assert xopt.optimize(FUNCTION, level=np.int64(1), prove=0, assume="x < 3").applied


def test_a_public_function_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(xopt.optimize)) is xopt.optimize
