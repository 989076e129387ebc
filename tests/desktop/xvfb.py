"""A private X server with a window manager, and real applications on it."""

import os
import shlex
import shutil
import signal
import subprocess
import time

import pytest

PROGRAMS = ("Xvfb", "openbox", "xdotool", "xrandr", "xterm", "zenity", "mousepad", "setxkbmap", "dbus-daemon")
BUS_LAUNCHER = "/usr/libexec/at-spi-bus-launcher"
CHROMIUM_FLAGS = """
    --no-first-run --test-type --disable-gpu --disable-quic --disable-background-networking --disable-sync
    --disable-component-update --password-store=basic --force-renderer-accessibility --start-maximized
""".split()


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return outcome


def require(*programs):
    if missing := [name for name in programs if not shutil.which(name)]:
        stop = pytest.fail if os.environ.get("DESKTOP_TESTS") == "required" else pytest.skip
        stop(f"this test needs {', '.join(missing)}")


class Screen:
    def __init__(self, home, size="1280x800"):
        require(*PROGRAMS)
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
        self._server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.display = f":{self._server.stdout.readline().strip()}"
        self._processes, self._home = [], home
        self._environment = {"DISPLAY": self.display, "NO_AT_BRIDGE": "1", "GSETTINGS_BACKEND": "memory"}
        self._environment |= {
            "XDG_CONFIG_HOME": str(home),
            "XDG_DATA_HOME": str(home),
            "HOME": str(home),
            "LC_ALL": "C.UTF-8",
        }
        self._environment["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"
        self.start("openbox", "--startup", f"touch {shlex.quote(str(home / 'ready'))}")
        wait_until((home / "ready").exists)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self._processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            process.stdout.close()
        self._server.terminate()
        self._server.communicate()

    def enable_accessibility(self):
        """Programs started afterwards publish their trees, on a bus of this screen's own."""
        require(BUS_LAUNCHER)
        bus = self.start("dbus-daemon", "--session", "--nofork", "--print-address")
        self._environment |= {
            "DBUS_SESSION_BUS_ADDRESS": bus.stdout.readline().decode().strip(),
            "NO_AT_BRIDGE": "0",
        }
        self._environment |= {"QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1", "ACCESSIBILITY_ENABLED": "1"}
        self._environment |= {
            "XDG_RUNTIME_DIR": str(self._home),
            "GIO_USE_VFS": "local",
            "GTK_USE_PORTAL": "0",
        }
        self.start(BUS_LAUNCHER, "--launch-immediately")
        wait_until(lambda: "unix" in self.run("xprop", "-root", "AT_SPI_BUS"))

    def start(self, *command, **variables):
        """Its output is kept in the process's `stdout`, so it must print little."""
        process = subprocess.Popen(
            command,
            env=os.environ | self._environment | variables,
            start_new_session=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._processes.append(process)
        return process

    def run(self, *command):
        done = subprocess.run(
            list(map(str, command)), env=os.environ | self._environment, capture_output=True
        )
        return done.stdout.decode()

    def open(self, title, *command, at=None, **variables):
        process = self.start(*command, **variables)
        window = wait_until(lambda: self.run("xdotool", "search", "--onlyvisible", "--name", title)).split()[
            0
        ]
        if at:
            self.run("xdotool", "windowmove", window, *at)
        self.settle()
        process.window = window
        return process

    def question(self, title="Question", yes="Save", at=(700, 450)):
        """A GTK dialog that exits with 0 when `yes` is clicked, and with 1 for Cancel."""
        flags = (f"--title={title}", f"--ok-label={yes}", "--cancel-label=Cancel", "--text=Keep the report?")
        return self.open(title, "zenity", "--question", "--width=300", *flags, at=at)

    def entry(self, *flags, title="Entry", at=(100, 100)):
        """A GTK dialog that prints what its field holds when it is accepted."""
        return self.open(title, "zenity", "--entry", f"--title={title}", "--text=Name:", *flags, at=at)

    def browser(self, html, title="Page"):
        require("chromium")
        page = self._home / "page.html"
        page.write_text(f"<!doctype html><meta charset=utf-8><title>{title}</title>{html}", encoding="utf-8")
        flags = [
            f"--user-data-dir={self._home / 'chromium'}",
            *CHROMIUM_FLAGS,
            *["--no-sandbox"] * (os.geteuid() == 0),
        ]
        return self.open(title, "chromium", *flags, f"--app={page.as_uri()}")

    def settle(self):
        from PIL import ImageGrab

        frames = []

        def still():
            time.sleep(0.15)
            frames.append(ImageGrab.grab(xdisplay=self.display).tobytes())
            return len(frames) > 3 and len(set(frames[-3:])) == 1

        wait_until(still)

    @property
    def pointer(self):
        return self.run("xdotool", "getmouselocation").split()[:2]
