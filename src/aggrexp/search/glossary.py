"""Candidates in plain words. A part that has no entry here goes by its name."""

from collections.abc import Mapping
from typing import Any

from aggrexp.features.preprocessing import PREPROCESSINGS
from aggrexp.features.table import FEATURES
from aggrexp.search.rankings import RANKINGS

_CLASSIFIERS = {
    "logistic": "logistic regression",
    "logistic_newton": "logistic regression (Newton's method)",
    "sgd_svm": "a linear support vector machine (gradient descent)",
    "linear_svm": "a linear support vector machine",
    "rbf_svm": "a support vector machine with a curved boundary",
    "naive_bayes": "naive Bayes",
    "knn": "a vote of the nearest comments",
    "xgboost": "boosted decision trees (XGBoost)",
    "adaboost": "boosted one-question trees (AdaBoost)",
    "random_forest": "a random forest",
    "mlp": "a small neural network",
    "cnn1": "a convolutional network of one layer",
    "cnn2": "a convolutional network of two layers",
    "transformer": "a fine-tuned language model",
    "stack": "a weighted vote of several classifiers",
}
_BLOCKS = {
    "words": "words and word pairs",
    "characters": "short runs of letters",
    "text": "the text itself",
    "minilm": "a small pretrained model's reading of the meaning (minilm)",
    "multilingual-minilm": "a pretrained model's reading of the meaning (multilingual-minilm)",
    "toxic-bert": "a pretrained toxicity model's reading (toxic-bert)",
    "toxic-bert-full": "a pretrained toxicity model's reading (toxic-bert-full)",
}
_RANKINGS = {
    "t-test": "how far apart the classes' means are",
    "ranksum": "how far apart the classes' ranks are",
    "mi": "mutual information with the label",
    "combined": "t-test, ranksum and mi together",
    "rfe": "dropping the weakest feature again and again",
    "lasso": "their weights in a sparse linear model",
}
_UNITS = {
    "word": "words as written",
    "lemma": "words in their dictionary form",
    "chunk": "noun phrases and other words",
    "dependency": "words joined to the word that they depend on",
    "tag": "parts of speech alone",
}
_TAGS = {"joined": "each joined to its part of speech", "separate": "plus their parts of speech"}
_ENTITIES = {
    "added": "plus a kind such as PERSON after each name",
    "replaced": "with each name replaced by a kind such as PERSON",
}
_VARIANTS = {
    "tuned": "Its settings were tuned.",
    "final": "It is a study's choice, entered in the finals.",
    "few labels": "It leans on the pretrained models and is not tuned, as the labels are few.",
    "baseline": "It is the usual first try, which the others should beat.",
}


def explain_candidate(params: Mapping[str, Any]) -> str:
    """From a run's parameters, or from its row of the leaderboard, where NaN means none."""
    made_of = composition(params)
    sentences = [f"{made_of[0].upper()}{made_of[1:]}."]
    if params.get("variant") in _VARIANTS:
        sentences.append(_VARIANTS[params["variant"]])
    if isinstance(params.get("without"), str):
        sentences.append(f"It leaves out {params['without']}, to show what that adds.")
    return " ".join(sentences)


def composition(params: Mapping[str, Any]) -> str:
    """Such as “logistic regression on words and word pairs”."""
    *blocks, last = map(explain_block, params["blocks"].split("+"))
    classifier = explain_classifier(params["classifier"])
    if not blocks:
        return f"{classifier} on {last}"
    return f"{classifier}, with these inputs: {'; '.join(blocks)}; and {last}"


def explain_classifier(name: str) -> str:
    return _CLASSIFIERS.get(name, f"the classifier {name}")


def explain_ranking(name: str) -> str:
    return _RANKINGS.get(name, "a ranking of its own")


def explain_feature(name: str) -> str:
    return FEATURES[name].definition if name in FEATURES else ""


def explain_block(label: str) -> str:
    if label in PREPROCESSINGS:
        return f"{explain_preprocessing(label)} ({label})"
    ranking, _, count = label.rpartition("-")
    if ranking == "all" and count.isdigit():
        return f"all {count} measures of wording and style"
    if ranking in RANKINGS and count.isdigit():
        measures = "measure" if count == "1" else f"{count} measures"
        return f"the {measures} of wording and style that the ranking {ranking} puts first"
    return _BLOCKS.get(label, f"a pretrained model's reading ({label})")


def explain_preprocessing(name: str) -> str:
    rules = PREPROCESSINGS[name]
    parts = [_UNITS.get(rules.unit, name)]
    if rules.tags:
        parts.append(_TAGS[rules.tags])
    if rules.entities:
        parts.append(_ENTITIES[rules.entities])
    if rules.drop_stop_words:
        parts.append("without common words such as “the”")
    if rules.only_alphabetic:
        parts.append("without numbers and punctuation")
    return ", ".join(parts)
