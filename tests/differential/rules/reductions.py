"""The Reductions and Scans groups, and products."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .. import sorts
from ..blocks import Block, Place, rule, typed
from ..operators import ULPS, operate, where
from ..sorts import Array, Sort, convert, demand, is_float
from ..terms import ONE, Shape, Term, World, derived, pure

NESTED = Place.FUNCTION


@dataclass(frozen=True)
class Axes:
    """The axes that a reduction takes, its options as written, and the shape that it leaves."""

    axes: tuple[int, ...]
    keepdims: bool
    options: str
    shape: Shape

    def fold(self, function: Callable[..., Array]) -> Callable[[Array], Array]:
        return lambda values: function(values, axis=self.axes, keepdims=self.keepdims)

    def last(self, values: Array) -> Array:
        """With the reduced axes as one, at the end."""
        moved = np.moveaxis(values, self.axes, range(-len(self.axes), 0))
        outer = moved.shape[: values.ndim - len(self.axes)]
        return moved.reshape(*outer, int(np.prod(moved.shape[len(outer) :])))

    def restored(self, result: Array) -> Array:
        return np.expand_dims(result, self.axes) if self.keepdims else result


def axes_of(b: Block, x: Term) -> Axes:
    axes, options = tuple(range(x.rank)), ""
    if x.rank > 2 and b.chance(0.3):
        axes = tuple(sorted(b.random.sample(axes, 2)))
        options = f", axis={axes}"
    elif b.chance(0.85 if x.rank > 1 else 0.2):
        axis, written = b.axis(x)
        axes, options = (axis,), f", axis={written}"
    keepdims = b.chance(0.4)
    shape = [ONE if a in axes else s for a, s in enumerate(x.shape) if keepdims or a not in axes]
    return Axes(axes, keepdims, options + ", keepdims=true" * keepdims, tuple(shape))


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0).astype(np.longdouble)


def added(
    world: World, sort: Sort, add: Callable[..., Array], *operands: Array, ulps: float = ULPS
) -> Array:
    """`add` makes sums of its operands' elements, or of their products, in any order."""
    operands = tuple(convert(x, sort) for x in operands)
    if not is_float(sort):
        return add(*operands)
    result = convert(add(*(x.astype(np.longdouble) for x in operands)), sort)
    scale = np.asarray(add(*(np.abs(_finite(x)) for x in operands)))
    demand((scale < np.finfo(result.dtype).max / 4).all())
    sixteenths = all((np.fmod(_finite(x).astype("f8"), 1 / 16) == 0).all() for x in operands)
    if not (sixteenths and (scale * 16 ** len(operands) < 2**24).all()):
        result = world.blur(result, ulps, scale)
    return world.either_zero(result)


def _multiplied(world: World, sort: Sort, values: Array, multiply: Callable[..., Array]) -> Array:
    values = convert(values, sort)
    if not is_float(sort):
        return multiply(values)
    sizes = np.abs(np.where(_finite(values) == 0, 1, values)).astype("f8")
    demand((multiply(np.maximum(sizes, 1 / sizes)) < 1e30).all())  # no order overflows
    result = convert(multiply(values.astype("f8")), sort)
    return world.blur(result, min(max(values.shape), 200) + ULPS)


def beside_source(b: Block, x: Term, result: Term, over: Axes) -> Term:
    """Often, the result meets the array that it came from, as in a softmax."""
    if (over.keepdims or not over.shape) and b.chance(0.7):
        return operate(b.pick("-", "+", "*", "==", "max"), x, b.bind(result))
    return result


def total(x: Term, over: Axes | None = None) -> Term:
    over = over or Axes(tuple(range(x.rank)), False, "", ())
    sort, add = sorts.summed(x.sort), over.fold(np.sum)
    text = f"sum({x}{over.options})"
    return derived(text, sort, over.shape, lambda world, a: added(world, sort, add, a), x)


@rule("total", NESTED)
def whole_sum(b: Block, x: Term, _: str) -> Term:
    return total(b.ranked(x, 1))


@rule("sum", NESTED, 6)
def axis_sum(b: Block, x: Term, _: str) -> Term:
    x = b.ranked(x, 1)
    over = axes_of(b, x)
    return beside_source(b, x, total(x, over), over)


@rule("passes", NESTED, 2.5)
def passes(b: Block, x: Term, _: str) -> Term:
    """Reductions along one axis, each of which uses the one before, as in a layer norm."""
    x = b.ranked(x, 2)
    axis = b.pick(x.rank - 1, x.rank - 1, b.axis(x)[0])
    shape = tuple(ONE if a == axis else size for a, size in enumerate(x.shape))
    over = Axes((axis,), True, f", axis={axis}, keepdims=true", shape)
    for _turn in range(b.pick(1, 2, 2, 3)):
        sums = b.bind(total(x, over))
        if b.chance(0.25):  # another row's result
            sums = b.apply(b.pick("flip", "roll"), sums)
        x = b.bind(operate(b.pick("-", "max", "min", "+"), x, sums))
    return x


def _small_factors(b: Block, x: Term) -> Term:
    """Factors whose long products are neither 0 nor infinite."""
    if b.chance(0.3):
        return x
    return b.bind(where(b.condition(x), *((1.0, -1.0) if is_float(x.sort) else (3, -1))))


@rule("prod", NESTED, 0.8)
def product(b: Block, x: Term, _: str) -> Term:
    x = _small_factors(b, b.ranked(x, 1))
    over, sort = axes_of(b, x), sorts.summed(x.sort)
    text, multiply = f"prod({x}{over.options})", over.fold(np.prod)
    return derived(text, sort, over.shape, lambda w, a: _multiplied(w, sort, a, multiply), x)


@rule("min max argmin argmax", NESTED, 1.5)
@rule("any all", NESTED, 0.8)
def pick(b: Block, x: Term, name: str) -> Term:
    x = b.ranked(x, 1)
    x = b.bind(b.condition(x)) if name in ("any", "all") and b.chance(0.7) else x
    over = axes_of(b, x)

    def meaning(world: World, values: Array) -> Array:
        rows = over.last(values)
        demand(rows.shape[-1] > 0 or name in ("any", "all"))
        return world.either_zero(over.restored(getattr(np, name)(rows, axis=-1)))

    sort = {"min": x.sort, "max": x.sort, "any": "bool", "all": "bool"}.get(name, "i64")
    result = derived(f"{name}({x}{over.options})", sort, over.shape, meaning, x)
    return beside_source(b, x, result, over)


@rule("mean var std", NESTED, 0.8)
def moment(b: Block, x: Term, name: str) -> Term:
    x = b.ranked(x, 1)
    over, sort = axes_of(b, x), sorts.fractional(x.sort)
    ddof = 0 if name == "mean" else b.pick(0, 0, 1)

    def meaning(world: World, values: Array) -> Array:
        rows = over.last(convert(values, sort))
        count = rows.shape[-1]
        mean = added(world, sort, lambda a: a.sum(axis=-1), rows) / convert(count, sort)
        if name == "mean":
            return over.restored(mean)
        wide = rows.astype(np.longdouble)
        deviations = wide - wide.sum(axis=-1, keepdims=True) / count
        squares = added(world, sort, lambda a: a.sum(axis=-1), deviations**2)
        variance = world.blur(convert(squares / max(count - ddof, 0), sort), 2 * ULPS)
        return over.restored(variance if name == "var" else np.sqrt(variance))

    text = f"{name}({x}{over.options}{', ddof=1' * ddof})"
    return beside_source(b, x, derived(text, sort, over.shape, meaning, x), over)


@rule("logsumexp", NESTED, 0.8)
def logsumexp(b: Block, x: Term, _: str) -> Term:
    x = b.ranked(x, 1)
    over, sort = axes_of(b, x), sorts.fractional(x.sort)

    def meaning(world: World, values: Array) -> Array:
        rows = over.last(convert(values, sort)).astype(np.longdouble)
        result = convert(np.logaddexp.reduce(rows, axis=-1, initial=-np.inf), sort)
        return over.restored(world.blur(result, 2 * ULPS, np.abs(result) + 8))

    return derived(f"logsumexp({x}{over.options})", sort, over.shape, meaning, x)


@rule("softmax", NESTED, 0.8)
def softmax(b: Block, x: Term, _: str) -> Term:
    x = b.ranked(x, 1)
    axis, sort = b.axis(x)[1], sorts.fractional(x.sort)

    def meaning(world: World, values: Array) -> Array:
        values = convert(values, sort)
        weights = np.exp((values - values.max(axis, keepdims=True, initial=-np.inf)).astype("f8"))
        totals = weights.sum(axis, np.longdouble, keepdims=True)  # pairwise only on the last axis
        return world.blur(convert(weights / totals, sort), 3 * ULPS)

    return derived(f"softmax({x}, axis={axis})", sort, x.shape, meaning, x)


@rule("cumsum", Place.HOST, 3)
@rule("cumprod cummin cummax", Place.HOST, 0.8)
def running(b: Block, x: Term, name: str) -> Term:
    x = b.ranked(x, 1)
    x = _small_factors(b, x) if name == "cumprod" else x
    axis = b.axis(x)[1]
    sort = x.sort if name in ("cummin", "cummax") else sorts.summed(x.sort)

    def meaning(world: World, values: Array) -> Array:
        if name == "cumsum":
            return added(world, sort, lambda a: a.cumsum(axis), values)
        if name == "cumprod":
            return _multiplied(world, sort, values, lambda a: a.cumprod(axis))
        function = np.minimum if name == "cummin" else np.maximum
        return world.either_zero(function.accumulate(values, axis))

    return derived(f"{name}({x}, axis={axis})", sort, x.shape, meaning, x)


def matrix_product(left: Term, right: Term, text: str = "") -> Term:
    """The factors' batch axes are the same, or one has none."""
    sort = sorts.arithmetic(left.sort, right.sort)
    batch = max(left.shape[:-2], right.shape[:-2], key=len)
    shape = (*batch, *left.shape[-2:-1], *(right.shape[-1:] if right.rank > 1 else ()))

    def meaning(world: World, p: Array, q: Array) -> Array:
        demand(p.size * q.size <= 3e6 * max(p.shape[-1], 1))
        return added(world, sort, np.matmul, p, q, ulps=ULPS + p.shape[-1] ** 0.5)

    return derived(text or f"({left} @ {right})", sort, shape, meaning, left, right)


def transposed(x: Term) -> Term:
    return pure(f"transpose({x})", x.sort, x.shape[::-1], np.transpose, x)


@rule("@", NESTED, 3)
def matmul(b: Block, x: Term, _: str) -> Term:
    x = b.ranked(x, 1, 4)
    sort = b.pick(typed(x), None)
    if x.rank == 2 and b.chance(0.25):
        return matrix_product(*b.pick((x, transposed(x)), (transposed(x), x)))
    batch = x.shape[:-2] if b.chance(0.5) else ()
    outer = b.pick((), (b.size(),), (b.size(),))
    if b.chance(0.5):
        return matrix_product(x, b.array((*(outer and batch), x.shape[-1], *outer), sort))
    return matrix_product(b.array((*(outer and batch), *outer, x.shape[-2:][0]), sort), x)


@rule("dot", NESTED, 0.8)
def dot(b: Block, x: Term, _: str) -> Term:
    x = b.ranked(x, 1, 1)
    y = b.pick(x, b.array(x.shape))
    return matrix_product(x, y, f"dot({x}, {y})")
