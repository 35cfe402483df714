"""The request and the answer of Perspective's `comments:analyze`."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from aggrexp.service.score_api import SentText

_MOST_NAMES = 100
"""Of attributes or of languages. No real request comes near it."""


class _GoogleMessage(BaseModel):
    """As in Google's JSON, a field has two spellings, and a null is the same as leaving it out."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value is not None}


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


class TextEntry(_GoogleMessage):
    text: SentText = Field("", examples=["Nobody asked you."])  # Proto3 omits an empty string.
    type: Literal["PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"] = "PLAIN_TEXT"


class AttributeParameters(_GoogleMessage):
    score_threshold: float = Field(
        0.0, allow_inf_nan=False, description="An attribute or span below it is left out."
    )
    score_type: Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"] = "PROBABILITY"


class AnalyzeCommentRequest(_GoogleMessage):
    comment: TextEntry
    requested_attributes: dict[SentText, AttributeParameters | None] = Field(
        min_length=1, max_length=_MOST_NAMES, examples=[{"TOXICITY": {}}]
    )
    languages: Annotated[
        list[SentText], Field(max_length=_MOST_NAMES, fail_fast=True), BeforeValidator(_as_list)
    ] = []
    span_annotations: bool = Field(False, description="Also score each sentence.")
    drop_unsupported_attributes: bool = False
    client_token: SentText | None = None
    # Accepted, and neither used nor stored.
    do_not_store: Any = None
    session_id: Any = None
    community_id: Any = None
    context: Any = None


class ProbabilityScore(_GoogleMessage):
    value: float
    type: Literal["PROBABILITY"] = "PROBABILITY"


class SpanScore(_GoogleMessage):
    begin: int = Field(description="In UTF-16 units.")
    end: int = Field(description="Exclusive.")
    score: ProbabilityScore


class AttributeScores(_GoogleMessage):
    summary_score: ProbabilityScore
    span_scores: list[SpanScore]


class AnalyzeCommentResponse(_GoogleMessage):
    attribute_scores: dict[str, AttributeScores]
    languages: list[str]
    detected_languages: list[str]
    client_token: str | None = None
