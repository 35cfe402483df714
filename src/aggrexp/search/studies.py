"""The studies of one `select` in order, each within its share of the time budget."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import pandas as pd

from aggrexp.blocks.kinds import EncoderBlock, FeatureBlock
from aggrexp.cache import ByteStore
from aggrexp.corpus.leaks import find_leak
from aggrexp.encoders.catalogue import short_name
from aggrexp.errors import AggrexpError, OutOfTime, redacted
from aggrexp.features.density import Density
from aggrexp.features.table import FEATURE_NAMES
from aggrexp.progress import log
from aggrexp.search.candidate import Candidate
from aggrexp.search.finalists import for_few_labels, plan_finals
from aggrexp.search.finals import study_finals
from aggrexp.search.preprocessings import measure_densities, study_blocks, study_preprocessings
from aggrexp.search.pretrained import available_encoders, doubts_about, has_few_labels
from aggrexp.search.rankings import rank_features
from aggrexp.search.sampling import within_max_rows
from aggrexp.search.screening import screened
from aggrexp.search.subsets import study_subsets
from aggrexp.search.workspace import Workspace
from aggrexp.text.language import ENGLISH, language_name

_SHARES = {"subsets": 0.3, "preprocessings": 0.3, "finals": 0.4}
"""Of a time budget; about what each takes of an unlimited run."""
_KEPT_FOR_FITTING = 0.2
"""The encoders stop this share of the budget early, so that the finals can use their vectors."""


class Studies:
    """Collects what the studies find. It changes nothing in the workspace."""

    def __init__(self, work: Workspace, started: float) -> None:
        self._work, self._started = work, started
        self.candidates: list[Candidate] = []
        self.warnings: list[str] = []
        self.densities: dict[str, Density] = {}
        self.features: pd.DataFrame | None = work.corpus.features
        self.data = work.data
        """With the rankings, and in the end with all that the finalists read."""
        self.tags = {"dictionary": work.reader.lexicons.dictionary_engine} if work.reader else {}
        if work.reader is None and work.data.settings.studies == ("preprocessings",):
            raise AggrexpError(
                "A feature table has no text to preprocess. Give the comments, or "
                "--set studies=subsets."
            )
        for note in work.data.split.notes:
            self.warn(note)
        self.leak = find_leak(work.corpus, work.data.split.dev)
        if self.leak:
            log.warning(self.leak.sentence)
        self._is_foreign = bool(work.reader and work.reader.language != ENGLISH)
        if work.reader and self._is_foreign:
            self.tags["language"] = work.reader.language
            self.warn(
                f"The comments are in {language_name(work.reader.language)}. The two studies, the "
                "general detector and the teaching sentences are for English, so they are left "
                "out, and n-grams and a multilingual encoder compete. To overrule that, add "
                "--set language=en."
            )
        self.encoders = available_encoders(work, self._leave_out)

    def run(self, journal: ByteStore | None = None) -> Iterator[Candidate]:
        self._work = replace(self._work, runner=replace(self._work.runner, journal=journal))
        plan: dict[str, Callable[[Workspace], Iterator[Candidate]]] = {}
        if "subsets" in self._work.data.settings.studies:
            plan["subsets"] = self._subsets
        if "preprocessings" in self._work.data.settings.studies and self._work.reader:
            plan["preprocessings"] = self._preprocessings
        if self._is_foreign:
            plan = {}
        plan["finals"] = self._finals
        spent = 0.0
        for name, study in plan.items():
            spent += _SHARES[name] / sum(_SHARES[each] for each in plan)
            try:
                for candidate in study(self._until(spent)):
                    self.candidates.append(candidate)
                    yield candidate
            except OutOfTime:
                self.warn(f"The time budget left out the study of {name}.")
        _refuse_if_all_failed(each for each in self.candidates if each.study == "finals")
        if failed := [each for each in self.candidates if each.error]:
            first = min(failed, key=lambda each: each.name)
            self.warn(f"{len(failed)} candidates failed, such as {first.name}: {first.error}")

    def warn(self, message: str) -> None:
        self.warnings.append(redacted(message))
        log.warning(self.warnings[-1])

    def _subsets(self, work: Workspace) -> Iterator[Candidate]:
        data = work.read([FeatureBlock(features=FEATURE_NAMES)])
        self.features = data.features
        self.data, sizes = rank_features(work.runner, data, data.settings.subsets.rankings)
        return study_subsets(work.runner, self.data, sizes)

    def _preprocessings(self, work: Workspace) -> Iterator[Candidate]:
        data = within_max_rows(work).read(study_blocks(work.data.settings.preprocessings))
        self.densities = measure_densities(work.runner, data)
        return study_preprocessings(work.runner, data, self.densities)

    def _finals(self, work: Workspace) -> Iterator[Candidate]:
        _refuse_if_all_failed(self.candidates)
        columns = [] if self.features is None else list(self.features.columns)
        self._work = screened(self._work) if self.encoders else self._work.taught()
        self.encoders = [name for name in self.encoders if self._encoded_in_time(name)]
        has_text = work.reader is not None
        planned = plan_finals(self.candidates, work.data.settings, columns, has_text, self.encoders)
        if has_few_labels(self._work.data):
            planned += for_few_labels(self.encoders)
        # Without a deadline: what is left to read is quick, and the finals need it.
        read = self._work.read([block for each in planned for block in each.recipe.blocks])
        self.data = replace(read, rankings=self.data.rankings)
        for doubt in doubts_about(self.encoders, self._work):
            self.warn(doubt)
        return study_finals(self._until(1).runner, self.data, planned)

    def _encoded_in_time(self, encoder: str) -> bool:
        try:
            self._until(1 - _KEPT_FOR_FITTING).read([EncoderBlock(name=encoder, refined=True)])
        except OutOfTime:
            self.warn(f"The time budget left out the {encoder} finalists.")
            return False
        return True

    def _until(self, share: float) -> Workspace:
        """A workspace that starts no work once this share of the budget is gone."""
        budget = self.data.settings.time_budget_s
        return self._work.until(self._started + share * budget) if budget else self._work

    def _leave_out(self, encoder: str, cause: str) -> None:
        self.warn(f"Going on without the {encoder} finalists. {cause}")
        self.tags[f"missing.{short_name(encoder)}"] = redacted(cause)


def _refuse_if_all_failed(candidates: Iterable[Candidate]) -> None:
    ran = [each for each in candidates if not each.skipped]
    if ran and all(each.error for each in ran):
        raise AggrexpError(f"Every candidate failed. The first, {ran[0].name}: {ran[0].error}")
