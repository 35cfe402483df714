"""Perspective's `comments:analyze`."""

import re
from collections.abc import Sequence
from math import ceil

from fastapi import APIRouter, Request
from starlette.exceptions import HTTPException

from aggrexp.errors import AggrexpError, unknown_name
from aggrexp.progress import log
from aggrexp.service.bare_names import BareNamesRoute
from aggrexp.service.perspective_messages import (
    AnalyzeCommentRequest,
    AnalyzeCommentResponse,
    AttributeScores,
    ProbabilityScore,
    SpanScore,
)
from aggrexp.service.refusals import DOCUMENTED_REFUSALS, PerspectiveRefusal
from aggrexp.service.roster import Roster, column_for
from aggrexp.service.scheduling import while_connected
from aggrexp.service.served import Scores, ServedModel
from aggrexp.text.language import ENGLISH, clear_language

ANALYZE_PATH = "v1alpha1/comments:analyze"
_SENTENCE = re.compile(r"""\S.*?(?:[.!?]["')\]]{0,3}(?=\s)|[。！？]+|$)""", re.MULTILINE)
_MOST_SPANS = 200
"""Beyond this, neighbouring sentences share a span, which bounds the work for one comment."""

router = APIRouter(route_class=BareNamesRoute)


@router.post(f"/{ANALYZE_PATH}", response_model_exclude_none=True, responses=DOCUMENTED_REFUSALS)
async def analyze(asked: AnalyzeCommentRequest, request: Request) -> AnalyzeCommentResponse:
    """Scores one comment in the protocol of the Perspective API."""
    service, text = request.app.state, asked.comment.text
    if not text:
        raise PerspectiveRefusal("Comment must be non-empty.", "COMMENT_EMPTY")
    models = await _models_for(asked, service.roster)
    spans = _sentences(text) if asked.span_annotations else [(0, len(text))]
    texts = list(dict.fromkeys([text, *(text[begin:end] for begin, end in spans)]))
    scores: dict[ServedModel, dict[str, Scores]] = {}
    # One after another, so that each model finds the vectors that those before it computed.
    for model in dict.fromkeys(models.values()):
        found = await while_connected(request, service.scheduler.scores(model, texts))
        scores[model] = dict(zip(texts, found, strict=True))

    answers, places = {}, _in_utf16(text, spans)
    for attribute, model in models.items():
        column, parameters = column_for(attribute, model), asked.requested_attributes[attribute]
        values = {
            part: ProbabilityScore(value=each[column]) for part, each in scores[model].items()
        }
        service.metrics.scored(attribute, model, [values[text].value])
        threshold = parameters.score_threshold if parameters else 0
        if values[text].value >= threshold:
            span_scores = [
                SpanScore(begin=place[0], end=place[1], score=values[text[begin:end]])
                for (begin, end), place in zip(spans, places, strict=True)
                if values[text[begin:end]].value >= threshold
            ]
            answers[attribute] = AttributeScores(
                summary_score=values[text], span_scores=span_scores
            )

    known = [code for model in models.values() for code in model.detector.languages] or [ENGLISH]
    detected = clear_language(text) or known[0]
    return AnalyzeCommentResponse(
        attribute_scores=answers,
        languages=asked.languages or [detected if detected in known else known[0]],
        detected_languages=[detected],
        client_token=asked.client_token,
    )


async def _models_for(asked: AnalyzeCommentRequest, roster: Roster) -> dict[str, ServedModel]:
    """For each attribute that is to be answered."""
    own, answered = roster.models, []
    for attribute in asked.requested_attributes:
        if attribute not in roster.attributes:
            raise HTTPException(400, str(unknown_name("attribute", attribute, roster.attributes)))
        known = own[attribute].detector.languages if attribute in own else (ENGLISH,)
        lacking = _lacking(asked.languages, known)
        if not lacking:
            answered.append(attribute)
        elif not asked.drop_unsupported_attributes:
            raise PerspectiveRefusal(
                f"Attribute {attribute} does not support request languages: {', '.join(lacking)}. "
                f"It supports: {', '.join(known)}.",
                "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
                languageNotSupportedByAttributeError={
                    "attribute": attribute,
                    "requestedLanguages": asked.languages,
                },
            )
    return {name: own.get(name) or await _pretrained(roster, name) for name in answered}


def _lacking(named: Sequence[str], known: Sequence[str]) -> list[str]:
    """`en-GB` counts as `en`. An older model does not know its languages, and so lacks none."""
    if not known:
        return []
    return [code for code in named if re.split("[-_]", code.lower())[0] not in known]


async def _pretrained(roster: Roster, attribute: str) -> ServedModel:
    try:
        return await roster.pretrained()
    except AggrexpError as error:
        log.warning("%s cannot be answered. %s", attribute, error)
        raise HTTPException(
            400,
            f"{attribute} needs the pretrained detector, which the served model does not carry and "
            f"the service could not fetch. It can answer: {', '.join(roster.models)}.",
        ) from error


def _sentences(text: str) -> list[tuple[int, int]]:
    found = [sentence.span() for sentence in _SENTENCE.finditer(text)] or [(0, len(text))]
    size = ceil(len(found) / _MOST_SPANS)
    runs = (found[at : at + size] for at in range(0, len(found), size))
    return [(run[0][0], run[-1][1]) for run in runs]


def _in_utf16(text: str, spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The spans, which are in order, as JavaScript would count them."""

    def units(part: str) -> int:
        return len(part.encode("utf-16-le")) // 2

    places, last_end, position = [], 0, 0
    for begin, end in spans:
        start = position + units(text[last_end:begin])
        last_end, position = end, start + units(text[begin:end])
        places.append((start, position))
    return places
