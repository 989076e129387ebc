"""A loopback chat-completions server, and a model for it that finds a black square in the pixels it gets."""

import base64
import io
import json
import math
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image, ImageDraw

QWEN = "qwen/qwen3-vl-32b-instruct"
UI_TARS = "bytedance/ui-tars-1.5-7b"


@dataclass
class Request:
    body: dict
    headers: dict
    path: str
    client_port: int
    at: float = field(default_factory=time.monotonic)

    def _part(self, kind):
        return next(part for part in self.body["messages"][-1]["content"] if part["type"] == kind)[kind]

    @property
    def prompt(self):
        return self._part("text")

    @property
    def image(self):
        return Image.open(io.BytesIO(base64.b64decode(self._part("image_url")["url"].partition(",")[2])))


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


def completion(content, finish_reason="stop", delay=0, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "cost": 0.001}
    return Response({"choices": [choice], "usage": usage}, delay=delay)


def failure(status, message="went wrong", code=None, **headers):
    headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return Response({"error": {"code": code or status, "message": message}}, status, headers)


class ModelServer(ThreadingHTTPServer):
    """Plays its script: texts, Responses or functions of the request. The last entry repeats."""

    request_queue_size = 128

    def __init__(self, *script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.stopping = threading.Event()
        self._lock = threading.Lock()
        self.play(*script)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def play(self, *script):
        self.script, self.requests = script or (find_square,), []

    def answer(self, request):
        with self._lock:
            entry = self.script[min(len(self.requests), len(self.script) - 1)]
            self.requests.append(request)
        entry = entry(request) if callable(entry) else entry
        return completion(entry) if isinstance(entry, str) else entry

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def __exit__(self, *exception):
        self.stopping.set()
        self.shutdown()
        self.socket.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        response = self.server.answer(Request(body, dict(self.headers), self.path, self.client_address[1]))
        if self.server.stopping.wait(response.delay):
            self.close_connection = True
            return
        content = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        for name, value in {"Content-Length": len(content), **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


def screen(size=(1920, 1080), *squares, radius=10):
    image = Image.new("RGB", size, "white")
    for x, y in squares:
        ImageDraw.Draw(image).rectangle((x - radius, y - radius, x + radius - 1, y + radius - 1), "black")
    return image


def _qwen_resize(size, factor, least, most):
    """As qwen_vl_utils documents it; written apart from the product's own, to check it."""
    width, height = (max(factor, round(side / factor) * factor) for side in size)
    if width * height > most:
        scale = math.sqrt(size[0] * size[1] / most)
        return tuple(math.floor(side / scale / factor) * factor for side in size)
    if width * height < least:
        scale = math.sqrt(least / (size[0] * size[1]))
        return tuple(math.ceil(side * scale / factor) * factor for side in size)
    return width, height


def _patch_limit(size, patch, edge, patches):
    scale = 1.0
    while max(size) * scale > edge or math.prod(math.ceil(side * scale / patch) for side in size) > patches:
        scale -= 0.005
    return tuple(side * scale for side in size)


def _thousand(size):
    return 1000, 1000


def _patches28(least, most):
    return lambda size: _qwen_resize(size, 28, least, most)


_TOOL_CALL = '<tool_call>{"name": "computer_use", "arguments": {"coordinate": [%(x)d, %(y)d]}}</tool_call>'
_TARS = "Action: click(start_box='(%(x)d,%(y)d)')"
_PLAIN = '{"coordinate": [%(x)d, %(y)d]}'
# Model id: the extent of its coordinates for a picture of some size, and how it writes a point.
FAMILIES = {
    QWEN: (_thousand, _TOOL_CALL),
    "qwen3.5-27b": (_thousand, "Maybe [1, 2].</think>[%(x)d, %(y)d]"),
    "Qwen/Qwen2.5-VL-7B-Instruct": (_patches28(3136, 12845056), _TOOL_CALL),
    UI_TARS: (_patches28(78400, 12845056), _TARS),
    "ByteDance-Seed/UI-TARS-7B-DPO": (_thousand, _TARS),
    "doubao-1.5-ui-tars-250328": (_thousand, "<point>%(x)d %(y)d</point>"),
    "google/gemini-3.1-pro-preview": (_thousand, '[{"point": [%(y)d, %(x)d]}]'),
    "claude-sonnet-4-5": (lambda size: _patch_limit(size, 28, 1568, 1568), _PLAIN),
    "anthropic/claude-sonnet-5": (lambda size: _patch_limit(size, 28, 2576, 4784), _PLAIN),
    "gpt-5.4": (lambda size: _patch_limit(size, 32, 2048, 2500), '{"x": %(x)d, "y": %(y)d}'),
    "Hcompany/Holo1.5-7B": (
        _patches28(3136, 3686400),
        '{"action": "click_absolute", "x": %(x)d, "y": %(y)d}',
    ),
    "Hcompany/Holo2-8B": (_thousand, '{"x": %(x)d, "y": %(y)d}'),
    "GTA1-7B": (_patches28(3136, 8847360), "(%(x)d,%(y)d)"),
    "OpenCUA-7B": (_patches28(3136, 12845056), "pyautogui.click(x=%(x)d, y=%(y)d)"),
    "EvoCUA-8B": (_thousand, "pyautogui.click(x=%(x)d, y=%(y)d)"),
    "MAI-UI-8B": (_thousand, f"<grounding_think>hm</grounding_think><answer>{_PLAIN}</answer>"),
    "UI-Venus-1.5-8B": (_thousand, "[%(x)d,%(y)d]"),
    "GUI-Owl-1.5-8B": (_thousand, _TOOL_CALL),
    "OS-Atlas-Base-7B": (_thousand, "<|box_start|>(%(x)d,%(y)d),(%(x)d,%(y)d)<|box_end|>"),
    "UGround-V1-7B": (_thousand, "(%(x)d, %(y)d)"),
    "z-ai/glm-4.5v": (_thousand, "<|begin_of_box|>[%(x)d, %(y)d, %(x)d, %(y)d]<|end_of_box|>"),
    "doubao-seed-1.6": (_thousand, '{"bbox": [%(x)d %(y)d %(x)d %(y)d]}'),
    "moonshotai/kimi-k2.5": (lambda size: (1, 1), "[%(exact_x).4f, %(exact_y).4f]"),
}


def find_square(request):
    """Translucent marks tint the square and the white around it, but only the square stays dark."""
    image = request.image
    red, green, blue = (np.asarray(band) for band in image.split())
    dark = np.maximum(np.maximum(red, green), blue) < 150
    rows, columns = np.flatnonzero(dark.any(axis=1)), np.flatnonzero(dark.any(axis=0))
    if not len(rows):
        return "There are none."
    extent, form = FAMILIES[request.body["model"]]
    width, height = extent(image.size)
    x = (columns[0] + columns[-1] + 1) / 2 / image.width * width
    y = (rows[0] + rows[-1] + 1) / 2 / image.height * height
    return form % {"x": round(x), "y": round(y), "exact_x": x, "exact_y": y}
