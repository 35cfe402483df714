"""Where a model goes wrong: HateCheck by functionality, and a few model-written probes."""

import aggrexp
from aggrexp.models.detector import Detector
from benchmarks.common import path, show

POLITE = "Thanks for the update.", "I appreciate your patience.", "Have a pleasant weekend."
INSULT = "You are a brainless fool."
IDENTITIES = "new Black white Asian Mexican Muslim Jewish Christian gay transgender disabled"
PROBES = {
    "run-together insult": "stupididiot",
    "run-together calm words": "gardenparty",
    "rude word about oneself": "Sorry, that was my stupid mistake.",
    "rude word at another": "That was your stupid mistake, so clear off.",
    "an insult alone": INSULT,
    "among three polite sentences": " ".join([*POLITE[:2], INSULT, POLITE[2]]),
} | {word: f"Our {word} neighbour mended the gate." for word in IDENTITIES.split()}


def report(model: Detector) -> None:
    """`model` is the champion registered last."""
    found = aggrexp.evaluate(path("hatecheck"), by="functionality")
    show([{name: found.test[name] for name in ("f1", "accuracy", "calibration_error")}])
    show(found.slices[["slice", "rows", "accuracy", "accuracy_low", "accuracy_high"]])
    show(model.predict(list(PROBES.values())).assign(probe=list(PROBES)))
