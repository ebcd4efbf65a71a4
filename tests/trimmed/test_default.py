"""The method "el" against its literal formulas, and each of its steps against its purpose."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import sharptrim as st
from sharptrim.studies import Population

RATINGS = [0.1, 0.2, 0.4, 0.2, 0.1]
# In a batch of small, discrete samples a few slices are constant.
pytestmark = pytest.mark.filterwarnings("ignore:.*slices retain too few values")


def compute_weighted_trimmed_mean(x, p, alpha, beta):
    order = np.argsort(x)
    retained = np.diff(np.append(0, p[order].cumsum()).clip(alpha, 1 - beta))
    return retained @ x[order] / retained.sum()


def compute_literal_pvalue(values, low, high, null):
    """Evaluate equations (1) and (3) to (8) of chapter 9 for one sample, without pooling."""
    x, n = np.sort(values), len(values)
    m, alpha, beta = n - low - high, low / n, high / n
    c, half_low, half_high = m / n, -(-low // 2), -(-high // 2)
    inner = x.clip(x[half_low], x[-1 - half_high])
    distance = 20 * inner.std() / (n - half_low - half_high)
    x = x.clip(inner[0] - distance, inner[-1] + distance)
    widths = [1.25 * np.sqrt(tail * (1 - tail) / n) + 1e-12 for tail in (alpha, beta)]

    def compute_influence(p):
        cdf = p.cumsum()[:-1]
        retention = stats.norm.cdf(cdf, alpha, widths[0]) - stats.norm.cdf(cdf, 1 - beta, widths[1])
        return np.append(0, np.cumsum(np.diff(x) * retention)) / c

    influence = compute_influence(np.full(n, 1 / n))
    variance = influence.var() / n
    penalty = variance / (4 * n)
    step = 1.25 * np.sign(null - x[low : n - high].mean()) * stats.zscore(influence) / np.sqrt(n)
    direction = compute_influence((1 + step) / n)

    def evaluate_path(multiplier):
        offsets = np.max(multiplier * direction) - multiplier * direction
        nu = optimize.brentq(lambda nu: np.sum(1 / (nu + offsets)) - 1, 1, n + 1, xtol=1e-14)
        p = 1 / (nu + offsets)
        value = compute_weighted_trimmed_mean(x, p, alpha, beta) + penalty * multiplier
        return value, -2 * np.log(n * p).sum() + penalty * multiplier**2

    bound = 1e6 / np.sqrt(variance)
    multiplier = optimize.brentq(lambda at: evaluate_path(at)[0] - null, -bound, bound, xtol=1e-13)
    likelihood_p = stats.f.sf(evaluate_path(multiplier)[1], 1, (m - 1) * (1 + 4 * low * high))
    yuen_variance = x.clip(x[low], x[-1 - high]).var() * n / (m * (m - 1))
    t = (x[low : n - high].mean() - null) / (c * np.sqrt(max(yuen_variance, variance / 9)))
    return max(likelihood_p, stats.f.sf(t**2, 1, (m - 1) * np.sqrt(c)))


def compute_rejection_rate(result, level=0.05):
    return np.mean(result.pvalue < level)


@pytest.mark.parametrize("trim", [(0, 0), (0.2, 0.2), (0, 0.1), (0.35, 0.15)])
@pytest.mark.parametrize("shape", ["lognormal", "poisson", "standard_cauchy"])
@pytest.mark.parametrize(("n", "rtol"), [(20, 1e-5), (5000, 1e-4)])
@pytest.mark.parametrize("distance", [-3, 0.5, 6])
def test_statistic_equals_literal_formulas(trim, shape, n, rtol, distance):
    x = getattr(np.random.default_rng(1), shape)(size=n) + 50.0
    null = st.trimmed_mean(x, trim) + distance * st.trimmed_se(x, trim)
    expected = compute_literal_pvalue(x, round(n * trim[0]), round(n * trim[1]), null)
    result = st.trimmed_1samp(x, null, trim=trim)
    assert_allclose(result.statistic, stats.chi2.isf(expected, 1), rtol=rtol)
    assert_allclose(result.pvalue, stats.chi2.sf(result.statistic, 1))


@pytest.mark.parametrize("null", [4.5, 5.5, 8, 30])
def test_near_ties_and_outliers_follow_literal_formulas(null):
    x = np.array([-90, 2, 5, 5, 5, 5, 5, 5.1, 8, 400])
    assert_allclose(st.trimmed_1samp(x, null).pvalue, compute_literal_pvalue(x, 2, 2, null), 1e-5)


def test_weights_satisfy_constraint_up_to_penalty():
    x = np.random.default_rng(3).uniform(5, 9, 200)
    result = st.trimmed_1samp(x, 7.4)
    assert (result.weights > 0).all()
    assert_allclose(compute_weighted_trimmed_mean(x, result.weights, 0.2, 0.2), 7.4, rtol=1e-4)
    assert_allclose(-2 * np.log(200 * result.weights).sum(), result.statistic, rtol=3e-3)


@pytest.mark.parametrize("n", [30, 3000])
def test_two_samples_share_one_multiplier(n):
    x, y = np.random.default_rng(2).gamma(3, size=(2, n))
    null = np.mean(x - y) + 2 * stats.sem(x - y)
    p, q = st.trimmed_2samp(x, y, null, trim=0).weights
    slopes = [np.polyfit(values, 1 / weights, 1)[0] for values, weights in [(x, p), (y, q)]]
    assert_allclose(slopes[0], -slopes[1], rtol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_one_tilt_is_within_five_percent_of_exact_likelihood(seed):
    x = np.sort(np.random.default_rng(seed).gamma(3, size=30))

    def compute_upper_limit(a, b):
        winsorized = st.trimmed_1samp(x.clip(a, b), trim=0, method="el-chi2")
        return (winsorized.confidence_interval().high - 0.2 * (a + b)) / 0.6

    exact = max(
        optimize.minimize_scalar(compute_upper_limit, bounds=x[[0, 20]], args=b).fun for b in x[23:]
    )
    result = st.trimmed_1samp(x)
    radius = result.confidence_interval().high - result.estimate
    assert 0.95 < radius / (exact - result.estimate) < 1.01


@pytest.mark.parametrize("n", [6, 10, 20, 50, 400])
@pytest.mark.parametrize("trim", [0.2, 0.4])
def test_outliers_in_half_of_each_trimmed_tail_at_most_triple_interval(n, trim):
    x, count = np.sort(np.random.default_rng(n).normal(size=(200, n))), (int(n * trim) + 1) // 2
    lengths = []
    for outlier in (None, 1e3, 1e300):
        if outlier:
            x[:, :count], x[:, -count:] = -outlier, outlier
        lengths.append(np.ptp(st.trimmed_1samp(x, trim=trim, axis=1).confidence_interval(), 0))
    assert (lengths[1] <= 3 * lengths[0]).all()
    assert_allclose(lengths[1], lengths[2])


@pytest.mark.parametrize(("trim", "contamination"), [(0.1, 0.05), (0.2, 0.15)])
def test_outliers_near_cut_point_do_not_shorten_other_side(trim, contamination):
    components = [stats.norm(), stats.norm(20)]
    population = Population("outliers", components, [1 - contamination, contamination])
    x = population.sample(np.random.default_rng(1), (200, 3000))
    low = st.trimmed_1samp(x, trim=trim).confidence_interval().low
    assert np.mean(low > population.trimmed_mean(trim)) < 0.035


def test_noise_gives_no_benjamini_hochberg_discovery():
    pvalues = st.trimmed_2samp(*np.random.default_rng(0).normal(size=(2, 5, 10_000))).pvalue
    assert stats.false_discovery_control(pvalues).min() > 0.05


@pytest.mark.parametrize("n", [5, 6, 10, 16])
@pytest.mark.parametrize("level", [1e-3, 5e-5])
def test_far_tail_on_normal_data_is_within_twice_nominal(n, level):
    # Given the standardised residuals, the miss probability is that of Student's t.
    x, y = np.random.default_rng(n).normal(size=(2, n, 2000))
    error = np.sqrt((x.var(0, ddof=1) + y.var(0, ddof=1)) / n)
    low, high = (st.trimmed_2samp(x, y).confidence_interval(1 - level) - (x - y).mean(0)) / error
    assert np.mean(stats.t.cdf(low, 2 * n - 2) + stats.t.sf(high, 2 * n - 2)) < 2 * level


def test_near_ties_do_not_give_extreme_pvalues():
    x = [-0.19, 0.09, 0.63, 0.74, 0.75, 0.76, 0.77, 0.84, 1.07, 1.18]
    y = [-1.18, -1.16, -1.06, -0.99, -0.98, -0.28, -0.27, -0.23, -0.17, 0.02]
    assert st.trimmed_2samp(x, y).pvalue > 1e-6
    z = np.array([1, 2, 5, 5, 5, 5, 5, 5.1, 8, 9])
    assert st.trimmed_2samp(z, z + 1).pvalue > 0.05


def test_pvalue_is_continuous_at_ties():
    y = [3, 4, 5, 6, 6, 6, 7, 7, 7, 7, 8, 8, 8, 9, 9]
    tied, perturbed = (st.trimmed_2samp([3, 5, 5, 5, 5 + step, 9], y) for step in (0, 1e-6))
    assert_allclose(perturbed.pvalue, tied.pvalue, rtol=1e-4)
    # The trimmed mean is 3 for a range of weights, so without the penalty the profile would jump.
    profile = st.trimmed_1samp([1, 2, 3, 3, 3, 3, 3, 3, 4, 5, 5]).profile([3 - 1e-7, 3 + 1e-7])
    assert_allclose(*profile, rtol=1e-3)


def test_far_cluster_holds_level():
    population = Population("cluster", [stats.norm(), stats.norm(20)], [0.75, 0.25])
    x = population.sample(np.random.default_rng(1), (50, 3000))
    assert compute_rejection_rate(st.trimmed_1samp(x, population.trimmed_mean(0.2))) < 0.07


def test_ratings_hold_level():
    ratings = np.random.default_rng(0).choice([1, 2, 3, 4, 5], p=RATINGS, size=(30, 10_000))
    assert 0.03 < compute_rejection_rate(st.trimmed_1samp(ratings, 3)) < 0.07


def test_group_with_tied_inner_values_borrows_its_winsorizing_limit():
    y = [3, 4, 5, 6, 6, 6, 7, 7, 7, 7, 8, 8, 8, 9, 9]
    with_tails, constant = (st.trimmed_2samp(x, y).pvalue for x in ([3, 5, 5, 5, 5, 9], [5] * 6))
    assert with_tails > 2 * constant
    counts = np.random.default_rng(1).poisson(0.5, size=(2, 10, 4000))
    assert compute_rejection_rate(st.trimmed_2samp(*counts)) < 0.06


@pytest.mark.parametrize(("n", "shape"), [(4, "normal"), (10, "normal"), (40, "laplace")])
def test_untrimmed_mean_holds_level(n, shape):
    x = getattr(np.random.default_rng(2), shape)(size=(n, 10_000))
    assert 0.025 < compute_rejection_rate(st.trimmed_1samp(x, trim=0)) < 0.058


def test_triplicates_have_welchs_power():
    x, y = np.random.default_rng(3).normal([[[2.5]], [[0]]], size=(2, 3, 2000))
    welch = compute_rejection_rate(stats.ttest_ind(x, y, equal_var=False))
    assert compute_rejection_rate(st.trimmed_2samp(x, y)) > 0.98 * welch


@pytest.mark.parametrize(("k", "n", "ratings"), [(10, 50, True), (50, 30, False), (30, 5, False)])
def test_many_groups_hold_level(k, n, ratings):
    rng, shape = np.random.default_rng(3), (k, n, 600)
    groups = rng.choice(5, p=RATINGS, size=shape) if ratings else rng.normal(size=shape)
    assert 0.03 < compute_rejection_rate(st.trimmed_anova(*groups)) < 0.08


@pytest.mark.filterwarnings("ignore:nothing was trimmed")
def test_other_groups_affect_pair_only_through_adjustment():
    groups = {"ctl": [1] * 4, "kd": [0.5, 0.7, 0.4, 0.6], "oe": [14, 19, 16, 22]}
    pvalue = st.trimmed_pairs(groups, reference="ctl")["pvalue"][0]
    assert_allclose(pvalue, 1 - (1 - st.trimmed_2samp(groups["kd"], groups["ctl"]).pvalue) ** 2)
    assert_allclose(pvalue, 0.012, atol=5e-4)


def test_pair_of_constant_groups_gives_nan_and_warning():
    with pytest.warns(UserWarning, match="1 pair.*'a' and 'b'"):
        table = st.trimmed_pairs({"a": [5] * 9, "b": [4] * 9, "c": range(9)})
    assert table["pvalue"].isna().tolist() == [True, False, False]
