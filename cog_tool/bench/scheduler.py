"""Runs the cases that a journal lacks: several at once, within a budget, and stopping when all would fail."""

from __future__ import annotations

import asyncio
import dataclasses
import statistics
from collections import deque
from collections.abc import Sequence

from tqdm import tqdm

from cog_tool.bench.attempts import attempt, blank_row, needs_retry, usage_of
from cog_tool.bench.budget import Budget
from cog_tool.bench.cases import Case
from cog_tool.bench.journal import Journal
from cog_tool.bench.lanes import run_in_lanes
from cog_tool.bench.logs import Details
from cog_tool.bench.options import RunOptions
from cog_tool.chain.chain import Chain
from cog_tool.errors import AccessError
from cog_tool.result import Usage

MAX_FAILURES_IN_A_ROW = 8
PIXELS_IN_FLIGHT = 40_000_000  # At four bytes each, this bounds the memory that images take.


class Scheduler:
    def __init__(self, chain: Chain, options: RunOptions, journal: Journal, found_only: bool) -> None:
        self._chain, self._options, self._journal, self._found_only = chain, options, journal, found_only
        model_steps = sum(link.grounder.destination is not None for link in chain.links)
        self._budget = Budget(options.max_cost, 1 if options.protocol == "reg" else model_steps)
        self._failures_in_a_row = 0
        self._model_answered = False
        self.stopped: str | None = None
        self.denied: AccessError | None = None

    async def run(self, cases: Sequence[Case]) -> None:
        waiting = self._unfinished(cases)
        cases = cases[: self._options.limit]
        lanes = self._options.concurrency or _default_concurrency(self._chain, cases)
        hidden = None if self._options.progress else True  # None shows it only on a terminal.
        with tqdm(total=len(cases), initial=len(cases) - len(waiting), unit="case", disable=hidden) as bar:

            def show(ended: int, left: int) -> None:
                bar.set_postfix_str(self._budget.outlook(left), refresh=False)
                bar.update(ended)

            try:
                await run_in_lanes(
                    waiting, self._run_case, lambda running: self._may_start(running, lanes), show
                )
            except AccessError as error:
                self.denied = error
        if waiting and not self.stopped:
            self.stopped = self._budget.why_stopped()

    def _unfinished(self, cases: Sequence[Case]) -> deque[Case]:
        finished = set()
        for row in self._journal.rows(case.id for case in cases):
            self._budget.count(usage_of(row, self._chain.settings.price))
            if not needs_retry(row):
                finished.add(row["id"])
        # Untried cases first, and those on one image together, so that it is read once on the device.
        waiting = (case for case in cases[: self._options.limit] if case.id not in finished)
        return deque(
            sorted(waiting, key=lambda case: (case.id in self._journal, len(case.image), case.image))
        )

    def _may_start(self, running: int, lanes: int) -> bool:
        # One case at a time until a model has answered: a bad key then costs one request.
        return (
            not self.stopped
            and running < (lanes if self._model_answered else 1)
            and self._budget.allows(running)
        )

    async def _run_case(self, case: Case) -> None:
        usage = Usage()
        try:
            row = await attempt(self._chain, case, self._options, self._found_only, usage)
        except (AccessError, asyncio.CancelledError):
            if usage.calls:  # Its earlier steps were paid for.
                cause = {"kind": "provider", "message": "the run stopped during this case"}
                self._record(blank_row(case, self._options) | {"error": cause}, usage)
            raise
        self._budget.count(usage, timed_out=row["seconds"] >= self._chain.settings.timeout)
        self._model_answered |= usage.calls > 0
        if (row["error"] or {}).get("kind") != "provider":
            self._failures_in_a_row *= not usage.calls
        elif case.id not in self._journal:  # A case that failed before says nothing about the provider.
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                self.stopped = f"{MAX_FAILURES_IN_A_ROW} cases in a row failed: {row['error']['message']}"
        self._record(row, usage)

    def _record(self, row: Details, usage: Usage) -> None:
        if row["id"] in self._journal:  # The failed attempt was paid for too.
            usage.add(usage_of(self._journal.read(row["id"]), self._chain.settings.price))
        self._journal.append(row | {"usage": dataclasses.asdict(usage)})


def _default_concurrency(chain: Chain, cases: Sequence[Case]) -> int:
    # An on-device step uses every core, so many cases at once would only queue against their timeouts.
    most = 4 if any(link.grounder.destination is None for link in chain.links) else 12
    typical = statistics.fmean(case.size.pixels if case.size else 1 for case in cases)
    return max(1, min(most, int(PIXELS_IN_FLIGHT / typical)))
