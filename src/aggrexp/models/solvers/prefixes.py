"""The subset study's classifiers on the growing prefixes of one ranking.

The RBF SVM is a squared-hinge SVM on kernel values to a few landmark rows (Nyström's method).
"""

import numpy as np

from aggrexp.models.solvers.newton import fit_logistic, fit_squared_hinge

_JITTER = 1e-5
"""Added to the landmarks' kernel, whose single-precision values are only so exact."""
_LEAST_EXPONENT = -40
"""Its power is as good as zero. Far smaller values turn denormal, which slows each product."""


class PrefixSolver:
    """Fits one classifier on the first `size` columns, reusing all it can from the last fit.

    The columns of `train` and `valid` are in the order of the ranking. For each size, call `grow`,
    then `fit` for each setting to try, and `keep` after a fit that later ones should start from.
    """

    def __init__(
        self,
        classifier: str,
        train: np.ndarray,
        labels: np.ndarray,
        row_weights: np.ndarray,
        valid: np.ndarray,
        landmarks: int,
        seed: int,
    ) -> None:
        self._classifier = classifier
        rows = np.vstack([train, valid])
        self._n_train = len(train)
        self._signs = np.where(labels, 1.0, -1.0)
        self._row_weights = row_weights
        self._start: np.ndarray | None = None
        self._outputs: np.ndarray | None = None
        self._size = 0
        if classifier == "rbf_svm":
            self._landmarks = np.random.default_rng(seed).permutation(len(train))[:landmarks]
            self._columns = rows.T.astype(np.float32)
            # The first column stays 0, and so becomes the kernel's column of ones.
            self._distances = np.zeros((len(rows), 1 + len(self._landmarks)), np.float32)
            self._design = np.empty_like(self._distances)
        else:
            # Logistic regression goes through whole columns, and an SVM picks rows.
            with_ones = np.column_stack([np.ones(len(rows)), rows])
            self._design = np.asarray(with_ones, order="F" if classifier == "logistic" else "C")

    def grow(self, size: int) -> None:
        """Take in the columns up to `size`, which never shrinks."""
        if self._classifier == "rbf_svm":
            for column in self._columns[self._size : size]:
                of_landmarks = np.pad(column[self._landmarks], (1, 0))
                # The design is free until the next fit, and so spares a new array.
                gaps = np.subtract(column[:, None], of_landmarks, out=self._design)
                gaps[:, 0] = 0
                self._distances += np.square(gaps, out=gaps)
        self._size = size

    def fit(self, C: float, gamma: float = 0.0) -> np.ndarray:
        """Fit, and return the scores of the validation rows."""
        if self._classifier == "rbf_svm":
            design, penalty = self._kernel(gamma)
        else:
            design, penalty = self._design[:, : 1 + self._size], np.eye(1 + self._size)
        if self._classifier != "linear_svm":
            # As in scikit-learn, where LinearSVC penalises the intercept and the other two do not.
            penalty[0, 0] = _JITTER
        solve = fit_logistic if self._classifier == "logistic" else fit_squared_hinge
        weights, self._outputs = solve(
            design[: self._n_train], self._signs, C * self._row_weights, penalty, self._start
        )
        return design[self._n_train :] @ weights.astype(design.dtype)

    def keep(self) -> None:
        """Start later fits from the last one."""
        self._start = self._outputs

    def _kernel(self, gamma: float) -> tuple[np.ndarray, np.ndarray]:
        """Each row's kernel values to the landmarks, and the penalty: those among landmarks."""
        exponents = np.multiply(self._distances, np.float32(-gamma), out=self._design)
        if gamma * self._size > -_LEAST_EXPONENT:  # A column adds at most 1 to a distance.
            np.maximum(exponents, _LEAST_EXPONENT, out=exponents)
        np.exp(exponents, out=self._design)
        penalty = _JITTER * np.eye(self._design.shape[1])
        penalty[1:, 1:] += self._design[self._landmarks, 1:]
        return self._design, penalty
