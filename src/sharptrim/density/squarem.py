"""Reaching EM's fixed point in fewer steps, by squared extrapolation (SQUAREM)."""

import numpy as np

from sharptrim.density.em import run_em_step
from sharptrim.density.mixture import TINY, Mixture
from sharptrim.numerics.pooling import Nodes

TOLERANCE = 1e-6  # Converged, once a step moves no centre by more than this many bandwidths.
MERGE_DISTANCE = 3e-3  # In bandwidths. Centres this close are converging to one atom.
MAX_STEPS = 100_000
MAX_WORK = 5 * 10**6  # Steps times nodes. Very large samples may never converge.


def run_squarem(data: Nodes, start: Mixture) -> tuple[Mixture, int, bool]:
    """Return EM's fixed point, the number of steps taken, and whether it was reached.

    Two EM steps give a velocity and an acceleration, and so a parabola to extrapolate along. An
    extrapolation is accepted only if the likelihood after it is no lower than after a plain step.
    """
    h, atom_index = start.widths[0], np.arange(len(start.centres))
    tolerances = TOLERANCE * h + 4 * np.spacing(abs(start.centres))
    current, once, steps, max_step_length = start, run_em_step(data, start)[0], 1, 1.0
    while True:
        displacement = once.centres - current.centres
        converged = bool(np.all(abs(displacement)[atom_index] <= tolerances))
        if converged or steps >= min(MAX_STEPS, MAX_WORK / len(data.values)):
            return start._replace(centres=once.centres[atom_index]), steps, converged
        twice, plain_density = run_em_step(data, once)
        velocity = displacement / h
        acceleration = (twice.centres - once.centres) / h - velocity
        weights = current.weights
        step_length = np.sqrt(weights @ velocity**2 / max(weights @ acceleration**2, TINY))
        # Cap the step length, and each displacement at one bandwidth, to end at the same maximum.
        step_length = max(min(step_length, max_step_length, 0.25 / abs(velocity).max()), 1)
        shift = 2 * step_length * velocity + step_length**2 * acceleration
        extrapolated = current.centres + h * shift.clip(-1, 1)

        # Merge centres that have met, so that they cost as much as one from here on.
        is_first = np.append(True, abs(np.diff(twice.centres)) > MERGE_DISTANCE * h)
        if not is_first.all():
            group = is_first.cumsum() - 1
            atom_index, totals = group[atom_index], np.bincount(group, weights)
            extrapolated, merged = (
                z[is_first] + np.bincount(group, weights * (z - z[is_first][group])) / totals
                for z in (extrapolated, twice.centres)
            )
            twice = Mixture(merged, totals, twice.widths[is_first], twice.bounds)

        current = run_em_step(data, twice._replace(centres=extrapolated))[0]
        once, density = run_em_step(data, current)
        steps += 3
        if data.counts @ np.log(density / plain_density) < 0:
            current, once = twice, run_em_step(data, twice)[0]
            steps, max_step_length = steps + 1, max(step_length / 4, 1)
        elif step_length == max_step_length:
            max_step_length *= 4
