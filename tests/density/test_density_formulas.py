"""The estimators against their formulas, written out with whole matrices."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

import sharptrim as st
from sharptrim.density import default, em, squarem
from sharptrim.density.filters import compute_transfer_function
from sharptrim.density.kernels import build_kde
from sharptrim.density.methods import METHODS
from sharptrim.numerics.pooling import Nodes, count_values, pool_nodes
from sharptrim.studies import marron_wand


def evaluate_kernels(t, centres, h):
    return np.exp(-0.5 * ((t[:, None] - centres) / h) ** 2) / (h * np.sqrt(2 * np.pi))


def compute_literal_points(x, method, h, steps):
    if method == "em":
        z = x
        for _ in range(steps):
            p = evaluate_kernels(x, z, h)
            p /= p.sum(axis=1, keepdims=True)
            z = x @ p / p.sum(axis=0)
        return z
    if method == "choi-hall":
        k = evaluate_kernels(x, x, h / np.sqrt(2))
        return k @ x / k.sum(axis=1)
    k, u = evaluate_kernels(x, x, h), (x[:, None] - x) / h
    a1, a2, a3 = (
        (k * factor).sum(axis=1) / k.sum(axis=1)
        for factor in (-u / h, (u * u - 1) / h**2, u * (3 - u * u) / h**3)
    )
    if method == "order6":
        return x + h**2 * a1 / 2 + h**4 * (-3 * a3 / 8 + a1 * a2 / 2 - a1**3 / 8)
    return x + h**2 * a1 / 2 if method in ("explicit", "local-likelihood") else x


def compute_literal_pdf(x, method, h, steps, t):
    k = evaluate_kernels(t, compute_literal_points(x, method, h, steps), h)
    if method == "fourth-order":
        return (k * (3 - ((t[:, None] - x) / h) ** 2) / 2).mean(axis=1)
    if method == "multiplicative":
        inverse = 1 / evaluate_kernels(x, x, h).mean(axis=1)
        area = (evaluate_kernels(x, x, h * np.sqrt(2)) @ inverse).mean()
        return k.mean(axis=1) * (k @ inverse) / area
    return k.mean(axis=1)


def fit_method(x, method, h, steps=8, **options):
    iterations = steps if method == "em" else None
    return st.fit_density(x, method=method, bandwidth=h, iterations=iterations, **options)


def draw_skewed(n, seed=0):
    return 40 + np.random.default_rng(seed).gamma(2, 1.5, n)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [7, 500])
def test_small_samples_follow_the_formulas(method, n):
    x, t = draw_skewed(n), np.linspace(36, 58, 300)
    result = fit_method(x, method, 0.6)
    tolerance = 1e-8 if method == "multiplicative" else 1e-10  # Its n^2 products are pooled.
    assert_allclose(
        result.pdf(t), compute_literal_pdf(x, method, 0.6, 8, t), rtol=0, atol=tolerance
    )
    assert_allclose(result.sharpened, compute_literal_points(x, method, 0.6, 8), rtol=0, atol=1e-10)


@pytest.mark.parametrize(("method", "steps"), [*((m, 16) for m in METHODS), ("em", 100)])
def test_pooling_error_is_within_documented_tolerance(method, steps):
    # EM splits the tight cluster, which is the hardest case for pooling.
    rng = np.random.default_rng(1)
    x = np.append(rng.normal(40, 0.15, 350), rng.normal(42, 1, 350))
    t, tolerance = np.linspace(37, 47, 300), 5e-3 if method == "em" else 1e-4
    result, expected = (
        fit_method(x, method, 0.5, steps),
        compute_literal_pdf(x, method, 0.5, steps, t),
    )
    assert_allclose(result.pdf(t), expected, rtol=0, atol=tolerance * expected.max())
    assert_allclose(
        result.sharpened, compute_literal_points(x, method, 0.5, steps), rtol=0, atol=0.02
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_binned_heavy_tailed_sample_matches_direct_sum(weighted):
    rng = np.random.default_rng(2)
    x = 40 + rng.standard_cauchy(100_000)
    weights = rng.integers(1, 9, x.size) if weighted else None
    t = np.append(np.linspace(35, 45, 20), [x.min(), x.max()])
    expected = np.average(evaluate_kernels(t, x, 0.1), axis=1, weights=weights)
    result = fit_method(x, "kde", 0.1, weights=weights).pdf(t)
    assert_allclose(result, expected, rtol=1e-3)
    assert_allclose(result, expected, rtol=0, atol=1e-4 * expected.max())


def test_pooling_keeps_four_moments():
    rng = np.random.default_rng(3)
    nodes = Nodes(np.sort(rng.uniform(4.6, 5.4, 30)), rng.exponential(size=30))
    two = pool_nodes(nodes, nodes.values)
    assert len(two.values) == 2
    for power in range(4):
        assert two.counts @ two.values**power == pytest.approx(nodes.counts @ nodes.values**power)


@pytest.mark.parametrize("options", [{}, {"bandwidth": 0.6, "iterations": 4, "bounds": (40, None)}])
def test_many_points_at_once_equal_a_few_at_a_time(options):
    result = st.fit_density(draw_skewed(300), **options)
    rng = np.random.default_rng(4)
    t, q = 43 + rng.standard_cauchy(30_000), rng.random(30_000)
    assert_allclose(result.pdf(t)[:300], result.pdf(t[:300]), rtol=0, atol=1e-9)
    assert_allclose(result.cdf(t)[:300], result.cdf(t[:300]), rtol=0, atol=1e-9)
    assert_allclose(result.cdf(result.ppf(q)[:300]), q[:300], rtol=0, atol=1e-9)
    far = np.array([-3000.0, 30, 90, 5000])
    together = result.logpdf(np.append(far, t[:300]))[:4]
    assert_allclose(together, [result.logpdf(each) for each in far], rtol=1e-12)


def test_sharpened_points_reproduce_estimate():
    x, t = draw_skewed(70_000), np.linspace(38, 55, 40)
    result = fit_method(x, "em", 0.5)
    assert_allclose(
        evaluate_kernels(t, result.sharpened, 0.5).mean(axis=1), result.pdf(t), atol=2e-5
    )


@pytest.mark.parametrize(
    ("method", "order"),
    {
        "kde": 2, "em": 2, "explicit": 4, "choi-hall": 4, "local-likelihood": 4,
        "fourth-order": 4, "multiplicative": 4, "order6": 6,
    }.items(),
)  # fmt: skip
def test_order_of_the_bias(method, order):
    # A fine lattice weighted by the density is a sample without noise.
    truth = stats.logistic(10)
    x, t = np.linspace(-8, 28, 500), np.linspace(7, 13, 25)
    bias = [
        np.abs(fit_method(x, method, h, 1, weights=truth.pdf(x)).pdf(t) - truth.pdf(t)).max()
        for h in (0.15, 0.2)
    ]
    assert np.log(bias[1] / bias[0]) / np.log(0.2 / 0.15) == pytest.approx(order, abs=0.25)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_matches_its_transfer_function(method):
    x, frequency = np.linspace(-30, 30, 401), 1.3
    result = fit_method(x, method, 1.0, 3, weights=1 + 1e-4 * np.cos(frequency * x))
    top, bottom = result.pdf([0, np.pi / frequency])
    transfer = (top - bottom) / (top + bottom) / 1e-4
    assert transfer == pytest.approx(
        compute_transfer_function(method, 3, np.array(frequency)), rel=1e-3
    )


@pytest.mark.parametrize("method", ["em", "explicit", "order6", "fourth-order", "multiplicative"])
def test_bound_is_equivalent_to_reflecting_data(method):
    x, t = draw_skewed(60), np.linspace(40, 50, 50)
    expected = 2 * compute_literal_pdf(np.append(x, 80 - x), method, 0.8, 8, t)
    assert_allclose(fit_method(x, method, 0.8, bounds=(40, None)).pdf(t), expected, atol=1e-9)


def test_local_likelihood_near_a_bound_maximises_the_local_likelihood():
    x, h = 40 + np.random.default_rng(5).exponential(size=80), 0.4
    point = np.sort(x)[20]
    weight = stats.norm.pdf(x, point, h)

    def compute_loss(slope):
        area = integrate.quad(
            lambda t: stats.norm.pdf(t, point, h) * np.exp(slope * (t - point)), 40, 46
        )[0]
        return np.log(area) - slope * np.average(x - point, weights=weight)

    moved = fit_method(x, "local-likelihood", h, bounds=(40, None)).sharpened[x == point]
    assert moved == pytest.approx(
        point + h**2 * optimize.minimize_scalar(compute_loss).x / 2, abs=1e-6
    )


def test_step_with_free_widths_matches_mixture_em():
    x = np.sort(draw_skewed(40))
    widths = np.linspace(0.5, 2, 40)
    p = stats.norm.pdf(x[:, None], x, widths)
    p /= p.sum(axis=1, keepdims=True)
    means = x @ p / p.sum(axis=0)
    u = (x[:, None] - x) / widths
    kernels, density = em.run_e_step(u, 1 / widths)
    totals, centres, variances = default.run_m_step(x, 1 / density, kernels)
    assert_allclose(totals / widths, p.sum(axis=0))
    assert_allclose(centres, means)
    assert_allclose(variances, (p * (x[:, None] - means) ** 2).sum(axis=0) / p.sum(axis=0))


@pytest.mark.parametrize("shape", [1, 2, 6])
@pytest.mark.parametrize("bounds", [None, (16, 23.5)])
def test_squarem_reaches_em_fixed_point_in_fewer_steps(shape, bounds):
    x = 20 + marron_wand(shape).sample(np.random.default_rng(shape), 50)
    fast = st.fit_density(x, bandwidth=0.4, iterations="converge", bounds=bounds)
    plain = [
        fit_method(x, "em", 0.4, steps, bounds=bounds) for steps in (2 * fast.iterations, 3000)
    ]
    assert fast.converged is True
    assert plain[0].log_likelihood < fast.log_likelihood
    assert fast.log_likelihood == pytest.approx(plain[1].log_likelihood, abs=1e-7)
    assert_allclose(fast.sharpened, plain[1].sharpened, atol=2e-3)


def test_squarem_is_monotone_and_warns_without_convergence(monkeypatch):
    likelihoods = []
    for limit in range(2, 60, 3):
        monkeypatch.setattr(squarem, "MAX_STEPS", limit)
        with pytest.warns(RuntimeWarning, match="stopped short"):
            result = st.fit_density(draw_skewed(80), bandwidth=0.5, iterations="converge")
        assert result.converged is False
        likelihoods.append(result.log_likelihood)
    assert (np.diff(likelihoods) >= 0).all()


@pytest.mark.parametrize("bounds", [None, (40, None)])
def test_pooled_samples_converge_to_the_same_curve(bounds):
    x, t = draw_skewed(510, seed=1), np.linspace(40, 55, 100)
    result, data = fit_method(x, "em", 1.0, "converge", bounds=bounds), count_values(x, None)
    start = build_kde(data, 1.0, result._sample.bounds)
    expected = squarem.run_squarem(data, start)[0].reflect_kernels().pdf(t)
    assert result.converged is True
    assert_allclose(result.pdf(t), expected, rtol=0, atol=1e-3 * expected.max())
    assert_allclose(np.sort(result.sharpened), result.sharpened[x.argsort()], atol=1e-3)
