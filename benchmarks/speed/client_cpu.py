"""Processor time that a `triple` chain costs its caller, against the steps that the original takes."""

from __future__ import annotations

import base64
import io
import json
import multiprocessing
import time
from http.server import ThreadingHTTPServer
from pathlib import Path

import httpx
from PIL import Image, ImageDraw

import cog_tool
from benchmarks.speed.timing import heading, median, row
from benchmarks.throughput import SlowModel
from cog_tool.geometry import Size, fit_to_patches


def _original(path: Path, url: str, client: httpx.Client) -> None:
    """Rebuilt from its description: each step opens, resizes, marks, encodes and connects anew."""
    for marks in range(3):
        image = Image.open(path).convert("RGB")
        image = image.resize(fit_to_patches(Size(*image.size), 32, 3136, 2_007_040, None))
        for _ in range(marks):
            ImageDraw.Draw(image, "RGBA").ellipse((400, 400, 600, 600), (255, 0, 0, 60))
        image.save(encoded := io.BytesIO(), "JPEG")
        body = json.dumps({"image": base64.b64encode(encoded.getvalue()).decode()})
        client.post(f"{url}/chat/completions", content=body, headers={"Connection": "close"})


def _cpu(work, *arguments: object) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def triple(screens: dict[str, Path]) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), SlowModel)
    serving = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
    serving.start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    chain = cog_tool.Chain("qwen3-vl", "triple", base_url=url)
    heading("client CPU of one triple chain", "original")
    with httpx.Client(trust_env=False) as client:
        for name, path in screens.items():
            if Image.open(path).height <= 1200:
                theirs = median(lambda _, path=path: _cpu(_original, path, url, client), 5)
                # A trailing byte makes each a new file, which has to be decoded.
                files = [path.read_bytes() + bytes([number]) for number in range(5)]
                row(
                    name, theirs, median(lambda n, files=files: _cpu(chain.locate, "Save", files[n]), 5), "2x"
                )
    serving.terminate()
