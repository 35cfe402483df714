"""Which language a comment or a corpus is written in."""

import random
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from aggrexp.text.characters import plain

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

ENGLISH = "en"
MIXED = "mixed"

SAMPLE_SIZE = 1000
MAIN_SHARE = 0.85  # of the clear comments
# Below this share of the clear comments, a language is a few visitors or the detector's errors.
REAL_SHARE = 0.05
# Among short comments few are clear, and one stray comment must not be a large share of those.
STRAY_SHARE = 0.02  # of all comments

MIN_CONFIDENCE = 0.65  # at 0.5, slang and random letters begin to pass for foreign
# In bytes of UTF-8, since a Chinese character (three bytes) says as much as several letters.
MIN_BYTES = 20
MIN_ENGLISH_WORDS = 2  # one may be a borrowed word or part of a title
MAX_PROSE_CHARS = 120  # more adds time but little certainty
MAX_SCANNED_CHARS = 400  # leaves room for links and markup in front of the words

# Links, addresses, user names, hashtags, tags, HTML entities and escapes such as \xa0
_NOT_PROSE = re.compile(
    r"(?:https?://|www\.)[!-~]+|[@#][\w.]+|<[^<>]*>|&#?\w+;|\\+(?:x\w\w|u\w{4}|n)", re.ASCII
)
# Digits, punctuation and emoji. `\W` would also take the vowel signs of Hindi and Thai.
_NOT_LETTERS = re.compile(r"[\x00-&(-@\[-`{-\xbf\u2000-\u2bff\U0001f000-\U0001faff]+")
_REPEATS = re.compile(r"(.{1,3}?)\1{2,}")  # "sooooo", "hahaha"

# Common English words that are not common words of another language, as "was", "in" and "me" are.
_ENGLISH_WORDS = re.compile(
    r"\b(?:the|and|you|your|that|this|with|what|have|they|their|there|would|about|not|from|it's"
    r"|i'm|don't|his|she|who|why|how|when|were|been|should|because|people|like|just|know|think)\b"
)


# The detector chooses among these. Its dialects, and languages that it cannot tell from a larger
# neighbour, are left out: they would split one corpus into several languages.
_CODES_AND_NAMES = """
    af:Afrikaans am:Amharic ar:Arabic as:Assamese az:Azerbaijani ba:Bashkir be:Belarusian
    bg:Bulgarian bn:Bengali ca:Catalan cs:Czech cy:Welsh da:Danish de:German dz:Dzongkha el:Greek
    en:English es:Spanish et:Estonian eu:Basque fa:Persian fi:Finnish fr:French ga:Irish
    gu:Gujarati ha:Hausa he:Hebrew hi:Hindi hr:Croatian ht:Haitian hu:Hungarian hy:Armenian
    id:Indonesian ig:Igbo is:Icelandic it:Italian ja:Japanese ka:Georgian kk:Kazakh km:Khmer
    kn:Kannada ko:Korean ku:Kurdish ky:Kyrgyz lo:Lao lt:Lithuanian lv:Latvian mg:Malagasy
    mk:Macedonian ml:Malayalam mn:Mongolian mr:Marathi mt:Maltese my:Burmese ne:Nepali nl:Dutch
    no:Norwegian om:Oromo or:Odia pa:Punjabi pl:Polish ps:Pashto pt:Portuguese ro:Romanian
    ru:Russian rw:Kinyarwanda si:Sinhala sk:Slovak sl:Slovenian sn:Shona so:Somali sq:Albanian
    sr:Serbian sv:Swedish sw:Swahili ta:Tamil te:Telugu tg:Tajik th:Thai tk:Turkmen tl:Tagalog
    tr:Turkish tt:Tatar ug:Uyghur uk:Ukrainian ur:Urdu uz:Uzbek vi:Vietnamese yo:Yoruba
    zh:Chinese zu:Zulu
"""
LANGUAGE_NAMES = dict(entry.split(":") for entry in _CODES_AND_NAMES.split())
_NO_LANGUAGE = "zxx"  # the detector's answer for markup and random letters


def corpus_language(comments: Iterable[str]) -> str:
    """An ISO 639-1 code, or "mixed". A corpus with no clear comments counts as English."""
    language, share = next(iter(_shares(comments).items()))
    return language if share >= MAIN_SHARE else MIXED


def corpus_languages(comments: Iterable[str]) -> tuple[str, ...]:
    """The languages that have a real share of the corpus, the most common first."""
    shares = _shares(comments)
    return tuple(code for code, share in shares.items() if share >= REAL_SHARE) or tuple(shares)


def clear_language(comment: str) -> str | None:
    """The comment's language, or None if it is too short or the detector is not sure."""
    prose = _prose(comment)
    if len(prose.encode()) < MIN_BYTES:
        return None
    if _is_plainly_english(prose):
        return ENGLISH
    language, confidence = _detector().classify(prose)
    return language if confidence >= MIN_CONFIDENCE and language != _NO_LANGUAGE else None


def language_name(code: str) -> str:
    """The English name, or the code itself if the language is unknown."""
    return "several languages" if code == MIXED else LANGUAGE_NAMES.get(code, code)


def _shares(comments: Iterable[str]) -> dict[str, float]:
    """Each language's share of the clear comments in a sample, the largest first."""
    # Sorted and distinct, so that neither the order of the rows nor repeated spam matters.
    distinct = sorted(set(comments))
    sample = random.Random(0).sample(distinct, min(SAMPLE_SIZE, len(distinct)))
    counts = Counter(filter(None, map(clear_language, sample)))
    clear = counts.total()
    foreign = clear - counts[ENGLISH]
    if foreign <= STRAY_SHARE * len(sample):
        return {ENGLISH: 1.0}
    return {language: count / clear for language, count in counts.most_common()}


def _prose(comment: str) -> str:
    """The comment's distinct words. One word said ten times would make the detector too sure."""
    text = _NOT_PROSE.sub(" ", plain(comment[:MAX_SCANNED_CHARS]))
    words = _NOT_LETTERS.sub(" ", text).lower().split()
    return _REPEATS.sub(r"\1", " ".join(dict.fromkeys(words))[:MAX_PROSE_CHARS])


def _is_plainly_english(prose: str) -> bool:
    """Spares most English comments the detector, which takes half a second to load."""
    return prose.isascii() and len(_ENGLISH_WORDS.findall(prose)) >= MIN_ENGLISH_WORDS


@cache
def _detector() -> LanguageIdentifier:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    detector = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    detector.set_languages([*LANGUAGE_NAMES, _NO_LANGUAGE])
    return detector
