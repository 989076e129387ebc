import asyncio
import json
import shlex
import threading
import time

import pytest

from cog_tool import Desktop, DesktopError, InputError, NotActedError, locate
from cog_tool.chain.views import choose_region
from cog_tool.desktop import mouse
from cog_tool.desktop.capture import capture
from cog_tool.desktop.guards import Permit, Spot
from cog_tool.geometry import Frame, Size
from tests.conftest import BIN, cog_tool
from tests.desktop.xvfb import wait_until
from tests.model_server import completion, failure


def untouched(dialog):
    time.sleep(0.3)
    return dialog.poll() is None


def pointing_at(point):
    """A reply for the whole 1280x800 screen."""
    return f"[{point.x / 1.28:.1f}, {point.y / 0.8:.1f}]"


def confirming(point):
    """The same point, in the close-up around it."""
    x, y = Frame(choose_region("zoom", Size(1280, 800), [point]), Size(1000, 1000)).to_inner(point)
    return f"[{x:.1f}, {y:.1f}]"


def test_clicks_a_button_and_nothing_else(x11):
    dialog = x11.question()
    with Desktop() as desktop:
        with pytest.raises(NotActedError) as refusal:
            desktop.click("Save As")
        assert refusal.value.result.status != "found"
        assert desktop.click("Save", dry_run=True).status == "found"
        assert untouched(dialog)
        desktop.click("the Save button")
    assert dialog.wait(10) == 0


def test_a_title_is_not_a_button(x11):
    dialog = x11.question(title="Save", yes="Proceed")
    with pytest.raises(NotActedError):
        Desktop().click("Save")
    assert untouched(dialog)


def test_twins_are_ambiguous_until_a_window_is_named(x11):
    first, second = x11.question("Draft", at=(100, 100)), x11.question("Final - Reports")
    with pytest.raises(NotActedError) as refusal:
        Desktop().click("Save")
    assert (refusal.value.result.status, len(refusal.value.result.candidates)) == ("ambiguous", 2)
    with pytest.raises(DesktopError, match="no visible window is called 'Fina'"):
        Desktop().click("Save", window="Fina")
    Desktop().click("Save", window="final")
    assert second.wait(10) == 0
    assert untouched(first)


@pytest.mark.parametrize("disowned", [False, True], ids=["own window known", "own window unknown"])
@pytest.mark.parametrize("button", ["Save", "Proceed"])
def test_a_command_typed_in_a_terminal_never_clicks_itself(x11, tmp_path, button, disowned):
    dialog = x11.question(yes=button)
    status = tmp_path / "status"
    # As under tmux or ssh, the disowned command cannot tell which window it was typed in.
    launcher = "env -u WINDOWID setsid -f" if disowned else ""
    inner = f'sleep 0.3; {shlex.quote(str(BIN / "cog-tool"))} "$@"; echo $? > {status}'
    (tmp_path / "rc").write_text(
        f"PS1='$ '; cog-tool() {{ {launcher} sh -c {shlex.quote(inner)} sh \"$@\"; }}"
    )
    terminal = ("xterm", "-T", "shell", "-fa", "DejaVu Sans Mono", "-fs", "11", "-geometry", "60x10")
    x11.open("shell", *terminal, "-e", "bash", "--rcfile", tmp_path / "rc", at=(20, 20))
    before = x11.pointer
    x11.run("xdotool", "type", 'cog-tool click "Save"\n')
    outcome = wait_until(lambda: status.exists() and status.read_text().strip(), 90)
    if button == "Save":
        assert (outcome, dialog.wait(10)) == ("0", 0)
    else:
        assert (outcome, x11.pointer) == ("1", before)
        assert untouched(dialog)


def test_the_callers_window_is_searched_only_by_name(x11, tmp_path):
    command = f"{shlex.quote(str(BIN / 'cog-tool'))} locate Deploy"
    script = (
        f"printf '\\n  Deploy\\n'; sleep 1; {command} >/dev/null; a=$?; {command} --window shell >/dev/null"
    )
    x11.open(
        "shell",
        "xterm",
        "-T",
        "shell",
        "-fa",
        "Mono",
        "-e",
        "sh",
        "-c",
        f"{script}; echo $a $? > {tmp_path}/out",
    )
    output = tmp_path / "out"
    assert wait_until(lambda: output.exists() and output.read_text().split(), 90) == ["1", "0"]


def test_a_window_does_not_include_its_programs_other_windows(x11, tmp_path):
    for name in ("under.txt", "over.txt"):
        (tmp_path / name).touch()
    x11.open(
        "over.txt",
        "mousepad",
        "--disable-server",
        "-o",
        "window",
        tmp_path / "under.txt",
        tmp_path / "over.txt",
    )
    for name in ("under.txt", "over.txt"):
        x11.run("xdotool", "search", "--name", name, "windowmove", 100, 100, "windowactivate", "--sync")
    x11.settle()
    assert locate("the File menu", window="over.txt").status == "found"
    assert locate("the File menu", window="under.txt").status == "not_found"


def test_monitors_and_regions_share_one_coordinate_space(x11):
    x11.run("xrandr", "--setmonitor", "left", "640/170x800/210+0+0", "screen")
    x11.run("xrandr", "--setmonitor", "right", "640/170x700/190+640+0", "none")
    x11.question()
    whole = locate("Save").point
    assert whole.x > 700
    for scope in ({"monitor": 2}, {"region": (690, 400, 900, 300)}, {"window": "Question"}):
        assert locate("Save", **scope).point == pytest.approx(whole, abs=3)
    assert locate("Save", monitor=1).status == "not_found"
    with pytest.raises(InputError, match="numbered 1 to 2"):
        locate("Save", monitor=3)
    with pytest.raises(DesktopError, match="not on any monitor"):
        Desktop().click(point=(900, 750))


@pytest.mark.parametrize("mode", ["single", "dual", "triple"])
def test_unmeasured_modes_act_only_when_a_close_up_agrees(x11, server, chain, mode):
    dialog = x11.question()
    save = locate("Save").point
    calls = ("single", "dual", "triple").index(mode) + 1
    server.play(*[pointing_at(save)] * calls, "[100, 100]")
    with pytest.raises(NotActedError, match="ambiguous"):
        Desktop(chain(mode)).click("keep it")
    assert untouched(dialog)
    server.play(*[pointing_at(save)] * calls, confirming(save))
    result = Desktop(chain(mode)).click("keep it")
    assert (result.usage.calls, result.steps[-1].marks, dialog.wait(10)) == (calls + 1, (), 0)


def test_degraded_and_unsure_results_are_not_acted_on(x11, server, chain):
    dialog = x11.question()
    save = locate("Save").point
    server.play(pointing_at(save), failure(400))
    with pytest.raises(NotActedError, match="degraded"):
        Desktop(chain("dual")).click("keep it")
    server.play(pointing_at(save), confirming(save))
    with pytest.raises(NotActedError, match=r"needs 0\.9"):
        Desktop(chain(min_confidence=0.9)).click("keep it")
    assert untouched(dialog)


def test_a_target_that_moved_is_not_clicked(x11, server, chain):
    dialog = x11.question()
    save, before = locate("Save").point, x11.pointer

    def move_then_confirm(request):
        x11.run("xdotool", "windowmove", dialog.window, 850, 450)  # Cancel now lies where Save was.
        x11.settle()
        return confirming(save)

    server.play(pointing_at(save), move_then_confirm)
    with pytest.raises(DesktopError, match="moved or changed"):
        Desktop(chain()).click("keep it")
    assert x11.pointer == before
    assert untouched(dialog)


def test_a_model_that_points_at_the_request_finds_nothing(x11, server, chain):
    x11.open(
        "chat",
        "xterm",
        "-T",
        "chat",
        "-fa",
        "Mono",
        "-e",
        "sh",
        "-c",
        "echo; echo please click Save; sleep 99",
    )
    echo = locate("please").candidates[0].point
    server.play(pointing_at(echo), confirming(echo))
    with pytest.raises(NotActedError, match="not found"):
        Desktop(chain()).click("Save")


def test_nothing_is_clicked_after_cancellation(x11, server, chain):
    dialog = x11.question()
    save = locate("Save").point
    server.play(pointing_at(save), completion(confirming(save), delay=1))

    async def cancel_midway():
        task = asyncio.create_task(Desktop(chain()).aclick("keep it"))
        await asyncio.to_thread(wait_until, lambda: len(server.requests) == 2)
        task.cancel()
        await asyncio.sleep(2)

    asyncio.run(cancel_midway())
    cancelled = threading.Event()
    cancelled.set()
    for deadline, event in ((time.monotonic() + 9, cancelled), (time.monotonic() - 1, threading.Event())):
        with pytest.raises(DesktopError, match="cancelled or ran out of time"):
            mouse.click(Permit(deadline, cancelled=event), Spot(capture(), save))
    assert untouched(dialog)


def test_nothing_is_clicked_unless_the_pointer_arrives(x11):
    from Xlib import X

    from cog_tool.desktop.system import open_system

    dialog = x11.question()
    save = locate("Save").point
    with open_system() as system:
        cage = system._display.screen().root.create_window(
            50, 50, 20, 20, 0, X.CopyFromParent, override_redirect=1
        )
        cage.map()
        cage.grab_pointer(False, 0, X.GrabModeAsync, X.GrabModeAsync, cage, X.NONE, X.CurrentTime)
        with pytest.raises(DesktopError, match="the pointer is at"):
            mouse.click(Permit(time.monotonic() + 9), Spot(capture(), save))
    assert untouched(dialog)


def test_a_pointer_in_the_corner_stops_the_click(x11):
    dialog = x11.question()
    x11.run("xdotool", "mousemove", 0, 0)
    done = cog_tool("click", "Save")
    assert (done.returncode, done.stdout) == (3, "")
    assert "fail-safe" in done.stderr
    x11.run("xdotool", "mousemove", 200, 200)
    assert json.loads(cog_tool("click", "Save", "--json").stdout)["clicked"] is True
    assert dialog.wait(10) == 0


def test_without_a_screen_the_error_says_what_to_do(monkeypatch):
    with pytest.raises(DesktopError, match="DISPLAY is not set"):
        locate("Save")
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    with pytest.raises(DesktopError, match="Wayland"):
        Desktop().click("Save")
