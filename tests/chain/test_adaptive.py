import pytest

from benchmarks.replay import replay
from cog_tool.chain.verdicts import RIGHT_WHEN_AGREED, RIGHT_WHEN_NOT_AGREED
from tests.conftest import SAMPLE
from tests.model_server import screen

EDITOR = SAMPLE / "images" / "mousepad_dark.png"
BLANK = screen((2000, 2000))
MIDDLE, ABSENT = "[500, 500]", "Not found."


def test_a_sure_local_answer_costs_no_call(server, chain):
    assert chain(None).locate("the Document menu", EDITOR).status == "found"
    assert server.requests == []


def test_a_model_point_in_the_local_box_stops_and_is_not_moved(server, chain):
    server.play("[267, 144]")
    result = chain(None, local_confidence=1).locate("the Document menu", EDITOR)
    assert (result.status, result.point, result.usage.calls) == ("found", (513, 156), 1)


def test_a_model_cannot_outvote_an_on_device_find(server, chain):
    server.play("[800, 800]", "[460, 450]")
    result = chain(None, local_confidence=1).locate("the Document menu", EDITOR)
    assert (result.status, result.point, result.usage.calls) == ("ambiguous", None, 1)
    assert (result.candidates[0].label, result.candidates[1].point) == ("Document", (1536, 864))


def test_a_close_up_may_settle_on_the_local_box(server, chain):
    server.play("[300, 144]", "[390, 203]")
    result = chain(None, local_confidence=1).locate("the Document menu", EDITOR)
    assert (result.status, result.usage.calls, result.candidates[0].label) == ("found", 2, "Document")


def test_a_likely_local_guess_beats_a_model_that_contradicts_itself(server, chain):
    server.play("[300, 144]", "[900, 900]")
    result = chain(None, local_confidence=1).locate("the Document menu", EDITOR)
    assert (result.status, result.usage.calls, result.candidates[0].label) == ("ambiguous", 2, "Document")


def test_two_independent_looks_that_agree_are_found(server, chain):
    server.play(MIDDLE, "[465, 465]")
    result = chain(None).locate("x", BLANK)
    assert (result.status, result.point, result.confidence) == ("found", (1005, 1005), 0.84)
    assert (result.steps[2].view, result.steps[2].marks) == ((540, 540, 1540, 1540), ())


def test_a_small_image_is_not_shown_the_same_way_twice(server, chain):
    server.play(MIDDLE)
    chain(None).locate("x", screen((640, 480)))
    assert [request.image.size for request in server.requests[:2]] == [(640, 480), (1120, 832)]


@pytest.mark.parametrize("size", [(640, 480), (800, 600), (1280, 800), (3840, 2160)])
def test_a_model_that_always_answers_the_middle_is_not_believed(server, chain, size):
    server.play(MIDDLE)
    assert chain(None).locate("x", screen(size)).status == "ambiguous"


def test_late_agreement_is_ambiguous(server, chain):
    server.play(MIDDLE, "[692, 460]", "[384, 500]")
    result = chain(None).locate("x", BLANK)
    assert (result.status, result.point, result.confidence) == ("ambiguous", None, 0.66)
    assert [each.point for each in result.candidates] == [(1000, 1000), (1232, 1000)]
    assert result.steps[3].marks == ((1000, 1000), (1232, 1000))
    assert "may be wrong" in server.requests[2].prompt


def test_it_gives_up_after_three_calls(server, chain):
    server.play(MIDDLE, "[900, 900]", "[100, 900]", "[900, 100]")
    result = chain(None).locate("x", BLANK)
    assert (result.status, result.usage.calls, len(result.candidates)) == ("ambiguous", 3, 3)


@pytest.mark.parametrize(("third", "status"), [(ABSENT, "not_found"), (MIDDLE, "ambiguous")])
def test_an_empty_crop_sends_it_back_to_the_whole_screen(server, chain, third, status):
    server.play(MIDDLE, ABSENT, third)
    result = chain(None).locate("x", BLANK)
    assert (result.status, result.steps[3].view) == (status, (0, 0, 2000, 2000))


def test_a_model_that_names_two_places_is_ambiguous(server, chain):
    server.play('[{"point_2d": [100, 100]}, {"point_2d": [500, 500]}]')
    assert {chain(mode).locate("x", BLANK).status for mode in ("single", "dual", "adaptive")} == {"ambiguous"}


@pytest.mark.parametrize("mode", ["local", "single", "dual", "triple", "adaptive"])
def test_an_absent_target_is_not_found_in_every_mode(server, chain, mode):
    result = chain(mode).locate("the black square", BLANK)
    assert (result.status, result.point, result.candidates) == ("not_found", None, [])
    assert len(server.requests) == (mode != "local")


def test_recorded_runs(shared):
    runs = [replay(path) for path in sorted((shared / "recorded").glob("*.json"))]
    assert len(runs) == 2
    for cases in runs:
        assert sum(case.right for case in cases) / len(cases) >= 0.715
        assert sum(case.calls for case in cases) / len(cases) <= 2.5
    longer = [case for path in (shared / "recorded").glob("*.json") for case in replay(path, most_calls=4)]
    for confidence in (*RIGHT_WHEN_AGREED.values(), RIGHT_WHEN_NOT_AGREED[4]):
        outcomes = [case.right for case in longer if case.confidence == confidence]
        assert sum(outcomes) / len(outcomes) == pytest.approx(confidence, abs=0.01)
