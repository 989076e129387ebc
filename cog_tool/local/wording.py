"""The evidence that lies in a request's very words: which labels it spells, wholly or in part."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict

import numpy as np

from cog_tool.local.element import Element
from cog_tool.local.encoder import is_common_word
from cog_tool.local.inventory import Column, Columns, Reading
from cog_tool.local.naming import Mention, Names, phrase_span
from cog_tool.local.request import Request
from cog_tool.local.words import SMALL_WORDS, stem


def wording(request: Request, reading: Reading, visible: Column) -> Columns:
    columns: Columns = defaultdict(lambda: np.zeros(len(reading.elements), np.float32))
    indices = np.flatnonzero(visible).tolist()
    elements = [reading.elements[index] for index in indices]
    name, anywhere = request.of("name"), {stem(word.text) for word in request.words} - SMALL_WORDS
    mentions = Names(request, is_common_word).mentions(elements)
    for index, element, mention in zip(indices, elements, mentions, strict=True):
        if element.value:
            columns["value_said"][index] = _share_said(element.value, anywhere)
        if element.title_bar:
            columns["title_said"][index] = _share_said(element.title_bar, anywhere)
        said = _share_said(element, anywhere)
        if said or mention:
            features = _naming(request, element, mention) | {"said_anywhere": said}
            features["phrase_inside"] = "exact" not in features and bool(
                phrase_span(element.label.text, name)
            )
            for feature, value in features.items():
                columns[feature][index] = value
    return columns


def _share_said(element: Element, said: set[str]) -> float:
    own = _own_words(element, said)
    return len(own & said) / max(1, len(own))


def _own_words(element: Element, said: set[str]) -> set[str]:
    """In whichever language has more in common with the request."""
    stems = (
        {stem(word) for word in words} - SMALL_WORDS for words in (element.names[-1], element.translation)
    )
    return max(stems, key=lambda own: len(own & said))


def _naming(request: Request, element: Element, mention: Mention | None) -> dict[str, float]:
    asked = [index for index, word in enumerate(request.words) if word.kind == "name"]
    said = {stem(word) for word in request.of("name", "verb", "role")}
    own = _own_words(element, said)
    wanted = {stem(word) for word in request.of("name")} - SMALL_WORDS
    own_pairs = set(itertools.pairwise(element.names[-1]))
    said_pairs = set(itertools.pairwise(word.text for word in request.words))
    overlap = {
        "label_said": len(own & said) / max(1, len(own)),
        "request_covered": len(own & wanted) / max(1, len(wanted)),
        "all_words_inside": bool(wanted) and wanted <= own,
        "words_shared": math.log1p(len(own & wanted)),
        # Tells "Newest to Oldest" from "Oldest to Newest".
        "in_sequence": len(own_pairs & said_pairs) / max(1, len(own_pairs)),
        "same_words": bool(wanted) and wanted <= own <= said,
        # "Stretch to fit" beside "Shrink to fit": each has a word that the other lacks.
        "sibling": bool(own & wanted and own - said and wanted - own) and len(wanted) <= len(own) + 1,
        "other_number": any(word[-1].isdigit() for word in wanted - own),
    }
    if mention is None:
        return overlap
    run = request.words[mention.start : mention.end]
    left_over = [index for index in asked if not mention.start <= index < mention.end]
    if not any(word.kind == "name" for word in run):
        if not asked and len(run) == len(request.words):
            return {"exact": 1, "verbatim": 1}
        return overlap | {"aside_mention": run[0].kind == "aside" and run[0].capitalised}
    if not left_over and not _splits_a_phrase(request, mention):
        verb_outside = any(word.kind == "verb" for word in request.words[: mention.start])
        return {
            "exact": 1,
            "misspelt": mention.misspelt,
            "verbatim": any(word.kind != "name" for word in run),
            "takes_anchor": any(word.kind in ("anchor", "context") for word in run),
            "other_case": element.label.text.isupper() != "".join(word.written for word in run).isupper(),
            "exact_filling_verb": verb_outside and request.action == "fill" and not element.is_field,
        }
    touching = [request.words[index] for index in left_over if index in (mention.start - 1, mention.end)]
    return overlap | {
        "mentioned": 1,
        "mention_quoted": all(word.quoted for word in run) and not any(word.quoted for word in touching),
        "mention_capitalised": mention.start > 0 and run[0].capitalised,
        "mention_runs_on": any(word.quoted or word.capitalised or word.text.isdigit() for word in touching),
        "mention_after_one_word": left_over == [0],
    }


def _splits_a_phrase(request: Request, mention: Mention) -> bool:
    """It ends inside what was taken for an anchor or a context, so the rest of that is unexplained."""
    edge = request.words[mention.end - 1 : mention.end + 1]
    return len(edge) == 2 and all(word.kind in ("anchor", "context") for word in edge)
