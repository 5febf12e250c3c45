"""A linear SVM in terms of its examples, which lets one fit serve a pose and its mirror image."""

import warnings
from dataclasses import dataclass

import numpy as np

from posesearch.pose.poses import Flags, Floats, Ints

COST = 0.5  # with vectors of unit spread, and each class weighing as much as 100 examples
FOLDS = 4


@dataclass(frozen=True)
class Fit:
    """The decision value of a vector x is `coefficients @ examples @ x + bias`."""

    coefficients: Floats
    bias: float


class Problem:
    """(N, D) examples, centred and scaled so that one cost suits every descriptor."""

    def __init__(self, vectors: Floats, positive: Flags) -> None:
        self._positive, self._mean = positive, vectors.mean(0)
        self._centred = vectors - self._mean
        self._scale = float(np.sqrt(np.einsum("nd,nd->", self._centred, self._centred) / len(vectors))) + 1e-9
        self._rows = self._centred / self._scale
        if vectors.shape[1] > len(vectors):  # the same inner products from N numbers each
            self._rows = np.linalg.cholesky(self._rows @ self._rows.T + 1e-3 * np.eye(len(vectors)))

    def _solved(self, chosen: Flags) -> tuple[Floats, Floats, float]:
        """Every example's decision value, the chosen ones' costs, and the intercept."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        labels = self._positive[chosen]
        costs = COST * 100 / np.where(labels, labels.sum(), (~labels).sum())
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LinearSVC(dual=False, intercept_scaling=3).fit(self._rows[chosen], labels, costs)
        return model.decision_function(self._rows), costs, float(model.intercept_[0])

    def fit(self) -> Fit:
        """Under the squared hinge loss, an example's coefficient is twice its cost times its slack."""
        values, costs, intercept = self._solved(np.ones_like(self._positive))
        signs = np.where(self._positive, 1, -1)
        coefficients = 2 * costs * np.maximum(1 - signs * values, 0) * signs / self._scale**2
        bias = intercept - float(coefficients @ self._centred @ self._mean)
        return Fit((coefficients - coefficients.mean()).astype(np.float32), bias)

    def held_out(self, groups: Ints) -> Floats:
        """Each example's decision value from a fit without its group. Each class needs two groups."""
        folds = np.zeros(len(groups), int)
        for members in (self._positive, ~self._positive):
            folds[members] = np.unique(groups[members], return_inverse=True)[1] % FOLDS
        values = np.zeros(len(groups))
        for fold in np.unique(folds):
            values[folds == fold] = self._solved(folds != fold)[0][folds == fold]
        return values
