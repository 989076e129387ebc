"""The encoder knows English alone, so Chinese and Japanese reach it word by word through a glossary."""

from __future__ import annotations

import functools
import re
from pathlib import Path

from cog_tool.local.words import UNSPACED

_RUN = re.compile(f"[{UNSPACED}]+")
_LONGEST_FORM = 12


@functools.cache
def _glossary() -> dict[str, str]:
    """glossary.tsv is model-written: an English word, then its forms."""
    lines = Path(__file__).with_name("glossary.tsv").read_text(encoding="utf-8").splitlines()
    return {form: english for english, *forms in (line.split("\t") for line in lines) for form in forms}


def in_english(text: str) -> str:
    return _RUN.sub(lambda run: _translated(run[0]), text)


def _translated(run: str) -> str:
    """By longest match. A lone character stays, since it is more often a misread icon than a word."""
    glossary, words, start = _glossary(), [], 0
    while start < len(run) > 1:
        forms = (run[start:end] for end in range(min(len(run), start + _LONGEST_FORM), start, -1))
        form = next((form for form in forms if form in glossary), run[start])
        words.append(glossary.get(form, form))
        start += len(form)
    return f" {' '.join(words)} " if words else run
