"""The one chain runner. It works in the screenshot's pixels and converts only at the edges."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from PIL.Image import Image

from cog_tool.chain.marks import FEEDBACK
from cog_tool.chain.plans import Step
from cog_tool.chain.verdicts import Look, Verdict, judge_agreement, judge_confirmation, judge_last
from cog_tool.chain.views import choose_region, cut, wanted_size
from cog_tool.config import Settings
from cog_tool.errors import AccessError, ProviderError, ReplyError
from cog_tool.geometry import Box, Frame, Point, Size
from cog_tool.grounder import Answer, Grounder, Question
from cog_tool.images import Shot
from cog_tool.result import Candidate, Result, StepRecord, Usage

MAX_CANDIDATES = 5


@dataclass(frozen=True)
class Link:
    step: Step
    grounder: Grounder


@dataclass
class Run:
    """One search for one target."""

    target: str
    shot: Shot
    settings: Settings
    deadline: float
    usage: Usage = field(default_factory=Usage)
    _looks: list[Look] = field(default_factory=list)
    _records: list[StepRecord] = field(default_factory=list)
    _last_view: tuple[Frame, Image] | None = None

    async def execute(self, links: Sequence[Link], stop: str, confirm: bool = False) -> Result:
        """With `confirm`, an answer that has no confidence gets one from an unmarked close-up."""
        verdict = Verdict("not_found", ())
        try:
            for link in links:
                await self._look(link)
                if stop == "agreement":
                    verdict = judge_agreement(self._looks, self.settings.local_confidence)
                else:
                    verdict = judge_last(self._looks)
                if verdict.settled:
                    break
            if confirm and verdict.status == "found" and verdict.confidence is None:
                await self._look(Link(Step(view="zoom"), link.grounder))
                verdict = judge_confirmation(verdict, self._looks[-1])
        except ProviderError as error:
            if isinstance(error, AccessError) or not self._model_has_pointed or verdict.status == "not_found":
                raise
            return self._result(verdict, degraded=f"step {len(self._records)} failed: {error}")
        return self._result(verdict)

    async def _look(self, link: Link) -> None:
        step, grounder = link.step, link.grounder
        size = Size(*self.shot.image.size)
        points = self._earlier_points()
        # After a crop that did not hold the target, go back to the whole screen.
        lost = bool(self._looks) and self._looks[-1].cropped and self._looks[-1].best is None
        view = "screen" if lost or not points else step.view
        region = choose_region(view, size, points)
        frame = Frame(region, grounder.input_size(wanted_size(view, region, size)))
        feedback = FEEDBACK[step.feedback]
        marks = feedback.shown([point for point in points if region.contains(point)])
        shown_marks = [frame.to_inner(point) for point in marks]
        cropped = view == "zoom" or region != size.box
        started = time.monotonic()
        question = Question(
            self.target,
            frame.size,
            lambda: feedback.draw(self._view(frame), shown_marks),
            self.deadline,
            cropped,
            feedback.references(shown_marks),
            self.settings.hint,
            self.settings.answer == "box",
            self.usage,
            lambda: self.shot.nodes_in(frame),
        )
        try:
            answer = await grounder.ground(question)
        except ProviderError as error:
            self._record(
                link, frame, marks, started, None, error.reply if isinstance(error, ReplyError) else None
            )
            raise
        answer = replace(answer, candidates=tuple(_mapped(each, frame) for each in answer.candidates))
        self._looks.append(Look(answer, step.grounder == "local", cropped, prompted=bool(marks)))
        self._record(link, frame, marks, started, answer, answer.raw_reply)

    def _view(self, frame: Frame) -> Image:
        """The paper's steps all see one view, so the last is kept."""
        if self._last_view is None or self._last_view[0] != frame:
            self._last_view = frame, cut(self.shot.image, frame)
        return self._last_view[1]

    @property
    def _model_has_pointed(self) -> bool:
        return any(look.best and not look.on_device for look in self._looks)

    def _earlier_points(self) -> list[Point]:
        """Oldest first. Once a model has pointed, an unsure on-device guess is no longer a rival."""
        return [
            look.best.point
            for look in self._looks
            if look.best
            and not (self._model_has_pointed and look.on_device and look.answer.status != "found")
        ]

    def _record(
        self,
        link: Link,
        frame: Frame,
        marks: Sequence[Point],
        started: float,
        answer: Answer | None,
        raw: str | None,
    ) -> None:
        record = StepRecord(
            grounder=link.grounder.name,
            destination=link.grounder.destination,
            view=Box(*self.shot.frame.box_to_outer(frame.region).whole),
            image_size=frame.size,
            feedback=link.step.feedback if marks else "none",
            marks=tuple(map(self._public_point, marks)),
            status=answer.status if answer else "error",
            point=self._public_point(answer.candidates[0].point) if answer and answer.candidates else None,
            raw_reply=raw,
            seconds=round(time.monotonic() - started, 4),
        )
        self._records.append(record)

    def _public_point(self, point: Point) -> Point:
        return self.shot.region.nearest_pixel(self.shot.frame.to_outer(point))

    def _result(self, verdict: Verdict, degraded: str | None = None) -> Result:
        candidates = [
            replace(
                each,
                point=self._public_point(each.point),
                box=each.box and Box(*self.shot.frame.box_to_outer(each.box).whole),
            )
            for each in verdict.candidates[:MAX_CANDIDATES]
        ]
        result = Result(
            verdict.status,
            confidence=verdict.confidence,
            candidates=candidates,
            steps=self._records,
            degraded=degraded,
            usage=self.usage,
        )
        if verdict.status != "found":
            return result
        best = candidates[0]
        x, y = Frame(self.shot.bounds, Size(1, 1)).to_inner(best.point)
        return replace(
            result, point=best.point, box=best.box, point_normalized=Point(round(x, 6), round(y, 6))
        )


def _mapped(candidate: Candidate, frame: Frame) -> Candidate:
    box = candidate.box and frame.box_to_outer(candidate.box)
    return replace(candidate, point=frame.to_outer(candidate.point), box=box)
