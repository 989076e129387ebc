"""The one pooled HTTP client, and the only retry loop."""

from __future__ import annotations

import asyncio
import functools
import json
import random
import time
from collections.abc import Mapping
from typing import Any

import httpx

from cog_tool.errors import AccessError, DeadlineError, ProviderError, RateLimitError, ReplyError
from cog_tool.loop import run_in_background
from cog_tool.models.completions import Completion, Failure, read_response
from cog_tool.models.providers import Endpoint
from cog_tool.result import Usage

MAX_ATTEMPTS = 4
MAX_EMPTY_REPLIES = 2
FIRST_BACKOFF = 0.5
MAX_RESPONSE_BYTES = 4_000_000

# When each rate-limited model may be asked again. All callers in the process wait together.
_cool_until: dict[tuple[str, str | None, str], float] = {}


@functools.cache
def _client(loop: asyncio.AbstractEventLoop) -> httpx.AsyncClient:
    return httpx.AsyncClient(
        timeout=httpx.Timeout(None, connect=10),  # The chain's deadline bounds the rest.
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=60),
        # Pixels meant for this machine must not travel through a proxy.
        mounts=dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]")),
    )


async def complete(endpoint: Endpoint, body: Mapping[str, Any], deadline: float, usage: Usage) -> str:
    """The model's reply. Every completion that may be billed is added to `usage`."""
    try:
        async with asyncio.timeout(deadline - time.monotonic()):
            return await run_in_background(_complete(endpoint, body, deadline, usage))
    except TimeoutError:
        raise DeadlineError(
            f"{body['model']} at {endpoint.destination} did not answer within the timeout"
        ) from None


async def _complete(endpoint: Endpoint, body: Mapping[str, Any], deadline: float, usage: Usage) -> str:
    who = f"{body['model']} at {endpoint.destination}"
    lane = (endpoint.destination, endpoint.key, body["model"])
    content = json.dumps(body).encode()
    attempt = empty_replies = 0
    while True:
        while (wait := _cool_until.get(lane, 0) - time.monotonic()) > 0:
            if time.monotonic() + wait >= deadline:
                raise RateLimitError(
                    f"{who} is rate limited for another {wait:.0f} s, past the timeout", wait
                )
            await asyncio.sleep(wait)
        attempt += 1
        outcome = await _post(endpoint, content)
        wait = FIRST_BACKOFF * 2 ** (attempt - 1) * random.uniform(1, 1.25)
        if isinstance(outcome, Completion):
            usage.add(outcome.usage)
            if outcome.text:
                return endpoint.redact(outcome.text)
            empty_replies += 1
            final = outcome.finish_reason in ("length", "content_filter")
            message = f"{who} sent an empty reply (finish_reason {outcome.finish_reason})"
            error: ProviderError = ReplyError(message, "" if final else None)
            retry = empty_replies < MAX_EMPTY_REPLIES and not final
        else:
            error, retry = _as_error(outcome, who, endpoint), outcome.transient
            wait = outcome.retry_after or wait
            if retry and (outcome.status == 429 or outcome.retry_after):
                _cool_until[lane] = max(_cool_until.get(lane, 0), time.monotonic() + wait)
        if not retry or attempt == MAX_ATTEMPTS or time.monotonic() + wait >= deadline:
            raise error
        await asyncio.sleep(wait)


async def _post(endpoint: Endpoint, content: bytes) -> Completion | Failure:
    headers = {"Content-Type": "application/json"}
    if endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    client = _client(asyncio.get_running_loop())
    try:
        async with client.stream("POST", endpoint.url, content=content, headers=headers) as response:
            received = bytearray()
            async for chunk in response.aiter_bytes():
                received += chunk
                if len(received) > MAX_RESPONSE_BYTES:
                    return Failure(413, f"the response is over {MAX_RESPONSE_BYTES // 10**6} MB")
    except httpx.HTTPError as error:
        return Failure(None, f"{type(error).__name__}: {error}")
    return read_response(response.status_code, response.headers, bytes(received))


def _as_error(failure: Failure, who: str, endpoint: Endpoint) -> ProviderError:
    detail = " ".join(endpoint.redact(failure.detail).split())[:300]
    status = f" with HTTP {failure.status}" if failure.status else ""
    message = f"{who} failed{status}: {detail}"
    if failure.retry_after:
        message += f" (it asks to wait {failure.retry_after:.0f} s)"
    if failure.denies_access:
        if failure.status == 401 and endpoint.provider.key_variable == "DASHSCOPE_API_KEY":
            message += " (DashScope keys work in one region only; see --provider)"
        return AccessError(message)
    return RateLimitError(message, failure.retry_after) if failure.status == 429 else ProviderError(message)
