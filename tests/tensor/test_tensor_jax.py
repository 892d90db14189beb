"""Lowered and folded JAX functions give the bits that XLA gives."""

import runpy

import numpy as np
import pytest
from support import ROOT
from tensors import assert_same_bits, op_names, run

import xopt

jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax


def arrays(spec, rng):
    """`i1:2x3 u1:` is an int8 matrix and a uint8 scalar. `~` keeps values small, as indices are."""
    for word in spec.split():
        kind, sizes = word.lstrip("~").split(":")
        dtype, shape = np.dtype(kind), tuple(int(it) for it in sizes.split("x") if it)
        if dtype.kind == "f":
            yield (rng.integers(-2000, 2000, shape) / 16).astype(dtype)
        else:
            low, high = (-3, 8) if word[0] == "~" else (0, 2) if kind == "?" else (-(2**31), 2**31)
            yield rng.integers(low, high, shape).astype(dtype)


def conv(x, w, strides, padding, **more):
    return lax.conv_general_dilated(
        x, w, strides, padding, preferred_element_type=jnp.int32, **more
    )


def gcd(x, y):
    return lax.while_loop(lambda s: s[1] != 0, lambda s: (s[1], lax.rem(*s)), (x & 15, y & 15))[0]


def triangle(n):
    def row(i, total):
        return lax.fori_loop(0, i, lambda j, t: t + j + 1, total)

    return lax.fori_loop(0, (n & 3).astype(jnp.int32), row, jnp.int32(0))


def guarded_loop(n):
    """The loop is short only where its branch is taken."""
    count = lambda: lax.while_loop(lambda s: s[0] < n, lambda s: (s[0] + 1, s[1] * 3), (0, 1))[1]  # noqa: E731
    return lax.cond(n < 5, count, lambda: -1)


def unpool(x, source, select, *window):
    """`select_and_scatter`, which JAX offers only as the gradient of a pool of floats."""
    windows = pytest.importorskip("jax._src.lax.windowed_reductions")
    return windows._select_and_scatter(x, select.bind, *window, source, np.int8(3), lax.add)


CASES = {
    "arithmetic": ("i2:5 i2:5", lambda x, y: (x + y, x - y, x * y, -x, abs(x), jnp.sign(x), x // y, x % y, ~x ^ y)),
    "unsigned": ("u1:5 ~u1:5", lambda x, y: (x // y, x % y, x >> y, x << y, jnp.maximum(x, y), x < y, lax.clz(x), lax.population_count(x))),
    "power": ("~i1:6 ~i1:6", lambda x, y: x ** abs(y)),
    "truth": ("?:2x3 ?:2x3", lambda x, y: (x | y, x > y, x.all(0), y.any(), x.sum(1))),
    "convert": ("i4:3 f4:3", lambda n, x: (n.astype("i1"), n.astype("u2"), n.astype("f4"), n.astype("f2"), x.astype("i1"), x.astype("f2"), x.astype(jnp.bfloat16), x.astype("?"))),
    "quantize": ("f4:4", lambda x: (jnp.clip(jnp.round(x * 1.5), -128, 127).astype("i1"), jnp.floor(x), jnp.ceil(x), lax.round(x), jnp.isfinite(x))),
    "bitcast": ("u1:2x4 f4:2", lambda b, x: (lax.bitcast_convert_type(b, "i4"), lax.bitcast_convert_type(x, "u2"), x.view("i4"))),
    "layout": ("i1:2x3x4", lambda x: (x.transpose(2, 0, 1)[::-1, :, 1:], x.reshape(6, 4)[1::2], jnp.tile(x[0], (2, 1)), jnp.roll(x, 1, 2), jnp.tril(x[1]))),
    "pad": ("i1:3x2 i1:", lambda x, v: (lax.pad(x, v, [(1, -1, 1), (-1, 2, 2)]), jnp.pad(x, 1, "reflect"))),
    "dynamic_slice": ("i1:5x4 ~i4: ~i4:", lambda x, i, j: (lax.dynamic_slice(x, (i, j), (2, 3)), x[i], x[i, i])),
    "dynamic_update": ("i1:5x4 i1:2x3 ~i4: ~i4:", lambda x, u, i, j: (lax.dynamic_update_slice(x, u, (i, j)), lax.dynamic_update_slice(x, u, (1, j)))),
    "gather": ("i1:4x5 ~i4:3 ~i4:3", lambda x, i, j: (x[i], x[:, j], x[i, j], x[i[:, None], j], jnp.take(x, i, 1, mode="fill"))),
    "batched_gather": ("i1:3x5 ~i4:3x2", lambda x, i: (jnp.take_along_axis(x, i, 1, mode="clip"), jax.vmap(lambda r, k: lax.dynamic_slice(r, (k[0],), (2,)))(x, i))),
    "scatter": ("i1:4x3 ~i4:3 i1:3x3", lambda x, i, u: (x.at[i].add(u), x.at[i, i].max(u[0]), x.at[i[0]].set(u[1]), x.at[1:3, 0].mul(u[0, :2]))),
    "batched_scatter": ("i1:2x5 ~i4:2x3 i1:2x3", jax.vmap(lambda x, i, u: x.at[i].add(u))),
    "lookups": ("~i4: ~i4:2", lambda i, j: (jnp.arange(24).reshape(4, 6).T[::-1].reshape(8, 3)[i], jnp.arange(9)[::-1][j], lax.bitcast_convert_type(jnp.arange(250, 260), "u1")[i, j])),
    "reduce": ("i1:3x5", lambda x: (x.sum(), x.prod(0), x.max(1), x.argmax(1), x.argmin(), lax.reduce(x, np.int8(0), lax.bitwise_xor, (1,)))),
    "float_reduce": ("f4:5", lambda x: (x.max(), x.argmin(), x.sum())),
    "windows": ("i1:5x4", lambda x: (jnp.cumsum(x, 0), lax.cummax(x, 1), lax.reduce_window(x, np.int8(-128), lax.max, (2, 2), (2, 1), [(1, 0), (0, 1)], (1, 2), (2, 1)))),
    "pool_gradient": ("~i1:5x4 i1:3x4 ~i1:2x2", lambda x, u, v: (unpool(x, u, lax.ge_p, (2, 3), (2, 1), ((1, 0), (1, 1))), unpool(x, v, lax.lt_p, (3, 2), (2, 2), ((0, 0), (0, 0))))),
    "sort": ("~i1:2x7 i1:2x7", lambda x, y: (jnp.sort(y, 1), jnp.sort(y, 0), jnp.argsort(x), *lax.sort((x, y), num_keys=2))),
    "float_sort": ("f2:5", lambda x: (jnp.sort(x), jnp.argsort(-x))),
    "dot": ("i1:2x3x4 i1:4x2x2", lambda x, y: (jnp.einsum("bik,kbj->bij", x, y, preferred_element_type="i4"), jnp.einsum("bik,kbj->ji", x, y), jnp.outer(x[0, 0], y[0, 0]))),
    "mixed_dot": ("u1:3 i1:3x2", lambda x, y: lax.dot(x, y, preferred_element_type="i4")),
    "convolution": ("i1:1x2x4x3 i1:2x2x2x2", lambda x, w: (conv(x, w, (2, 1), "SAME"), conv(x, w, (1, 1), [(1, -1), (2, 0)], lhs_dilation=(2, 1), rhs_dilation=(1, 2)))),
    "grouped_convolution": ("i1:2x4x4 i1:2x2x4 i1:2x4x2", lambda x, w, v: (conv(x, w, (1,), "VALID", feature_group_count=2, dimension_numbers=("NHC", "HIO", "CNH")), conv(x, v, (1,), "VALID", batch_group_count=2))),
    "branches": ("~i4: i1:2", lambda k, x: (lax.switch(k, [lambda v: v + 1, lambda v: v * v, lambda v: ~v], x), lax.cond(k > 2, lambda: x[::-1], lambda: x))),
    "scan": ("i2:4", lambda x: lax.scan(lambda c, v: (c * 3 + v, c), jnp.int16(1), x)),
    "top_k": ("~i1:2x6 f4:5", lambda x, y: (*lax.top_k(x, 2), *lax.top_k(y, 3), jnp.square(x))),
    "reduce_precision": ("f4:8", lambda x: (lax.reduce_precision(x, 3, 2), lax.reduce_precision(x, 8, 0), lax.reduce_precision(x / 64, 2, 23))),
    "threefry": ("u4:2", lambda key: jax.random.bits(jax.random.wrap_key_data(key), (3,))),
    "empty": ("i1:3", lambda x: (x[:0].sum(), jnp.concatenate([x[:0], x]), x[:0, None].T @ x[:0, None])),
    "wide_loop": ("u4:", lambda n: lax.while_loop(lambda s: s[0] > 0, lambda s: (s[0] >> 3, s[1] + 1), (n, 0))[1]),
    "gcd": ("u1: u1:", gcd),
    "nested_loops": ("u1:", triangle),
    "guarded_loop": ("~i4:", guarded_loop),
}  # fmt: skip


def recorded(name, count):
    spec, function = CASES[name]
    rng = np.random.default_rng(1)
    calls = [list(arrays(spec, rng)) for _ in range(count)]
    jitted = jax.jit(function, keep_unused=True)
    return jitted, calls, [jax.tree.leaves(jitted(*call)) for call in calls]


def check(package, calls, wanted):
    for got, expected in zip(run(package, calls), wanted, strict=True):
        for pair in zip(got, expected, strict=True):
            assert_same_bits(*pair)


@pytest.mark.parametrize("name", CASES)
def test_function(name):
    jitted, calls, wanted = recorded(name, 24)
    text = jitted.lower(*calls[0]).as_text()
    check(xopt.import_mlir(text), calls, wanted)
    check(xopt.import_mlir(xopt.simplify_mlir(text).text), calls, wanted)

    constant = xopt.simplify_mlir(jax.jit(lambda: jitted(*calls[0])).lower().as_text()).text
    assert "while" in op_names(constant) or not op_names(constant)
    check(xopt.import_mlir(constant), [[]], wanted[:1])


def test_an_export_keeps_argument_names_and_python_positions():
    def scale(samples, gain):
        return samples * gain

    exported = jax.export.export(jax.jit(scale))(np.zeros(2, "i1"), np.int8(0))
    for source in (exported.mlir_module(), exported.mlir_module_serialized):
        package = xopt.import_mlir(source)
        assert package.function().param_names == ["samples", "gain"]
        assert list(package.files.values()) == [__file__]


def test_a_refusal_names_the_python_line():
    def wave(x):
        return jnp.sin(x)

    text = jax.jit(wave).lower(np.float32(0)).as_text(debug_info=True)
    with pytest.raises(xopt.XoptError, match=r"`stablehlo.sine` cannot become hardware") as caught:
        xopt.import_mlir(text)
    assert caught.value.where[:2] == (__file__, wave.__code__.co_firstlineno + 1)


def test_the_example(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["example", str(tmp_path / "out.v")])
    runpy.run_path(str(ROOT / "examples" / "jax_classifier.py"))
    assert "agree with JAX" in capsys.readouterr().out
    assert "posedge" in (tmp_path / "out.v").read_text()


def rearranged(x, seed):
    """Apply a random chain of ops that only move data."""
    rng = np.random.default_rng(seed)
    for _ in range(6):
        axis, factor = (
            int(rng.integers(x.ndim)),
            rng.choice([n for n in range(1, 7) if x.size % n == 0]),
        )
        size, cut = x.shape[axis], int(rng.integers(x.shape[axis]))
        x = [
            lambda x: x.transpose(rng.permutation(x.ndim)),
            lambda x, factor=factor: x.reshape(factor, -1),
            lambda x, axis=axis: jnp.flip(x, axis),
            lambda x, axis=axis, cut=cut, size=size: lax.slice_in_dim(
                x, cut // 2, size, 1 + cut % 2, axis
            ),
            lambda x: jnp.broadcast_to(x, (2, *x.shape)),
            lambda x, axis=axis: jnp.concatenate([x, jnp.flip(x)], axis),
        ][rng.integers(6)](x)
    return x


@pytest.mark.parametrize("seed", range(12))
def test_random_layouts_and_lookups(seed):
    def kernel(x, at):
        moved = [rearranged(it, seed) for it in (x, jnp.arange(24, dtype="i1").reshape(x.shape))]
        corner, sizes = (
            [at[i % 2] for i in range(moved[0].ndim)],
            [min(n, 2) for n in moved[0].shape],
        )
        return [moved[0], *(lax.dynamic_slice(it, corner, sizes) for it in moved)]

    rng, jitted = np.random.default_rng(seed), jax.jit(kernel, keep_unused=True)
    calls = [list(arrays("i1:2x3x4 ~i4:2", rng)) for _ in range(16)]
    text, wanted = jitted.lower(*calls[0]).as_text(), [jitted(*it) for it in calls]
    check(xopt.import_mlir(text), calls, wanted)
    check(
        xopt.import_mlir(xopt.simplify_mlir(text, fold_element_limit=seed * 4).text), calls, wanted
    )
