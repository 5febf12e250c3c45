"""Fitting linear weights to large single-precision matrices without copying them."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve
from scipy.optimize import Bounds, minimize

from posesearch.pose.poses import Floats

MAX_ITERATIONS = 50  # of L-BFGS, which keeps a whole fit to minutes


def minimise(
    loss: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    penalty: Floats | float,
    lower_bounds: Floats | None = None,
) -> Floats:
    """Return the weights that minimise `loss` plus `penalty * weights² / 2`, by L-BFGS from `start`.

    `loss` returns its value and its gradient.
    """

    def objective(weights: Floats) -> tuple[float, Floats]:
        value, gradient = loss(weights.astype(np.float32).reshape(start.shape))
        pull = (penalty * weights.reshape(start.shape)).ravel()
        return float(value) + float(pull @ weights) / 2, gradient.ravel() + pull

    bounds = None if lower_bounds is None else Bounds(lower_bounds)
    options = {"maxiter": MAX_ITERATIONS}
    found = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return found.x.astype(np.float32).reshape(start.shape)


def ridge(features: Floats, targets: Floats, penalty: float) -> Floats:
    """Return (D + 1, T) ridge-regression weights from (N, D) features to (N, T) targets.

    The intercept is the last row. `features` is centred in place.
    """
    mean = features.mean(0)
    features -= mean
    gram = features.T @ features
    gram[np.diag_indices_from(gram)] += penalty
    weights = solve(gram, features.T @ targets.astype(np.float32), assume_a="pos")
    return np.vstack([weights, targets.mean(0) - mean @ weights], dtype=np.float32)
