"""How far a request's words name an element."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA

from cog_tool.local.element import Element
from cog_tool.local.request import Request, Word
from cog_tool.local.words import WORD, fold

_LONGEST_LABEL = 16
_LOOK_ALIKES = str.maketrans("1i|0", "lllo")


@dataclass(frozen=True)
class Mention:
    """A run of the request's words that spells a whole label."""

    start: int
    end: int
    misspelt: bool = False


class Names:
    def __init__(self, request: Request, is_common_word: Callable[[str], bool]) -> None:
        self._words = request.words
        self._is_common_word = is_common_word
        # Without spaces, since OCR and people both add and drop them.
        self._runs: dict[str, list[tuple[int, int]]] = {}
        for start in range(len(self._words)):
            for end in range(start + 1, min(start + _LONGEST_LABEL, len(self._words)) + 1):
                self._runs.setdefault(_joined(word.text for word in self._words[start:end]), []).append(
                    (start, end)
                )
        self._spellings = list(self._runs)

    def mentions(self, elements: Sequence[Element]) -> list[Mention | None]:
        """Words that spell one label to the letter are no loose spelling of another: Log in, Login."""
        pairs = [(element, self._mention(element)) for element in elements]
        literal = {
            (each.start, each.end) for element, each in pairs if each and self._is_literal(element, each)
        }
        return [
            each
            if each and ((each.start, each.end) not in literal or self._is_literal(element, each))
            else None
            for element, each in pairs
        ]

    def _is_literal(self, element: Element, mention: Mention) -> bool:
        return tuple(word.text for word in self._words[mention.start : mention.end]) in element.names

    def _mention(self, element: Element) -> Mention | None:
        """The run that covers most of the words that name the control."""
        if not element.names[0]:
            return None
        mentions = [Mention(*span) for name in element.names for span in self._runs.get(_joined(name), ())]
        translated = self._runs.get(_joined(element.translation), ())
        mentions = mentions or [Mention(*span, misspelt=True) for span in translated]
        return max(mentions or self._misspellings(element), key=self._naming_words, default=None)

    def _naming_words(self, mention: Mention) -> int:
        return sum(word.kind == "name" for word in self._words[mention.start : mention.end])

    def _misspellings(self, element: Element) -> list[Mention]:
        name = element.names[-1]
        label = _joined(name)
        allowed = 0 if len(label) < 3 else 1 if len(label) < 14 else 2
        close = process.extract(label, self._spellings, scorer=OSA.distance, score_cutoff=allowed)
        return [
            Mention(start, end, misspelt=True)
            for spelling, _, _ in close
            for start, end in self._runs[spelling]
            if self._is_slip(name, self._words[start:end])
        ]

    def _is_slip(self, name: Sequence[str], run: Sequence[Word]) -> bool:
        """Paint is no misspelling of Print, nor Sheet2 of Sheet1, nor Plan B of Plan A."""
        return len(name) == len(run) and all(map(self._is_same_word, name, (word.text for word in run)))

    def _is_same_word(self, seen: str, asked: str) -> bool:
        if seen == asked or (self._is_common_word(seen) and self._is_common_word(asked)):
            return seen == asked
        if seen.translate(_LOOK_ALIKES) == asked.translate(_LOOK_ALIKES):
            return True
        shorter, longer = sorted((seen, asked), key=len)
        inflected = longer[:-1] == shorter and longer[-1] in "sdr"  # Pause, Paused.
        return (
            len(shorter) >= 4
            and (seen + asked).isalpha()
            and not inflected
            and OSA.distance(seen, asked) == 1
        )


def _joined(words: Iterable[str]) -> str:
    """Numbers keep their spaces: 1 2 is not 12."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))


def phrase_span(text: str, phrase: Sequence[str]) -> tuple[int, int] | None:
    """Where in a longer text the phrase stands, as character positions."""
    matches = list(WORD.finditer(text))
    words = [fold(match[0]) for match in matches]
    for start in range(len(words) - len(phrase) + 1 if phrase else 0):
        if words[start : start + len(phrase)] == list(phrase):
            return matches[start].start(), matches[start + len(phrase) - 1].end()
    return None
