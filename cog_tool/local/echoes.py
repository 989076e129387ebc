"""Text that only repeats the request, in the terminal or chat that sent it, is never a target."""

from __future__ import annotations

import re

from cog_tool.local.element import Element
from cog_tool.local.inventory import Column, Reading
from cog_tool.local.request import Request
from cog_tool.local.vocabulary import POINTING
from cog_tool.local.words import words_of

_OUR_COMMAND = re.compile(
    r"cog[-_ ]?too[l1](?:\.|\s)\s*(?:click|locate)|\.a?(?:click|locate)\(", re.IGNORECASE
)
_QUOTES = "\"'“”‘’`"


def echoes(reading: Reading, request: Request) -> Column:
    commands = [each.box for each in reading.elements if _OUR_COMMAND.search(each.label.line)]

    def continues_a_command(element: Element) -> bool:
        box, glyph = element.box, reading.glyph
        below = (
            0 < box.y1 - line.y1 < 3 * line.height and abs(box.x1 - line.x1) < 6 * glyph for line in commands
        )
        return "button" not in element.traits and any(below)

    lines = [each.box for each in reading.elements if each.label.line and is_echo(each.label.line, request)]

    def is_in_an_echo(element: Element) -> bool:
        return any(line.contains(element.box.centre) for line in lines) and not element.is_field

    return reading.column(lambda each: is_in_an_echo(each) or continues_a_command(each)) > 0


def is_echo(line: str, request: Request) -> bool:
    """`line` is a whole line of text on the screen."""
    words, whole = words_of(line), [word.text for word in request.words]
    name = request.of("name") or whole
    if not name or not set(name) & set(words):
        return False
    if _OUR_COMMAND.search(line):
        return True
    said = f" {' '.join(words)} "
    label = re.escape(" ".join(name))
    # "Click here" and "Press to start" are real labels, unlike "click Save".
    if re.search(rf" (?:{'|'.join(POINTING)}) (?:on )?(?:the )?(?!here |me |to |any ){label} ", said):
        return True
    described = request.role and ("the" in whole or len(whole) >= 4) and whole[-1:] == request.of("role")[-1:]
    if described and f" {' '.join(whole)} " in said and whole[0] in ("the", *POINTING):
        return True
    quoted = re.search(
        rf"[{_QUOTES}]\s*{re.escape(request.text.strip(_QUOTES))}\s*[{_QUOTES}]", line, re.IGNORECASE
    )
    return quoted is not None
