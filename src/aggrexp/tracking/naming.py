"""Gives each task a registered model of its own."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from aggrexp.corpus.corpus import Corpus
from aggrexp.errors import AggrexpError
from aggrexp.progress import log
from aggrexp.tracking import registry
from aggrexp.tracking.searches import earlier_searches
from aggrexp.tracking.store import Store
from aggrexp.tracking.tasks import Registered, Relation

_DIFFERENCES: dict[Relation, str] = {
    "another corpus": "Most of the comments that it was trained on are not in this corpus",
    "another label": "This is another label of its corpus",
    "other labels": "This corpus counts other comments as aggressive",
}


@dataclass(frozen=True)
class Claim:
    """The name that a corpus's model is to have, as found before its search."""

    corpus: Corpus
    name: str
    given: str | None

    def confirmed(self, store: Store) -> str:
        """The name now. Another task may have taken it during the search."""
        holder, name = Registered.holder_of(store, self.name), self.name
        if holder and holder.relation_to(self.corpus) != "same task":
            name = name_for(store, self.corpus, self.given)
        registry.reserve(store, name)
        return name


def claim_names(store: Store, corpora: Sequence[Corpus], name: str | None) -> list[Claim]:
    """The model for each corpus. A clash, or a name that the registry rejects, is refused."""
    if name and len(corpora) > 1:
        raise AggrexpError(
            "--name is one model's name, and each label gets a model. Leave it out, "
            "or train each label on its own with its --name."
        )
    names: list[str] = []
    for corpus in corpora:
        names.append(name_for(store, corpus, name, taken=names))
    claims = [Claim(corpus, claimed, name) for corpus, claimed in zip(corpora, names, strict=True)]
    for claim in claims:
        registry.reserve(store, claim.name)
        if not name:
            _say_where_it_goes(store, claim)
    return claims


def name_for(store: Store, corpus: Corpus, name: str | None, taken: Sequence[str] = ()) -> str:
    """`taken` are the names that other labels of this corpus are about to get."""
    if name:
        return _checked(store, corpus, name)
    usual, with_label = _default_names(corpus)
    holder = Registered.holder_of(store, usual)
    relation = holder.relation_to(corpus) if holder else None
    if relation == "same task" and usual not in taken:
        return usual
    second = Registered.holder_of(store, with_label)
    if second and second.relation_to(corpus) == "same task" and with_label not in taken:
        return with_label
    if named := [other for other in _named_models(store, corpus) if other not in taken]:
        return _the_only(named)
    if relation == "another label" or usual in taken:
        if with_label in taken:
            raise AggrexpError(f"Two labels would share {with_label}. Train each with its --name.")
        return _checked(store, corpus, with_label)
    if holder and relation:
        raise _clash(store, corpus, holder, relation)
    return usual


def _default_names(corpus: Corpus) -> tuple[str, str]:
    """For the first label of a corpus, and for any other."""
    usual = registry.PREFIX + corpus.name
    return usual, "-".join([usual, *re.findall(r"\w+", corpus.label)])


def _named_models(store: Store, corpus: Corpus) -> list[str]:
    """The models of this task that were given a --name in place of a default one."""
    names = [model.name for model in registry.our_models(store)]
    found = []
    for name in sorted(set(names) - set(_default_names(corpus))):
        holder = Registered.holder_of(store, name)
        # The record comes first, as telling the relation downloads the model.
        has_our_corpus = holder and holder.task and holder.task.corpus == corpus.name
        if holder and has_our_corpus and holder.relation_to(corpus) == "same task":
            found.append(name)
    return found


def _the_only(names: list[str]) -> str:
    if len(names) > 1:
        raise AggrexpError(
            f"This task has several models: {', '.join(names)}. Say with --name which of them "
            "gets the new version, or give a new name."
        )
    return names[0]


def _say_where_it_goes(store: Store, claim: Claim) -> None:
    if claim.name not in _default_names(claim.corpus):
        log.info("This goes to %s, the model of this task. For another, give --name.", claim.name)
    elif named := _named_models(store, claim.corpus):
        log.info("This goes to %s. To challenge %s, name it with --name.", claim.name, named[0])
    elif not registry.versions(store, claim.name) and (
        other := _model_of_other_file(store, claim.corpus)
    ):
        log.warning(
            "This is the task of %s, but the file has another name, so it starts the new model %s. "
            "That is not compared with the champion, has none of its policy, and does not reach a "
            "running service. For a new version instead, train with --name %s.",
            other,
            claim.name,
            shlex.quote(other),
        )


def _model_of_other_file(store: Store, corpus: Corpus) -> str | None:
    """One that has this task, from when the corpus had another file name."""
    searches = earlier_searches(store)
    places = {search.source for search in searches if search.may_have_had_comments_of(corpus)}
    for model in registry.our_models(store):
        holder = Registered.holder_of(store, model.name)
        if holder and holder.source in places and holder.relation_to(corpus) == "same task":
            return model.name
    return None


def _checked(store: Store, corpus: Corpus, name: str) -> str:
    holder = Registered.holder_of(store, name)
    if holder and (relation := holder.relation_to(corpus)) != "same task":
        raise _clash(store, corpus, holder, relation)
    return name


def _clash(store: Store, corpus: Corpus, holder: Registered, relation: Relation) -> AggrexpError:
    task = f": {holder.task}. {_DIFFERENCES[relation]}" if holder.task else ""
    way = "Give this task a model of its own with --name NAME"
    if earlier := _named_models(store, corpus):
        way += f"; earlier it had --name {shlex.quote(earlier[0])}"
    return AggrexpError(f"The model {holder.version.name} belongs to another task{task}. {way}.")
