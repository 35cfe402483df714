"""The catalogue of classifiers. A new one is one entry in `CLASSIFIERS`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy.sparse import issparse
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.validation import has_fit_parameter

from aggrexp.errors import require_extra, unknown_name
from aggrexp.models.fine_tuned import FineTunedScorer, FineTuning
from aggrexp.models.neighbours import NeighboursScorer
from aggrexp.models.recipe import Params
from aggrexp.models.scorers import (
    BoostedScorer,
    EstimatorScorer,
    KernelScorer,
    LinearScorer,
    Scorer,
)
from aggrexp.models.solvers.joined import Joined, fit_joined_logistic
from aggrexp.models.solvers.newton import fit_squared_hinge
from aggrexp.models.training import Training

Space = dict[str, tuple[float, float]]
"""A log-uniform range for each parameter; whole numbers make it a range of integers."""

LANDMARKS = 1024
_WIDEST_FOR_SVC = 128
_SVC_STEPS_PER_ROW = 30
"""Most fits need a few. A large C on overlapping classes takes thousands, and ranks no better."""
_MOST_TERMS_FOR_TREES = 2000


@dataclass(frozen=True)
class Classifier:
    fit: Callable[[Training, Params], Scorer]
    cost: float
    """Rough seconds for a fit on 8,000 comments. It orders the search, so it is not measured."""
    defaults: Params = field(default_factory=dict)
    space: Space = field(default_factory=dict)
    reads: Literal["preprocessing", "sequence", "text"] = "preprocessing"
    extra: str | None = None
    serving_ms: float = 0.01
    """A fixed estimate per comment, for breaking ties."""
    on_halves: bool = False
    """Too costly to fit for each fold: one fit on half of the folds scores the other half."""


def _fitted(estimator: Any, training: Training, params: Params) -> Any:
    X, labels, weights = training.balanced
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=training.settings.seed)
    weighted = training.remedy == "weights" and has_fit_parameter(estimator, "sample_weight")
    return estimator.set_params(**params).fit(
        X, labels, **({"sample_weight": weights} if weighted else {})
    )


def linear(make: Callable[[], Any], training: Training, params: Params) -> Scorer:
    """Any scikit-learn classifier with coefficients."""
    model = _fitted(make(), training, params)
    return LinearScorer(np.ravel(model.coef_).astype(float), float(np.ravel(model.intercept_)[0]))


def probabilistic(make: Callable[[], Any], training: Training, params: Params) -> Scorer:
    """Any scikit-learn classifier with probabilities."""
    return EstimatorScorer(_fitted(make(), training, params))


def _logistic(training: Training, params: Params) -> Scorer:
    if not isinstance(training.X, Joined):
        return linear(partial(LogisticRegression, max_iter=500), training, params)
    X, labels, weights = training.balanced
    return LinearScorer(*fit_joined_logistic(X, labels, params["C"] * weights))


def _naive_bayes(training: Training, params: Params) -> Scorer:
    model = _fitted(MultinomialNB(), training, params)
    weights, prior = np.diff(model.feature_log_prob_, axis=0), np.diff(model.class_log_prior_)
    return LinearScorer(weights[0].astype(float), float(prior[0]))


def _knn(training: Training, params: Params) -> Scorer:
    X, labels, _ = training.balanced
    return NeighboursScorer.fit(X, labels, int(params["n_neighbors"]))


def _rbf_svm(training: Training, params: Params) -> Scorer:
    X, labels, weights = training.balanced
    gamma = params["gamma"]
    if len(X) <= training.settings.finals.exact_max_rows and X.shape[1] <= _WIDEST_FOR_SVC:
        exact = training.settings.subsets.solver == "exact"
        model = _fitted(
            SVC(max_iter=-1 if exact else _SVC_STEPS_PER_ROW * len(X)), training, params
        )
        return KernelScorer(model.support_vectors_, model.dual_coef_[0], model.intercept_[0], gamma)
    chosen = np.random.default_rng(training.settings.seed).permutation(len(X))[:LANDMARKS]
    landmarks = KernelScorer(X[chosen], np.zeros(len(chosen)), 0.0, gamma)
    design = np.ones((len(X), len(chosen) + 1), np.float32)
    for rows in np.array_split(np.arange(len(X)), 1 + len(X) // 2000):
        design[rows, :-1] = landmarks.kernel(X[rows])
    penalty = 1e-5 * np.eye(len(chosen) + 1)
    penalty[:-1, :-1] += design[chosen, :-1]
    solution, _ = fit_squared_hinge(design, 2.0 * labels - 1, params["C"] * weights, penalty)
    return KernelScorer(X[chosen].astype(float), solution[:-1], solution[-1], gamma)


def _xgboost(training: Training, params: Params) -> Scorer:
    import xgboost

    X, labels, weights = training.balanced
    columns, options = np.arange(X.shape[1]), {"subsample": 0.8, "colsample_bytree": 0.6}
    if issparse(X):
        # Trees cannot use a rare term, yet each costs a histogram at every node.
        commonest = np.argsort(-training.X.getnnz(axis=0), kind="stable")
        columns = np.sort(commonest[:_MOST_TERMS_FOR_TREES])
        options["max_bin"] = 8
    model = xgboost.XGBClassifier(n_jobs=1, random_state=training.settings.seed, **options)
    model.set_params(**params).fit(X[:, columns], labels, sample_weight=weights)
    return BoostedScorer(np.frombuffer(model.get_booster().save_raw("ubj"), np.uint8), columns)


def _schedule(training: Training) -> dict[str, Any]:
    neural = training.settings.neural
    return {"seed": training.settings.seed, "epochs": neural.epochs, "patience": neural.patience}


def _mlp(training: Training, params: Params) -> Scorer:
    from aggrexp.models.neural.scorers import fit_mlp

    return fit_mlp(
        training.X,
        training.labels,
        class_weight=training.remedy == "weights",
        resample=training.smote if training.remedy == "smote" else None,
        **_schedule(training),
    )


def _cnn(layers: Literal[1, 2], training: Training, params: Params) -> Scorer:
    from aggrexp.models.neural.scorers import fit_cnn

    return fit_cnn(
        training.X,
        training.labels,
        layers=layers,
        n_terms=training.n_terms,
        balance=training.remedy != "none",
        **_schedule(training),
    )


def _transformer(training: Training, params: Params) -> Scorer:
    from aggrexp.models.neural.fine_tuning import fit_transformer

    neural = training.settings.neural
    return fit_transformer(
        training.X,
        training.labels,
        model=neural.transformer,
        balance=training.remedy != "none",
        **_schedule(training) | {"epochs": neural.transformer_epochs},
    )


def _top_layers(training: Training, params: Params) -> Scorer:
    layers, epochs = int(params["layers"]), int(params["epochs"])
    plan = FineTuning(training.encoder, *training.balanced, layers, epochs, training.settings.seed)
    plan.fitted()
    return FineTunedScorer(plan, keeps_scores=training.is_half)


_C: Space = {"C": (0.01, 1000.0)}
_NEWTON = partial(LogisticRegression, solver="newton-cg")

CLASSIFIERS = {
    "sgd_svm": Classifier(
        partial(linear, SGDClassifier), 0.02, {"alpha": 1e-4}, {"alpha": (1e-6, 1e-2)}
    ),
    "naive_bayes": Classifier(_naive_bayes, 0.03, {"alpha": 1.0}, {"alpha": (0.01, 10.0)}),
    "logistic": Classifier(_logistic, 0.08, {"C": 1.0}, _C),
    "logistic_newton": Classifier(partial(linear, _NEWTON), 0.09, {"C": 1.0}, _C),
    "linear_svm": Classifier(partial(linear, LinearSVC), 0.1, {"C": 1.0}, {"C": (0.01, 30.0)}),
    "rbf_svm": Classifier(
        _rbf_svm, 1, {"C": 10.0, "gamma": 1.0}, _C | {"gamma": (0.01, 1000.0)}, serving_ms=0.05
    ),
    "knn": Classifier(_knn, 1.1, {"n_neighbors": 5}, {"n_neighbors": (1, 50)}, serving_ms=1.0),
    "xgboost": Classifier(
        _xgboost,
        1.5,
        {"n_estimators": 100, "max_depth": 6, "learning_rate": 0.25},
        {"max_depth": (3, 8), "learning_rate": (0.05, 0.5)},
    ),
    "adaboost": Classifier(partial(probabilistic, AdaBoostClassifier), 3.4),
    "random_forest": Classifier(partial(probabilistic, RandomForestClassifier), 12, serving_ms=0.2),
    "mlp": Classifier(_mlp, 15, extra="neural"),
    "cnn1": Classifier(partial(_cnn, 1), 40, reads="sequence", extra="neural"),
    "cnn2": Classifier(partial(_cnn, 2), 60, reads="sequence", extra="neural"),
    "transformer": Classifier(_transformer, 5000, reads="text", extra="neural", serving_ms=100.0),
    "top_layers": Classifier(_top_layers, 800, reads="text", extra="neural", on_halves=True),
}
SUBSET_CLASSIFIERS = ("logistic", "linear_svm", "rbf_svm")
TOKEN_CLASSIFIERS = tuple(name for name in CLASSIFIERS if name not in ("rbf_svm", "top_layers"))


def check_classifiers(names: Iterable[str], valid: tuple[str, ...]) -> None:
    for name in names:
        if name not in valid:
            raise unknown_name("classifier", name, valid)
        if extra := CLASSIFIERS[name].extra:
            require_extra(extra, f"The classifier {name}")
