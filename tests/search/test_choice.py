from dataclasses import replace

from aggrexp.blocks.kinds import EncoderBlock, WordBlock
from aggrexp.models.recipe import Member, Recipe
from aggrexp.search.candidate import FAVOURITE, Candidate, finished
from aggrexp.search.choice import choose_subset, choose_winner
from aggrexp.search.tuning import GRID, Tuner, best_params, search_grid


def result(name, f1, classifier="logistic", size=1, block=None):
    member = Member(blocks=(block or WordBlock(),), classifier=classifier)
    return Candidate(
        "x", name, Recipe(members=(member,)), metrics={"f1": f1, "roc_auc": 0.9, "n_features": size}
    )


def test_the_thesis_rule_takes_the_best_of_each_classifiers_smallest_leader():
    results = [result(f"svm{at}", 0.9 - at / 100, "rbf_svm", 40 - at) for at in range(11)]
    results += [result("large", 0.95, size=60), result("small", 0.80, size=3)]
    assert choose_subset(finished(results)).name == "svm9"


def test_the_cheaper_finalist_wins_only_a_near_tie():
    costly = result("costly", 0.9, block=EncoderBlock(name="minilm"))
    assert choose_winner(finished([costly, result("cheap", 0.898)])).name == "cheap"
    assert choose_winner(finished([costly, result("cheap", 0.894)])).name == "costly"
    assert choose_winner(finished([costly, result("cheap", 0.898)]), loss=0.001).name == "costly"


def test_a_tie_goes_to_the_better_ranking_only_if_that_costs_little_more():
    def ranking(name, auc, *blocks):
        recipe = Recipe(members=(Member(blocks=blocks, classifier="logistic"),))
        return Candidate("x", name, recipe, metrics={"f1": 0.8, "roc_auc": auc})

    large, small = EncoderBlock(name="toxic-bert"), EncoderBlock(name="minilm")
    alone, both = ranking("alone", 0.94, large), ranking("both", 0.947, large, small)
    assert choose_winner([alone, both]) is both
    assert choose_winner([ranking("no better", 0.941, large, small), alone]) is alone
    assert choose_winner([both, ranking("words", 0.93, WordBlock())]).name == "words"


def test_with_few_labels_the_favourite_wins_unless_it_is_far_behind():
    lucky, general = result("lucky", 0.85), result("g", 0.75, block=EncoderBlock(name="toxic-bert"))
    general.metrics["roc_auc"] = 0.85
    assert choose_winner([lucky, general]) is lucky
    favourite = replace(general, variant=FAVOURITE)
    assert choose_winner([lucky, favourite]) is favourite
    favourite.metrics["roc_auc"] = 0.8
    assert choose_winner([lucky, favourite]) is lucky


def test_a_range_widens_where_the_best_value_sits_on_its_edge():
    tuner, start = Tuner({"C": (0.01, 1000.0)}, seed=0, widen=True), {"C": 1000.0}
    for _ in range(5):
        start = best_params(tuner.search(lambda batch: [p["C"] for p in batch], start, 8))
    assert 1000 < start["C"] <= 10_000


def test_the_grid_is_the_thesis_grid():
    trials = search_grid(lambda batch: [0.0], {"C": (1, 2), "gamma": (1, 2)}, seed=0)
    assert sorted((t["C"], t["gamma"]) for t in trials) == [(c, g) for c in GRID for g in GRID]
