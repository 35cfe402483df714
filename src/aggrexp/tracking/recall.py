"""What `train` takes over from the latest search of a corpus: its flags and its winner."""

from collections.abc import Callable
from contextlib import suppress

from mlflow.entities import Run

from aggrexp.cache import digest
from aggrexp.config import Settings
from aggrexp.corpus.corpus import Corpus
from aggrexp.corpus.load import written_flags
from aggrexp.encoders.catalogue import MULTILINGUAL, short_name
from aggrexp.encoders.fetching import fetch_encoder
from aggrexp.errors import AggrexpError
from aggrexp.progress import log
from aggrexp.search.pretrained import was_trained_on
from aggrexp.search.workspace import fingerprint
from aggrexp.tracking.candidates import (
    FINGERPRINT,
    StoredCandidate,
    can_be_trained,
    find_candidate,
    latest_selection,
)
from aggrexp.tracking.registry import PREFIX
from aggrexp.tracking.runs import CORPUS_DIGEST, SETTINGS_DIGEST
from aggrexp.tracking.searches import EarlierSearch, Flags, SearchTask, earlier_searches
from aggrexp.tracking.store import Store
from aggrexp.tracking.tasks import Registered

_FLAGS_OF_A_FILE = ("text", "group", "encoding")
"""These hold for each of its labels."""
_FLAGS_OF_A_LABEL = ("label", "positive", "ignore")


def read_as_before(
    store: Store, place: str, given: Flags, read: Callable[[Flags], list[Corpus]]
) -> tuple[list[Corpus], list[EarlierSearch]]:
    """The corpus at `place`, read with the flags of its latest search, and all its searches.

    A forgotten `--group` would otherwise start a new search, with authors on both sides.
    """
    searches = earlier_searches(store)
    here = [search for search in searches if search.was_at(place)]
    flags = _carried_flags(here, given)
    _say_flags(flags, given)
    try:
        corpora = read(flags)
    except AggrexpError:
        # Without its flags, a corpus that has moved may not be readable enough to recognise.
        moved = [each.with_sheets_near(place) for each in searches if each.may_have_moved_to(place)]
        if here or (flags := _carried_flags(moved, given)) == given:
            raise
        _say_flags(flags, given)
        corpora = read(flags)

    ours = searches_of(store, corpora[0])
    if here:
        return corpora, ours
    earlier = _carried_flags([search.with_sheets_near(place) for search in ours], given)
    if earlier != flags:
        try:
            corpora, flags = read(earlier), earlier
        except AggrexpError:
            flags = _with_readable_flags(flags, earlier, read)
            corpora = read(flags)
        _say_flags(flags, given)
    return corpora, ours


def _with_readable_flags(
    flags: Flags, earlier: Flags, read: Callable[[Flags], list[Corpus]]
) -> Flags:
    """A copy may lack a column that an earlier flag names. The sheets are never left out."""
    untried = {flag: earlier[flag] for flag in earlier if flag not in {*flags, "labels"}}
    of_label = {flag: untried[flag] for flag in _FLAGS_OF_A_LABEL if flag in untried}
    with suppress(AggrexpError):  # One of these may not work without the others.
        read(flags | of_label)
        flags = flags | of_label
    for flag, value in untried.items():
        try:
            if flag not in flags:
                read(flags | {flag: value})
                flags = flags | {flag: value}
        except AggrexpError as error:
            dropped = written_flags({flag: value})
            log.warning("Going without %s, which the last select had. %s", dropped, error)
    return flags | {"labels": earlier["labels"]} if "labels" in earlier else flags


def searches_of(store: Store, corpus: Corpus) -> list[EarlierSearch]:
    """Those of this corpus, also from before it grew or moved."""
    places = (corpus.source, _place_of_model(store, corpus))
    return [
        search
        for search in earlier_searches(store)
        if any(map(search.was_at, places)) or search.had_comments_of(corpus)
    ]


def _carried_flags(searches: list[EarlierSearch], given: Flags) -> Flags:
    """Those given, and for the rest those of the latest search that fits them."""
    flags, tasks = _fitting_flags(searches, given)
    # An older search may fit the given flags best, though its group or sheets have changed since.
    latest = [next(search for search in searches if search.task == task) for task in tasks]
    if groups := [search.flags["group"] for search in latest if "group" in search.flags]:
        flags["group"] = groups[0]
    if sheets := [sheet for search in latest for sheet in search.flags.get("labels", ())]:
        flags["labels"] = sheets
    warn_of_dropped_sheets(flags, given)
    return flags | given


def _fitting_flags(searches: list[EarlierSearch], given: Flags) -> tuple[Flags, list[SearchTask]]:
    """The flags of the latest search that fits those given, and the tasks that they stand for."""
    label = {"label": given["label"]} if "label" in given else {}
    for wanted in (given, label):
        for search in searches:
            if (flags := search.flags_with(wanted)) is not None:
                named = flags.get("label")
                together = [each for each in searches if named and each.searched_with == named]
                kept = {flag: flags[flag] for flag in flags if flag not in ("group", "labels")}
                return kept, _tasks_of(together or [search])
    latest = searches[0].flags if searches else {}
    names = str(given.get("label")).split(",")
    alone = [search for search in searches if search.label in names]
    return {flag: latest[flag] for flag in _FLAGS_OF_A_FILE if flag in latest}, _tasks_of(alone)


def _tasks_of(searches: list[EarlierSearch]) -> list[SearchTask]:
    return list(dict.fromkeys(search.task for search in searches))


def warn_of_dropped_sheets(earlier: Flags, given: Flags) -> None:
    """--labels takes the place of the earlier sheets, as any flag does."""
    for sheet in earlier.get("labels", ()):
        if "labels" in given and sheet not in given["labels"]:
            log.warning("The sheet %s was used before. To keep it, give it with --labels.", sheet)


def _say_flags(flags: Flags, given: Flags) -> None:
    if carried := {flag: value for flag, value in flags.items() if flag not in given}:
        log.info("Reading the corpus as its last select did: %s", written_flags(carried))


def _place_of_model(store: Store, corpus: Corpus) -> str | None:
    """Where this corpus was when its model was trained, for searches that cannot recognise it."""
    holder = Registered.holder_of(store, PREFIX + corpus.name)
    if holder is None or holder.source == corpus.source:
        return None
    return None if holder.relation_to(corpus) == "another corpus" else holder.source


def latest_winner(store: Store, corpus: Corpus, settings: Settings) -> StoredCandidate | None:
    """That of the latest search with just this corpus and these settings, if it still holds."""
    tags = {CORPUS_DIGEST: corpus.digest, SETTINGS_DIGEST: digest(settings.decisive())}
    found = latest_selection(store, tags)
    if found is None or not can_be_trained(store, found):
        log.info("No finished select matches this corpus and these settings, so running one.")
        return None
    candidate = find_candidate(store, found.info.run_id)
    if not is_current(candidate, corpus, settings):
        log.info("A lexicon or aggrexp itself has changed since the last select; running it again.")
        return None
    if encoder := _encoder_gained_since(found, corpus, settings):
        log.info(
            "The last select had to go without %s, which is here now; running it again.", encoder
        )
        return None
    return candidate


def _encoder_gained_since(selection: Run, corpus: Corpus, settings: Settings) -> str | None:
    """One that it could not fetch, so that an hour offline does not weaken every later model."""
    for name in (*settings.finals.encoders, MULTILINGUAL):
        was_missing = f"missing.{short_name(name)}" in selection.data.tags
        if was_missing and not was_trained_on(name, corpus):
            with suppress(AggrexpError):
                fetch_encoder(name)
                return name
    return None


def is_current(candidate: StoredCandidate, corpus: Corpus, settings: Settings) -> bool:
    return candidate.selection.data.tags[FINGERPRINT] == fingerprint(corpus, settings)
