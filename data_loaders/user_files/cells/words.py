"""Text in any script to counts of its words and word pairs."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Literal

from scipy import sparse
lazy import regex
lazy from sklearn.feature_extraction.text import HashingVectorizer

from lmtl.arrays import Matrix
from lmtl.data_loaders.user_files.cells.spelling import plain

#: A model keeps the way that it was trained with; those of version 0.1 knew only letters.
type Tokens = Literal["letters", "letters, marks and symbols"]

TOKENS: Tokens = "letters, marks and symbols"

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_LETTERS = re.compile(rf"[{_IDEOGRAPHS}]|[^\W{_IDEOGRAPHS}]+")

# Spaces do not part these scripts' words, or (in Korean) a word from its endings. Characters and
# their pairs stand in for words, which needs no dictionary.
_UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Hangul}\p{Bopomofo}\p{Yi}\p{Javanese}\p{Balinese}"
    r"\p{Line_Break=Complex_Context}"
)
_EMOTICON = r"[:;=][-'^]?(?:[()\[\]|]|[dp/](?![a-z\d/]))|</?3(?![\d.])"
# Left out is the punctuation that only parts words, such as commas, quotes and inner hyphens.
_SIGN = r"[!?%#&*@]|(?<![a-z\d])-|-(?![a-z\d])"
_EMOJI_VARIANTS = re.compile("[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]")  # style and skin tone
#: Anything but ASCII and the letters of Latin, Greek and Cyrillic.
_INTRICATE = re.compile("[^\0-\x7fß-öø-ɏά-ώа-ҁ]")
_SIMPLE_WORD = re.compile(rf"\w+|{_EMOTICON}|{_SIGN}|[$+<=>^`|~]")


def split_words(text: str) -> list[str]:
    text = plain(text).casefold()
    if text.isascii() or not _INTRICATE.search(text):  # the same words, in half the time
        return _SIMPLE_WORD.findall(text)
    return _any_word().findall(_EMOJI_VARIANTS.sub("", text))


def count_words(texts: Iterable[str], tokens: Tokens) -> Matrix:
    return sparse.csr_array(_vectorizer(tokens).transform(texts))


def terms_by_hash(texts: Iterable[str], tokens: Tokens) -> dict[int, str]:
    """The words and word pairs of these texts, under their columns in `count_words`."""
    vectorizer = _vectorizer(tokens)
    split = vectorizer.build_analyzer()
    terms = list({term: None for text in texts for term in split(text)})
    columns = (
        vectorizer.set_params(analyzer=list, tokenizer=None, ngram_range=(1, 1))
        .transform([[term] for term in terms] or [[]])
        .indices
    )
    return dict(zip(columns.tolist(), terms, strict=True))


def _vectorizer(tokens: Tokens) -> HashingVectorizer:
    return HashingVectorizer(
        tokenizer=split_words if tokens == TOKENS else _LETTERS.findall,
        lowercase=tokens != TOKENS,
        token_pattern=None,
        ngram_range=(1, 2),
        n_features=2**31 - 2,
        alternate_sign=False,
        norm=None,
    )


@cache
def _any_word() -> regex.Pattern[str]:
    """\\X is a character with its marks, a flag, or an emoji of several parts."""
    word = rf"[[\w\p{{N}}]--[{_UNSPACED}]]+"
    whole = rf"(?=[{_UNSPACED}\p{{S}}\p{{Extended_Pictographic}}])\X"
    return regex.compile(rf"{word}|{_EMOTICON}|{_SIGN}|{whole}", regex.VERSION1)
