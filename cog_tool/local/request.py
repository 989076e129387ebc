"""What each word of a request does: names the control, gives its role, places it, or is padding.

A word counts as part of the name unless there is a reason against it, because a name that is only
partly on screen is never `found`: doubt here costs a find, not a wrong click.
"""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from cog_tool.local import vocabulary as known
from cog_tool.local.words import WORD, fold

Kind = Literal["name", "padding", "verb", "role", "order", "colour", "place", "context", "anchor", "aside"]

_RELATION = re.compile(
    r"\b(?:(?:just|directly|immediately|right(?= (?:after|before|next|beside|below|under|above))) )?"
    r"(?:(?P<right>(?:(?:to|on) the )?right of|after|between)|(?P<left>(?:(?:to|on) the )?left of|before)"
    r"|(?P<under>under(?:neath)?|below|beneath)|(?P<above>above|over)"
    r"|(?P<beside>next to|beside|near|adjacent to|for|(?:in|on) the (?:same )?row (?:of|for|with|as)))\b"
)
_INSIDE_LABELS_TOO = known.words("after before between over for near")
_POSSESSIVE_ROW = re.compile(r",? (?:in|on) (?:the )?(?!the |same |row )([^,.]{1,60}?)(?:['’]s)? row\b")
_PATH = re.compile(r"^(?:[^>→]{1,60}?\w[\s.…]*(?:->|>|→)\s*)+(?=[A-Z])")
_TYPING = re.compile(
    r"""\b(?:type(?: in)?|enter|input|write|paste|search for)\s+"""
    r"""(?:"[^"]*"|“[^”]*”|'[^']*'|‘[^’]*’)\s*(?:in(?:to)?|as)\b""",
    re.IGNORECASE,
)
_QUOTE = re.compile(r""""[^"]+"|“[^”]+”|‘[^’]+’|«[^»]+»|「[^」]+」|`[^`]+`|(?<!\w)'[^']+'(?!\w)""")
_CLAUSE_BREAK = re.compile(r"[.;!?,](?:\s|$)|\s[-–—]\s")


@dataclass(frozen=True)
class Word:
    text: str
    written: str
    quoted: bool = False
    clause: int = 0
    kind: Kind = "name"

    @functools.cached_property
    def capitalised(self) -> bool:
        return self.written[0].isupper() and self.text != "i"


@dataclass(frozen=True)
class Request:
    text: str
    words: tuple[Word, ...]
    relation: str | None = None
    in_menu: bool = False
    """It was a path such as "File > Quit", of which only the last step is kept."""

    def of(self, *kinds: Kind) -> list[str]:
        return [word.text for word in self.words if word.kind in kinds]

    @functools.cached_property
    def role(self) -> str | None:
        roles = self.of("role")
        compounds = (known.COMPOUND_ROLES.get(pair) for pair in itertools.pairwise(roles))
        bars = (
            "field"
            for first, second in itertools.pairwise(self.of("name"))
            if first in known.TYPED_IN_BARS and second == "bar"
        )
        return next(filter(None, compounds), known.ROLES.get(roles[-1]) if roles else next(bars, None))

    @functools.cached_property
    def action(self) -> str | None:
        """`tick` or `fill`, where the verb implies a kind of control."""
        return next(
            (known.VERBS[verb] for verb in self.of("verb") if known.VERBS.get(verb, "point") != "point"), None
        )

    @functools.cached_property
    def has_loose_ends(self) -> bool:
        """The rest of the sentence names something or takes something back: "...to archive Bob"."""
        named = False
        for before, word in itertools.pairwise(self.words):
            named |= before.kind != "aside"
            proper = word.capitalised and word.clause == before.clause
            retracts = named and word.text in known.NEGATIONS | known.RETRACTIONS
            if word.kind == "aside" and (proper or word.quoted or word.text[0].isdigit() or retracts):
                return True
        return False

    @functools.cached_property
    def is_negated(self) -> bool:
        return any(word.text in known.NEGATIONS for word in self.words)

    @functools.cached_property
    def gives_a_label(self) -> bool:
        """The name is quoted or capitalised, so it is probably meant to the letter."""
        name = [word for word in self.words if word.kind == "name"]
        first = bool(name) and name[0] is self.words[0]
        return any(word.quoted or word.capitalised for word in name[first and len(name) > 2 :])

    @functools.cached_property
    def order(self) -> int | None:
        return next((known.ORDERS[word] for word in self.of("order")), None)


def parse_request(text: str) -> Request:
    text = _TYPING.sub("type into", text)  # What is to be typed names no control.
    last_step = _PATH.sub("", text) if text.lstrip()[:1] not in "\"'“" else text  # File > Quit.
    words = _split(_POSSESSIVE_ROW.sub(r" in the row of \1", last_step))
    start, end = _main_clause(words)
    relation, main = _parse_main(words[start:end])
    return Request(text, (*_asides(words[:start]), *main, *_asides(words[end:])), relation, last_step != text)


def _split(text: str) -> list[Word]:
    quotes = [match.span() for match in _QUOTE.finditer(text)]

    def quoted(position: int) -> bool:
        return any(start < position < end for start, end in quotes)

    if text.isupper() and not quotes:
        text = text.lower()  # Capitals mean nothing when there are only capitals.
    breaks = [match.start() for match in _CLAUSE_BREAK.finditer(text) if not quoted(match.start())]
    return [
        Word(fold(match[0]), match[0], quoted(match.start()), sum(at < match.start() for at in breaks))
        for match in WORD.finditer(text)
    ]


def _as(kind: Kind, words: Sequence[Word]) -> list[Word]:
    return [replace(word, kind=kind) for word in words]


def _main_clause(words: Sequence[Word]) -> tuple[int, int]:
    """In an agent's long sentence, only the part from the verb to its purpose names the control."""
    verbs = [index for index in range(len(words)) if _is_verb(words, index)]
    pointing = [index for index in verbs if words[index].text in known.POINTING]
    if not verbs or len(pointing) > 1:
        return 0, len(words)
    start = pointing[0] if pointing else next(i for i in verbs if words[i].clause == words[verbs[-1]].clause)
    for end in range(start + 2, len(words)):
        word, before, rest = words[end], words[end - 1], [each.text for each in words[end + 1 :]]
        named = before.quoted or before.text in known.ROLES or (before.capitalised and len(rest) >= 3)
        joiners = ("to", "so", "because", "and") if rest[:1] == ["then"] else ("to", "so", "because")
        purpose = word.text in joiners and rest and rest[0] != "the" and not word.quoted
        if word.clause != before.clause or (named and purpose and not words[end + 1].capitalised):
            return start, end
    return start, len(words)


def _is_verb(words: Sequence[Word], index: int) -> bool:
    word, after = words[index], words[index + 1 : index + 2]
    before = [each for each in words[:index] if each.clause == word.clause]
    if word.text not in known.VERBS or word.quoted or not after or after[0].clause != word.clause:
        return False
    if before and (word.capitalised or before[-1].text not in known.BEFORE_A_VERB):
        return False
    if any(each.text in known.NEGATIONS for each in before[-3:]):
        return False
    if word.text == "sort":
        return after[0].text == "by"
    if word.text in known.POINTING or after[0].quoted or after[0].text in known.PADDING:
        return True
    # "Select All" and "Edit Profile" are labels, and so is the "Edit" of "Edit menu".
    only_roles = all(
        each.text in known.ROLES and not each.capitalised for each in words[index + 1 : index + 2]
    )
    has_role = any(each.text in known.ROLES and not each.capitalised for each in words[index + 2 :])
    starts_labels = word.text in known.LABEL_VERBS or after[0].text in known.LABEL_OBJECTS
    return has_role if only_roles or starts_labels else True


def _asides(words: Sequence[Word]) -> list[Word]:
    """An opening such as "In the Export dialog, ..." still says where to look."""
    marked = []
    for _, group in itertools.groupby(words, key=lambda word: word.clause):
        clause = list(group)
        placing = clause[0].text in known.PLACING and any(word.text in known.CONTAINERS for word in clause)
        marked += _context(clause) if placing else _as("aside", clause)
    return marked


def _context(words: Sequence[Word]) -> list[Word]:
    small = known.PLACING | known.DETERMINERS
    return [
        replace(
            word,
            kind="place" if word.text in known.PLACES else "padding" if word.text in small else "context",
        )
        for word in words
    ]


def _parse_main(words: Sequence[Word]) -> tuple[str | None, list[Word]]:
    context_at = _context_start(words, 1)
    line = " ".join("_" if word.quoted else word.text for word in words)
    for match in _RELATION.finditer(line):
        start = line.count(" ", 0, match.start())
        end = start + match[0].count(" ") + 1
        if not 0 < start <= context_at or end == len(words) or words[start].capitalised:
            continue
        after_role = words[start - 1].text in known.ROLES
        weak = match[0] in _INSIDE_LABELS_TOO and not words[end].capitalised
        if after_role or not (weak or words[start - 1].text in known.POINTING):
            rest = _context_start(words, end + 1)
            anchor = [*_as("padding", words[start:end]), *_as("anchor", words[end:rest])]
            if match[0].endswith("between"):  # It follows the first of the two; the second is left unchecked.
                last = next((at for at, word in enumerate(anchor) if word.text == "and"), len(anchor))
                anchor[last:] = _as("aside", anchor[last:])
            return match.lastgroup, [*_parse_head(words[:start]), *anchor, *_context(words[rest:])]
    return None, [*_parse_head(words[:context_at]), *_context(words[context_at:])]


def _context_start(words: Sequence[Word], earliest: int) -> int:
    return next((at for at in range(earliest, len(words) - 1) if _opens_context(words, at)), len(words))


def _opens_context(words: Sequence[Word], index: int) -> bool:
    """The "in" of "in the Replace dialog" says where to look; that of "Find in Files" does not."""
    word, before, rest = words[index], words[index - 1], [each.text for each in words[index + 1 :]]
    if word.text not in known.PLACING or word.quoted or _is_verb(words, index - 1):
        return False
    placed = rest[0] in known.DETERMINERS and any(
        each in known.CONTAINERS or each in known.PLACES for each in rest
    )
    return placed or before.quoted or (before.text in known.ROLES and not before.capitalised)


def _parse_head(words: Sequence[Word]) -> list[Word]:
    """verb, padding, order, role, NAME, role, padding: peeled from both ends."""
    words = list(words)
    start, end = 0, len(words)
    if words and _is_verb(words, 0):
        words[0], start = replace(words[0], kind="verb"), 1
    while end - start > 1 and not words[end - 1].quoted and words[end - 1].text in known.CLOSING_PADDING:
        end -= 1
        words[end] = replace(words[end], kind="padding")
    while end - start > 1 and (kind := _leading_kind(words, start)):
        words[start], start = replace(words[start], kind=kind), start + 1
    pair = tuple(word.text for word in words[max(start, end - 2) : end])
    length = 2 if pair in known.COMPOUND_ROLES and not (end > 2 and words[end - 2].capitalised) else 1
    if end > start and len(words) > 1 and _ends_in_role(words, start, end, length):
        words[end - length : end] = _as("role", words[end - length : end])
    return words


def _leading_kind(words: Sequence[Word], index: int) -> Kind | None:
    word, after = words[index], words[index + 1]
    if word.quoted or (index and word.capitalised):
        return None
    describes = any(each.text in known.ROLES for each in words[index + 1 :]) or after.quoted
    if (
        describes
        or word.text.endswith("most")
        or (after.capitalised and index and words[index - 1].text == "the")
    ):
        kind: Kind | None = "order" if word.text in known.ORDERS else None
        kind = "colour" if word.text in known.COLOUR_WORDS else kind
        if kind:
            return None if word.capitalised and after.capitalised else kind
    if word.text in known.PADDING or (word.text == "by" and index and words[index - 1].text == "sort"):
        return "padding"
    if word.text == "击":
        return "verb" if index and words[index - 1].text == "点" else None
    introduces = after.quoted or after.capitalised or after.text in known.NAMING
    compound = (word.text, after.text) in known.COMPOUND_ROLES and index + 2 < len(words)
    return (
        "role" if not word.capitalised and ((word.text in known.ROLES and introduces) or compound) else None
    )


def _ends_in_role(words: Sequence[Word], start: int, end: int, length: int) -> bool:
    last = words[end - 1]
    if last.quoted or (length == 1 and last.text not in known.ROLES):
        return False
    if last.text not in known.OBJECT_ROLES:
        return not (last.capitalised and end - start == 1)
    # "New Tab" and "delete the row" are commands, where "the Insert tab" is a tab.
    acted_on = any(word.text in known.ACTIONS and not word.quoted for word in words[start : end - 1])
    introduced = start > 0 and words[start - 1].text in known.DETERMINERS and words[start].capitalised
    ribbon = last.text == "tab" and words[start].text in known.RIBBON_TABS and end - start == 2
    return not last.capitalised and (introduced or ribbon or not acted_on)
