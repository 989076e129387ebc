"""Short lines of text with their spelling: cut from the training screens, or drawn in many fonts."""

from __future__ import annotations

import functools
import re
import string
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cog_tool.geometry import Box, Point, Size
from cog_tool.local import broad_reader
from cog_tool.local.detector import detect
from cog_tool.local.ocr import hug_ink
from cog_tool.local.pixels import Memory, area_of, digest
from cog_tool.local.quick_reader import ALPHABET, FOREIGN
from training.lexicon import load_concepts
from training.screens import synthetic_text
from training.screens.corpus import Screen
from training.screens.synthetic_assets import FONT_PACKAGES

_SLACK = 4
_LONGEST = 14  # In heights.
_TRUSTED = 0.8
_SPELLINGS = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "−": "-", "…": "..."})
_SYSTEM_FONTS = ("dejavu/*.ttf", "urw-base35/Nimbus*.otf", "liberation*/*.ttf")
_OTHER_LETTERS = "āăąćčďēęěğıłńňōőřśşšťūůűýźżžøæœðþìòÀÁÇÈÅÑÓØŠŽČŁİ"
_met = Memory[bool](200_000)


class Sample(NamedTuple):
    grey: np.ndarray
    """With some slack on every side of `box`, so that the crop can vary."""
    box: tuple[int, int, int, int]
    text: str


def in_alphabet(text: str) -> str:
    text = unicodedata.normalize("NFKC", text.translate(_SPELLINGS))
    known = "".join(each if each in ALPHABET else FOREIGN for each in text)
    return re.sub(f"{FOREIGN}[ {FOREIGN}]*{FOREIGN}", FOREIGN, " ".join(known.split()))


def cut_from(screen: Screen) -> list[Sample]:
    """The lines that the shipped detector finds, as the broad reader spells them. Repeats are left out."""
    rgb, samples = screen.pixels(), []
    size, grey = Size(rgb.shape[1], rgb.shape[0]), cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    found = detect(
        cv2.resize(rgb, size.scaled(1 / screen.labels["scale"]), interpolation=cv2.INTER_AREA), size
    )
    roomy = cv2.copyMakeBorder(grey, *[_SLACK] * 4, cv2.BORDER_REPLICATE)
    for line in (hug_ink(grey, box) for box in found.lines):
        if _met.get(key := digest(rgb[area_of(line)])):
            continue
        _met.put(key, True)
        icons = [
            box
            for box, sureness in found.icons
            if sureness >= 0.35 and box.contains(Point(box.x1, line.centre.y))
        ]
        _, y1, _, y2 = line.whole
        for x1, x2, text in _pieces(line, broad_reader.spell(rgb[area_of(line)]), icons):
            pixels = roomy[y1 : y2 + 2 * _SLACK, x1 : x2 + 2 * _SLACK].copy()
            samples.append(Sample(pixels, (_SLACK, _SLACK, _SLACK + x2 - x1, _SLACK + y2 - y1), text))
    return samples


def _pieces(line: Box, spelling: broad_reader.Spelling, icons: list[Box]) -> Iterator[tuple[int, int, str]]:
    """A long line is cut at its spaces. Pieces that the teacher was unsure of are left out."""
    (x1, y1, x2, y2), (text, shares, sure) = line.whole, spelling
    centres = [x1 + share * (x2 - x1) for share in shares]
    longest, start, left = _LONGEST * (y2 - y1), 0, x1
    while True:
        spaces = [at for at in range(start, len(text)) if text[at] == " " and centres[at] - left < longest]
        if x2 - left > longest and not spaces:
            return
        stop, right = (spaces[-1], round(centres[spaces[-1]])) if x2 - left > longest else (len(text), x2)
        letters = [at for at in range(start, stop) if text[at] != " "]
        # A doubtful or foreign character where the detector sees an icon is that icon.
        drawn = [
            at
            for at in letters
            if any(icon.x1 <= centres[at] <= icon.x2 for icon in icons)
            and (sure[at] < _TRUSTED or in_alphabet(text[at]) == FOREIGN)
        ]
        if right - left > _SLACK and all(sure[at] >= _TRUSTED for at in letters if at not in drawn):
            yield left, right, in_alphabet("".join(text[at] for at in range(start, stop) if at not in drawn))
        if stop == len(text):
            return
        start, left = stop + 1, right


class Typesetter:
    """Covers what the screens lack: rare characters, unusual strings and other scripts."""

    def __init__(self, fontsource: Path) -> None:
        names = " ".join(FONT_PACKAGES[kind] for kind in ("sans", "sans", "serif", "mono")).split()
        styles = ("400-normal",) * 4 + ("500-normal", "700-normal", "400-italic")
        system = [path for name in _SYSTEM_FONTS for path in Path("/usr/share/fonts").glob(f"*/{name}")]

        def files(subset: str, families: list[str]) -> list[Path]:
            paths = (
                fontsource / n / "files" / f"{n}-{subset}-{style}.woff" for n in families for style in styles
            )
            return [path for path in paths if path.exists()]

        self._system = sorted(path for path in system if "Math" not in path.name)
        self._latin = files("latin", names) + self._system
        self._chinese = files("chinese-simplified", ["noto-sans-sc"])[:1]
        concepts = load_concepts()
        phrases = (phrase for each in concepts for phrase in (*each.labels, *each.labels, *each.intents))
        self._phrases = [phrase for phrase in phrases if phrase.isascii()]
        self._words = sorted({word for phrase in self._phrases for word in phrase.split()})

    def draw(self, rng: Random) -> Sample:
        text, fonts = self._text(rng)
        size = rng.choice((10, 11, 11, 12, 12, 13, 13, 14, 15, 16, 18, 24))
        font = _font(rng.choice(fonts), size)
        page = Image.new("L", (round(font.getlength(text)) + 2 * size, 3 * size))
        pen = ImageDraw.Draw(page)
        pen.fontmode = "1" if size > 11 and rng.random() < 0.04 else "L"
        pen.text((size, 2 * size), text, 255, font, "ls")
        if rng.random() < 0.12:  # A link, or a menu's access key.
            first = rng.choice((0, rng.randrange(len(text))))
            last = rng.choice((first + 1, len(text))) if first == 0 else first + 1
            pen.line([(size + font.getlength(text[:at]), 2 * size + 1) for at in (first, last)], 255)
        x1, y1, x2, y2 = page.getbbox() or (size, size, 2 * size, 2 * size)
        if y2 - y1 < size / 2:
            y1, y2 = size + size // 4, 2 * size
        margin = round((y2 - y1) * rng.choice((0.25, 0.25, 0.25, 0.1, 0.45)))
        coverage = (np.asarray(page, np.float32) / 255) ** rng.uniform(0.6, 1.5)
        contrast = rng.uniform(50, 255)
        grey = (coverage * contrast + rng.uniform(0, 255 - contrast)).astype(np.uint8)
        box = (x1 - size // 5, y1 - margin, x2 + size // 5, y2 + margin)
        return Sample(255 - grey if rng.random() < 0.6 else grey, box, in_alphabet(text))

    def _text(self, rng: Random) -> tuple[str, list[Path]]:
        def some(characters, most: int) -> str:
            return "".join(rng.choices(characters, k=rng.randint(1, most)))

        kind, word, fonts = rng.random(), rng.choice(self._words), self._latin
        if kind < 0.4:
            text = rng.choice(self._phrases) + rng.choice(("", "", "", "", ":", "…", ".", ",", "?"))
        elif kind < 0.52:
            text = rng.choice("./_-@: \\=(,").join(rng.choices(self._words, k=rng.randint(2, 3)))
        elif kind < 0.68:
            number = rng.choice(".,:/- ").join(some(string.digits, 4) for _ in range(rng.randint(1, 3)))
            text = rng.choice(("{0}", "{0}", "{0}", "{1} {0}", "{0} {1}", "({0})", "{0}%", "${0}", "-{0}"))
            text = text.format(number, word)
        elif kind < 0.8:
            return some(ALPHABET[3 : rng.choice((55, 65, 97, len(ALPHABET)))], rng.choice((1, 3, 9))), fonts
        elif kind < 0.91:
            at, rare = rng.randrange(len(word)), rng.random() < 0.3
            text = word[:at] + rng.choice(_OTHER_LETTERS if rare else ALPHABET[97:-8]) + word[at + 1 :]
            fonts = self._system if rare else fonts
        elif kind < 0.94:
            text, fonts = rng.choice(synthetic_text.FOREIGN["cyrillic"].split()), self._system
        else:
            common = synthetic_text.FOREIGN["chinese"].replace(" ", "") + "あいかのをんアイクトルンー"
            return some(common, rng.choice((1, 2, 5))) + rng.choice(("", "", "(F)", word)), self._chinese
        text = rng.choice((str, str, str.capitalize, str.title, str.title, str.upper))(text)
        if rng.random() < 0.15:  # As in a menu bar or a table.
            text = (" " * rng.randint(2, 7)).join([*text.split()[:2], rng.choice(self._words).capitalize()])
        return text[:26].strip(), fonts


@functools.cache
def _font(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
