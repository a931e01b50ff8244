# The library functions that can be written in the language itself.
#
# Here, an `if` on a constant checks only the arm that it takes, names that begin with `_` are
# private, and src/elaborate/intrinsics.c and routine.c add a few functions. An error is reported at
# the user's call. The files of this folder are read in the order of their names.

# Elements

def sigmoid(x) {
    let small = exp(-abs(decimal(x))) # it cannot overflow, so a subnormal result survives
    where(x < 0, small, 1) / (1 + small)
}
def relu(x) = maximum(x * 1, 0)
def isnan(x) = x != x
def isinf(x) = abs(decimal(x)) == inf
def isfinite(x) = abs(decimal(x)) < inf
def clip(x, lo, hi) = minimum(maximum(x, lo), hi)

# Reductions

def _fold(a, identity, op, axis, keepdims) =
    _reduce(a, identity, op, axis=axis, keepdims=keepdims,
            commutative=true, checked=false, neutral=true)

def sum(a, axis=None, keepdims=false) =
    reduce(summable(a), 0, |p, q| p + q, axis=axis, keepdims=keepdims, checked=false)
def prod(a, axis=None, keepdims=false) = _fold(summable(a), 1, |p, q| p * q, axis, keepdims)
def any(a, axis=None, keepdims=false) = _fold(bool(a), false, |p, q| p | q, axis, keepdims)
def all(a, axis=None, keepdims=false) = _fold(bool(a), true, |p, q| p & q, axis, keepdims)

def _extreme(a, identity, op, axis, keepdims) =
    like(_fold(comparable(a), identity(comparable(a)), op, axis, keepdims), a)

def min(a, other=None, axis=None, keepdims=false) =
    if is_none(other) {
        assert(count(a, axis) > 0, "an empty axis has no minimum")
        _extreme(a, highest, minimum, axis, keepdims)
    } else {
        demand(is_none(axis), "'min' takes two operands or an axis, not both")
        minimum(a, other)
    }

def max(a, other=None, axis=None, keepdims=false) =
    if is_none(other) {
        assert(count(a, axis) > 0, "an empty axis has no maximum")
        _extreme(a, lowest, maximum, axis, keepdims)
    } else {
        demand(is_none(axis), "'max' takes two operands or an axis, not both")
        maximum(a, other)
    }

# A NaN beats every number, and the earlier position breaks ties, so the operator commutes.
# The init survives only if no element is better than the worst, and then position 0 is right.
def _position_of_best(a, worst, holds, axis, keepdims) {
    let better = |(v, i), (w, j)| {
        let tied = (v == w) | (isnan(v) & isnan(w))
        where((~holds(v, w) & (v == v)) | (tied & (j < i)), (w, j), (v, i))
    }
    let values = comparable(a)
    let (_, position) = _fold((values, positions(a, axis)), (worst(values), i64(0)), better, axis, keepdims)
    position
}

def argmin(a, axis=None, keepdims=false) {
    assert(count(a, axis) > 0, "an empty axis has no minimum")
    _position_of_best(a, highest, |p, q| p <= q, axis, keepdims)
}

def argmax(a, axis=None, keepdims=false) {
    assert(count(a, axis) > 0, "an empty axis has no maximum")
    _position_of_best(a, lowest, |p, q| p >= q, axis, keepdims)
}

def mean(a, axis=None, keepdims=false) =
    sum(decimal(a), axis=axis, keepdims=keepdims) / count(a, axis)

# Two passes. The sum of the deviations corrects for the rounding of the mean.
def var(a, axis=None, keepdims=false, ddof=0) {
    demand(rank(ddof) == 0, "'ddof' must be a scalar")
    let n = count(a, axis)
    let deviations = decimal(a) - mean(a, axis=axis, keepdims=true)
    let drift = sum(deviations, axis=axis, keepdims=keepdims)
    let squares = sum(deviations * deviations, axis=axis, keepdims=keepdims)
    maximum(squares - where(isinf(squares), 0, drift * (drift / n)), 0) / maximum(n - ddof, 0)
}

def std(a, axis=None, keepdims=false, ddof=0) = sqrt(var(a, axis=axis, keepdims=keepdims, ddof=ddof))

def _peak(x, axis, keepdims) = _extreme(x, lowest, maximum, axis, keepdims)

def logsumexp(a, axis=None, keepdims=false) {
    let x = decimal(a)
    let finite = |peak| where(isfinite(peak), peak, 0)
    let total = sum(exp(x - finite(_peak(x, axis, true))), axis=axis, keepdims=keepdims)
    log(total) + finite(_peak(x, axis, keepdims))
}

def softmax(a, axis=-1) {
    let x = decimal(a)
    let weights = exp(x - _peak(x, axis, true))
    weights / sum(weights, axis=axis, keepdims=true)
}

def dot(x, y) {
    demand(rank(x) == 1 and rank(y) == 1, "'dot' takes two arrays of rank 1")
    let products = x * y
    assert(len(x) == len(y), "the arrays of 'dot' differ in length") # a length of 1 would stretch
    reduce(products, 0, |p, q| p + q, checked=false)
}

# Making

def arange(a, other=None) =
    if is_none(other) { tabulate(maximum(integer(a), 0), |i| i) }
    else { tabulate(maximum(integer(other) - integer(a), 0), |i| integer(a) + i) }

def linspace(a, b, n) {
    demand(rank(a) == 0 and rank(b) == 0, "the ends of 'linspace' must be scalars")
    let step = (untyped(b) - untyped(a)) / maximum(n - 1, 1)
    let points = tabulate(n, |i| where((i == n - 1) & (i > 0), untyped(b), untyped(a) + i * step))
    like(points, a / 2 + b)
}

def eye(n) = tabulate(n, n, |i, j| where(i == j, 1.0, 0.0))

# Shape

def _triangle(a, inside) {
    demand(rank(a) >= 2, "a triangle needs an array of rank 2 or more")
    where(inside(positions(a, -2), positions(a, -1)), a, like(0, a))
}

def tril(a) = _triangle(a, |i, j| j <= i)
def triu(a) = _triangle(a, |i, j| j >= i)

def diag(a) =
    if rank(a) == 1 { tabulate(len(a), len(a), |i, j| where(i == j, a[i], like(0, a))) }
    else {
        demand(rank(a) == 2, "'diag' takes an array of rank 1 or 2")
        tabulate(minimum(len(a), shape(a)[1]), |i| a[i, i])
    }

# Scans

def cumsum(a, axis=None) = scan(summable(a), 0, |p, q| p + q, axis=axis, checked=false)
def cumprod(a, axis=None) = scan(summable(a), 1, |p, q| p * q, axis=axis, checked=false)

def _running(a, identity, op, axis) =
    like(scan(comparable(a), identity(comparable(a)), op, axis=axis, checked=false), a)

def cummin(a, axis=None) = _running(a, highest, minimum, axis)
def cummax(a, axis=None) = _running(a, lowest, maximum, axis)

# Counting

def bincount(indices, bins, weights=None) {
    let values = if is_none(weights) { i64(1) } else { summable(weights) }
    scatter(full(like(0, values), bins), indices, values, op=|p, q| p + q, checked=false)
}

# The edges are those of NumPy's linspace, rounded to the type of `x`. `rough` need only find the
# edge nearest to a value; one comparison with that edge then settles the bin.
def _bins_of(x, rough, bins, lo, hi, convert) {
    let step = (hi - lo) / bins
    let start = like(lo, rough)
    let shift = like((untyped(start) - lo) / step + 0.5, rough)
    let scale = like(1 / step, rough)
    # Edges that are short binary fractions come out the same in any type.
    let unit = 2.0 ** (ceil(log2(abs(lo) + abs(hi))) - 24)
    let short = (lo % unit == 0) & (step % unit == 0)
    let edge = |k| if is_constant(short) & short { k * step + lo } else { untyped(k) * step + lo }
    # From 0 in steps of a power of two, the quotient is exact.
    let exact = (lo == 0) & (step == 2.0 ** round(log2(step)))
    map(x, rough, |v, r| {
        let nearest = floor((r - start) * scale + shift)
        let below = v < like(edge(nearest), v)
        let inside = (v >= like(lo, v)) & (v <= like(hi, v))
        let whole = |q| convert(where(inside, q, 0), bins)
        let found = if is_constant(exact) & exact { whole(r * scale) }
            else { maximum(whole(nearest) - like(below, bins), 0) }
        i64(minimum(found, bins - 1) | (like(inside, bins) - 1))
    })
}

def histogram(x, bins, lo, hi) {
    demand(rank(x) > 0, "'histogram' needs an array")
    demand(rank(bins) + rank(lo) + rank(hi) == 0, "the bins and ends of 'histogram' must be scalars")
    let counts = full(i64(0), bins)
    assert(bins > 0, "a histogram needs at least one bin")
    assert(isfinite(lo) & isfinite(hi) & (lo <= hi), "a histogram's ends must be finite and in order")
    let margin = where(lo == hi, 0.5, 0.0)
    let (first, last) = (untyped(lo) - margin, untyped(hi) + margin)
    let values = decimal(x)
    let width = last - first
    let modest = (bins <= 65536) & (width < 1e30) & (width > 1e-30) & (abs(first) < 1e6 * width)
    let places =
        if is_constant(modest) & modest { _bins_of(values, values, i32(bins), first, last, |q, n| fitting(q, n)) }
        else { _bins_of(values, untyped(values), i64(bins), first, last, |q, n| like(q, n)) }
    _scatter(counts, places, 1, op=|p, q| p + q, checked=false)
}

# Order

def _ordered(a) {
    assert(count(a, None) > 0, "an empty array has no median or quantile")
    decimal(sort(reshape(a, -1)))
}

def median(a) {
    let s = _ordered(a)
    let n = len(s)
    where(isnan(s[-1]), nan, where(n % 2 == 1, s[n // 2], (s[(n - 1) // 2] + s[n // 2]) / 2))
}

# As NumPy does, it interpolates from the nearer of the two elements.
def quantile(a, q) {
    let s = _ordered(a)
    assert((q >= 0) & (q <= 1), "a quantile must be from 0 to 1")
    let last = len(s) - 1
    let place = clip(untyped(q), 0, 1) * last
    let below = minimum(i64(place), last)
    let (low, high, share) = (s[below], s[minimum(below + 1, last)], place - below)
    let between = where(share < 0.5, low + (high - low) * share, high - (high - low) * (1 - share))
    where(isnan(s[-1]), nan, between)
}

# Random

# An element is made from two random `words`, and is the `second` of its pair or the first.

def _unit(word) = f32(i32(u32(word) >> 8)) * 2.0 ** -24
def _uniform_at(words, second) = _unit(where(second == 0, u32(words), u32(u64(words) >> 32)))

def _normal_at(words, second) {
    let radius = sqrt(-2 * log(1 - _uniform_at(words, 0)))
    let angle = 2 * pi * _uniform_at(words, 1)
    radius * where(second == 0, cos(angle), sin(angle))
}
