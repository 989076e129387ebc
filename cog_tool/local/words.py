"""Labels and requests as comparable words."""

from __future__ import annotations

import functools
import re
import unicodedata

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese: each character counts as a word.
WORD = re.compile(
    rf"[{UNSPACED}]"
    r"|[$€£¥₹%▲▼↑↓]"
    r"|(?<![\w-])-?\d+(?:[.,]\d+)*(?!\w)"
    rf"|[^\W_{UNSPACED}]+(?:['’]t\b|\+\+|#(?!\w))?"
    r"""|(?<![^\s"'“‘])[-+*/=%<>×÷−?@$&](?![^\s"'”’])"""
)
SMALL_WORDS = frozenset("the a an of to in on and for as with".split())
_SAME = {"&": "and", "−": "-", "okay": "ok"}


def fold(word: str) -> str:
    """Case and accents go, since people omit them and OCR misreads them."""
    decomposed = unicodedata.normalize("NFKD", word.casefold().replace("’", "'"))
    plain = unicodedata.normalize("NFC", re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", decomposed))
    return _SAME.get(plain, plain).replace("'", "")


@functools.lru_cache(maxsize=16384)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(fold(word) for word in WORD.findall(text))


@functools.lru_cache(maxsize=16384)
def stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:ing|ed|es|s|e|ion)$", "", word)
