"""Scores the on-device grounder with and without accessibility trees: python benchmarks/live.py

The screens and trees of benchmarks/held-out-live go through the same chain as a live capture.
"""

from __future__ import annotations

import asyncio
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from cog_tool import Chain
from cog_tool.geometry import Box
from cog_tool.images import Shot
from cog_tool.node import Node

SUITE = Path(__file__).with_name("held-out-live")


async def main() -> None:
    chain, tallies = Chain(mode="local"), defaultdict(list)
    rows = [row for path in (SUITE / "annotations").glob("*.json") for row in json.loads(path.read_bytes())]
    for name in sorted({row["img_filename"] for row in rows}):
        plain = Shot.from_source(SUITE / "images" / name)
        stored = json.loads((SUITE / "trees" / name).with_suffix(".json").read_bytes())
        nodes = [Node(**node | {"box": Box(*node["box"])}) for node in stored]
        for row in (row for row in rows if row["img_filename"] == name):
            for way, shot in (("pixels alone", plain), ("with the tree", replace(plain, nodes=nodes.copy))):
                result = await chain.search_shot(row["instruction"], shot, await chain.start())
                right = "bbox" in row and Box(*row["bbox"]).contains(result.candidates[0].point)
                if "bbox" in row:
                    tallies[way, "best guess right"].append(right)
                    tallies[way, f"best guess right, {row['ui_type']}"].append(right)
                    tallies[way, "found and right"].append(right and result.status == "found")
                if result.status == "found":
                    tallies[way, "finds that are right"].append(right)
    for (way, measure), outcomes in sorted(tallies.items()):
        print(
            f"{way:15}{measure:26}{sum(outcomes):4} of {len(outcomes):3}  {sum(outcomes) / len(outcomes):.1%}"
        )


if __name__ == "__main__":
    asyncio.run(main())
