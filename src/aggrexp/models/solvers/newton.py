"""Newton solvers for a few dense columns, made to restart from a neighbouring solution.

Both minimise  ½ wᵀPw + Σ costᵢ · loss(signᵢ · zᵢw).  A column of ones in `Z` is the intercept.
P is `penalty`, and a sign is +1 or -1 by the row's class. A fit ends when a step lowers this
objective by less than the share `tolerance`.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import LinAlgError, blas, lapack
from scipy.special import expit

# Both limits only end a fit that would not converge. Twenty halvings leave a millionth of a step.
_MAX_STEPS, _MAX_HALVINGS = 60, 20
_ROWS_AT_ONCE = 256
"""So many stay in the processor's cache."""
_ROUNDING = 1e-4
"""By this share, outputs in single precision can seem to raise the objective at its minimum."""


def fit_squared_hinge(
    Z: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    penalty: np.ndarray,
    start: np.ndarray | None = None,
    tolerance: float = 1e-3,
) -> tuple[np.ndarray, np.ndarray]:
    """The weights of a squared-hinge SVM, and its outputs `Z @ weights`.

    `start` is any earlier model's outputs on these rows. Only the rows inside the margin shape
    the solution, so that helps even after the columns have changed.
    """
    inside = np.ones(len(Z), bool) if start is None else signs * start < 1
    roots = np.sqrt(2 * costs)
    hessian, target = np.array(penalty, order="F"), np.zeros(Z.shape[1])

    def update_system(rows: np.ndarray, direction: float) -> None:
        """Add these rows to the Newton system (+1), or take them out of it (-1)."""
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[first : first + _ROWS_AT_ONCE]
            scaled = Z[some].astype(float, copy=False)
            scaled *= roots[some, None]
            # In place, and only the lower triangle, which is all that `_solve` reads.
            blas.dsyrk(direction, scaled.T, 1.0, hessian, lower=True, overwrite_c=True)
            target[:] += direction * ((roots[some] * signs[some]) @ scaled)

    def objective(weights: np.ndarray, outputs: np.ndarray) -> float:
        slack = np.maximum(1 - signs * outputs, 0)
        return 0.5 * weights @ penalty @ weights + (costs * slack) @ slack

    update_system(np.flatnonzero(inside), 1)
    weights, outputs, value = np.zeros(Z.shape[1]), np.zeros(len(Z)), np.inf
    for _ in range(_MAX_STEPS):
        proposed = _solve(hessian, target)
        last, last_value = (weights, outputs, value * (1 + _ROUNDING)), value
        its_outputs = Z @ proposed.astype(Z.dtype)
        weights, outputs, value, halvings = _backtrack(objective, last, proposed, its_outputs)
        settled = last_value - value <= tolerance * value
        now_inside = signs * outputs < 1
        changed = now_inside != inside
        # A full step that leaves the same rows inside the margin has reached the exact minimum.
        if halvings == 0 and (settled or not changed.any()):
            break
        update_system(np.flatnonzero(changed & now_inside), 1)
        update_system(np.flatnonzero(changed & inside), -1)
        inside = now_inside
    return weights, outputs


def fit_logistic(
    Z: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    penalty: np.ndarray,
    start: np.ndarray | None = None,
    tolerance: float = 1e-3,
) -> tuple[np.ndarray, np.ndarray]:
    """The weights of a logistic regression, and its outputs. `start` is as above."""

    def objective(weights: np.ndarray, outputs: np.ndarray) -> float:
        margins = signs * outputs
        # log(1 + exp(-margin)), in a form that cannot overflow.
        losses = np.maximum(-margins, 0) + np.log(1 + np.exp(-np.abs(margins)))
        return 0.5 * weights @ penalty @ weights + costs @ losses

    # With weights of zero, each row's loss is log 2.
    weights, value = np.zeros(Z.shape[1]), np.log(2) * costs.sum()
    outputs = np.zeros(len(Z))
    # Each step minimises the loss's quadratic approximation around these outputs.
    around = outputs if start is None else start
    for step in range(_MAX_STEPS):
        errors = expit(-signs * around)
        curvature = costs * errors * (1 - errors)
        scaled = Z * np.sqrt(curvature)[:, None]
        target = (curvature * around + costs * signs * errors) @ Z
        proposed = _solve(penalty + scaled.T @ scaled, target)
        last, last_value = (weights, outputs, value), value
        weights, outputs, value, _ = _backtrack(objective, last, proposed, Z @ proposed)
        around = outputs
        # A first step from another model's outputs says nothing about convergence.
        if (step > 0 or start is None) and last_value - value <= tolerance * value:
            break
    return weights, outputs


def _backtrack(
    objective: Callable[[np.ndarray, np.ndarray], float],
    last: tuple[np.ndarray, np.ndarray, float],
    weights: np.ndarray,
    outputs: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, float, int]:
    """Halve the step from `last` until the objective is no higher than it was there.

    `last` holds weights, outputs and the objective's value. So does the result, followed by the
    number of halvings.
    """
    last_weights, last_outputs, last_value = last
    value, halvings = objective(weights, outputs), 0
    while value > last_value and halvings < _MAX_HALVINGS:
        weights, outputs = (last_weights + weights) / 2, (last_outputs + outputs) / 2
        value = objective(weights, outputs)
        halvings += 1
    return weights, outputs, value, halvings


def _solve(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Solve by Cholesky's method. LAPACK is called directly, to spare SciPy's checks."""
    _, solution, failed = lapack.dposv(matrix, vector, lower=True)
    if failed:
        # Equal rows make a kernel singular, and rounding can then tip it below zero.
        ridge = 1e-9 * np.trace(matrix) * np.eye(len(matrix))
        _, solution, failed = lapack.dposv(matrix + ridge, vector, lower=True)
    if failed:
        raise LinAlgError("the Newton system is not positive definite")
    return solution
