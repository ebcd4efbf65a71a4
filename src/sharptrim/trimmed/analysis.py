"""From the groups and the options of a public call to its batch and its models."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, Literal

import numpy as np

from sharptrim.groups import Groups, check_design, is_grouped, to_groups
from sharptrim.numerics import IndexArray
from sharptrim.numerics.ties import is_tied
from sharptrim.trimmed.batch import Batch, Block, InputSample, Trim, validate_trim
from sharptrim.trimmed.covariates import build_adjusted_model
from sharptrim.trimmed.dependence import WeightedSample, build_dependent_model
from sharptrim.trimmed.model import DegenerateDataError, Model, build_independent_model
from sharptrim.trimmed.sample import TrimmedSample, find_limit_ranks
from sharptrim.validation import align_by_index, align_to_labels, get_column_names, get_name

type Method = Literal["el", "el-chi2", "yuen", "bootstrap-t", "bootstrap-percentile"]
type DesignMethod = Literal["el", "yuen"]
type NanPolicy = Literal["raise", "omit"]

DESIGN_METHODS = ("el", "yuen")
MAX_DEPENDENT_GROUPS = 256  # The covariance matrix of the groups is factorised.


class Arguments(Groups):
    """Samples that were passed as separate arguments, which messages do not call groups."""


class PairedArguments(Arguments):
    """Arguments in which equal positions along the axis are one subject."""

    design: Any = ["pairs"]


def label_samples(samples: Sequence[Any], default_names: Sequence[str]) -> Arguments:
    """Label each sample by the name of its Series, unless two of the names are equal."""
    names = [*map(get_name, samples, default_names, strict=False)]
    is_unique = len(set(names)) == len(names)
    return Arguments(zip(names if is_unique else default_names, samples, strict=True))


def collect_samples(samples: Sequence[Any], paired: bool = False) -> Groups:
    """Return the groups of a test of x, or of x and y, where x alone may hold them all."""
    x, *others = samples
    if paired not in (True, False):
        raise TypeError(f"paired must be True or False, not {paired!r}")
    if is_grouped(x):
        if paired or any(y is not None for y in others):
            raise TypeError("x holds the groups and their design, so pass neither y nor paired")
        if len(groups := to_groups(x)) != len(samples):
            raise ValueError(
                f"this function takes {len(samples)} group(s), but x has {len(groups)}: "
                f"{list(groups)[:10]}. Pick them with Groups.select, or use trimmed_pairs"
            )
        return groups
    if any(y is None for y in others):
        raise TypeError("y is required, unless x is a Groups, mapping or groupby with two groups")
    if not paired:
        return label_samples(samples, "xy")
    y = align_by_index(others[0], x, "y", "x")
    if get_column_names(y):
        y = align_to_labels(y, get_column_names(x), "y")
    return PairedArguments(label_samples([x, y], "xy"))


def is_independent(groups: Groups) -> bool:
    """Return whether the design amounts to independent, equally weighted observations."""
    if groups.covariates or any(map(np.ptp, (groups.sampling_weights or {}).values())):
        return False
    return not groups.clusters or np.bincount(np.concat([*groups.clusters.values()])).max() == 1


def get_slice_names(values: Any, axis: int | None) -> list[Any]:
    """Return a data frame's labels along the axis other than `axis`; other input has none."""
    if axis in (1, -1):
        values = getattr(values, "T", None)
    return [] if axis is None else get_column_names(values) or []


class Analysis(Batch):
    """The labelled `groups` of a call as a batch, for a test by `method`.

    `trims` has one entry for all the groups, or one for each. Some group must vary: in its retained
    values or, for "el" without `needs_spread`, once half as many are trimmed. With `is_joint`, the
    groups are compared with each other, so the other methods allow only one to be constant.
    """

    def __init__(
        self,
        groups: Groups,
        trims: Sequence[Trim],
        method: str,
        axis: int | None,
        nan_policy: str,
        *,
        is_joint: bool = False,
        needs_spread: bool = False,
    ) -> None:
        self.groups, self.method, self.labels = groups, method, list(groups)
        self.halves_trim = method == "el" and not needs_spread
        self.min_nonconstant = len(groups) - 1 if is_joint and method != "el" else 1
        self.is_paired = isinstance(groups, PairedArguments)
        self.is_independent = not self.is_paired and is_independent(groups)
        if method not in DESIGN_METHODS:
            if self.is_paired:
                raise ValueError(f'paired=True needs method="el" or "yuen", not {method!r}')
            check_design(groups, f'method="{method}" (unlike "el" and "yuen")')
        if not self.is_independent:
            self.block_size = 1
            if len(groups) > MAX_DEPENDENT_GROUPS:
                raise ValueError(
                    f"a design with {' or '.join(groups.design)} may have at most "
                    f"{MAX_DEPENDENT_GROUPS} groups, not {len(groups):,}"
                )
        all_tails = cycle(map(validate_trim, trims, ["trim", "trim_y"], strict=False))
        self.slice_names = names = max((get_slice_names(x, axis) for x in groups.values()), key=len)
        inputs = []
        for (label, values), tails in zip(groups.items(), all_tails, strict=False):
            name = label if isinstance(groups, Arguments) else f"group {str(label)!r}"
            if len(get_slice_names(values, axis)) > 1:
                if axis in (1, -1):
                    values = align_to_labels(values.T, names, name).T
                else:
                    values = align_to_labels(values, names, name)
            inputs.append(InputSample(values, name, tails, axis, nan_policy))
        if self.is_paired and len(lengths := {x.length for x in inputs}) > 1:
            raise ValueError(f"paired samples must have equal lengths, not {sorted(lengths)}")
        super().__init__(inputs)

    def find_constant(self, samples: list[TrimmedSample]) -> Any:
        """Return whether each sample is constant, up to round-off, in each of its slices."""
        lowest, highest = [], []
        for sample in samples:
            ranks = find_limit_ranks(sample.n, *sample.trimmed_counts)
            low, high = ranks[2:] if self.halves_trim else ranks[:2]
            lowest.append(sample.ordered[:, low])
            highest.append(sample.ordered[:, high])
        return is_tied(lowest, highest)

    def create_block(self, rows: IndexArray) -> Block:
        """Sort and trim the slices in `rows` in which enough of the groups vary."""
        block = super().create_block(rows)
        is_constant = self.find_constant(block.samples)
        is_valid = (~is_constant).sum(0) >= self.min_nonconstant
        if is_valid.all():
            return block
        if is_valid.any():
            return super().create_block(rows[is_valid])
        constant = np.flatnonzero(is_constant[:, 0])[:2]
        causes = [describe_constant(self.inputs[k].name, block.samples[k]) for k in constant]
        raise DegenerateDataError("; and ".join(causes))

    def build_model(self, block: Block) -> Model:
        """Return the model of one block of the batch."""
        if self.is_independent:
            return build_independent_model(block.samples, self.method)
        groups, samples, covariates, first_row = self.groups, [], [], 0
        for label, source, matrix, sample in zip(
            groups, self.inputs, self.matrices, block.samples, strict=True
        ):
            rows = matrix[block.rows[0]].argsort()[: sample.n]
            clusters = groups.clusters[label][rows] if groups.clusters else first_row + rows
            first_row += 0 if self.is_paired else source.length
            weights = np.ones(sample.n)
            if groups.sampling_weights:
                weights = groups.sampling_weights[label][rows]
                weights = weights / weights.mean()
            if groups.covariates:
                covariates.append(groups.covariates[label][rows])
            values = sample.ordered[0]
            samples.append(WeightedSample(source.name, values, weights, clusters, sample.tails))
        if covariates:
            return build_adjusted_model(samples, covariates, groups.covariate_names, self.method)
        return build_dependent_model(samples, self.method)


def describe_constant(name: str, sample: TrimmedSample) -> str:
    """Explain why a sample whose retained values are all equal cannot be tested."""
    values, common = sample.ordered[0], sample.values[0, 0]
    proportion = is_tied(np.minimum(values, common), np.maximum(values, common)).mean()
    if proportion == 1:
        return f"the values of {name} are all equal ({common:g}), so there is no variation to test"
    return (
        f"trimming leaves no variation in {name}: {proportion:.0%} of its values equal {common:g}, "
        "and no others are retained. Pass trim=0 to test the mean"
    )
