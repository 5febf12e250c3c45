"""A linear SVM in terms of its examples, which lets one fit serve a pose and its mirror image."""

import warnings
from dataclasses import dataclass

import numpy as np

from posesearch.pose.poses import Flags, Floats

SVM_COST = 0.5  # with vectors of unit spread, and each class weighing as much as 100 examples


@dataclass(frozen=True)
class Fit:
    """The decision value of a vector x is `coefficients @ examples @ x + bias`."""

    coefficients: Floats
    bias: float


class Problem:
    """Examples to fit SVMs to, centred and scaled so that one cost suits every descriptor.

    Args:
        vectors: (N, D) the examples.
        positive: (N,) their classes.
    """

    def __init__(self, vectors: Floats, positive: Flags) -> None:
        self._positive, self._mean = positive, vectors.mean(0)
        self._centred = vectors - self._mean
        self._scale = float(np.sqrt(np.einsum("nd,nd->", self._centred, self._centred) / len(vectors))) + 1e-9
        self._rows = self._centred / self._scale
        if vectors.shape[1] > len(vectors):  # the same inner products from N numbers each
            self._rows = np.linalg.cholesky(self._rows @ self._rows.T + 1e-3 * np.eye(len(vectors)))

    def _solved(self, chosen: Flags) -> tuple[Floats, Floats, float]:
        """Return every example's decision value, its cost (0 unless it is chosen), and the intercept."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        labels = self._positive[chosen]
        costs = np.zeros(len(chosen))
        costs[chosen] = SVM_COST * 100 / np.where(labels, labels.sum(), (~labels).sum())
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LinearSVC(dual=False, intercept_scaling=3).fit(self._rows[chosen], labels, costs[chosen])
        return model.decision_function(self._rows), costs, float(model.intercept_[0])

    def fit(self, chosen: Flags | None = None) -> Fit:
        """Fit an SVM to all examples, or to the (N,) chosen ones, which must include both classes."""
        values, costs, intercept = self._solved(np.ones_like(self._positive) if chosen is None else chosen)
        signs = np.where(self._positive, 1, -1)
        # Under the squared hinge loss, an example's coefficient is twice its cost times its slack.
        coefficients = 2 * costs * np.maximum(1 - signs * values, 0) * signs / self._scale**2
        bias = intercept - float(coefficients @ self._centred @ self._mean)
        return Fit((coefficients - coefficients.mean()).astype(np.float32), bias)
