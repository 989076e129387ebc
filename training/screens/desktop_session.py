"""One throwaway desktop: a seeded look, made-up documents, an X server and what it shows."""

import contextlib
import mmap
import os
import random
import shutil
import sqlite3
import subprocess
import time
import wave
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont, ImageOps
from Xlib import XK, X, display, error
from Xlib.ext import xtest
from Xlib.protocol import event

Box = tuple[int, int, int, int]

LIGHT_GTK = "Adwaita Adwaita Arc Greybird Numix Materia-light-compact Breeze Yaru Menta TraditionalOk".split()
DARK_GTK = "Adwaita-dark Arc-Dark Greybird-dark Materia-dark-compact Breeze-Dark Yaru-dark".split()
LIGHT_ICONS = "Adwaita breeze breeze Papirus Tango gnome oxygen mate elementary-xfce Yaru".split()
DARK_ICONS = "breeze-dark breeze-dark Papirus-Dark elementary-xfce-dark Yaru-dark oxygen gnome".split()
FONTS = ["DejaVu Sans", "Liberation Sans", "Cantarell", "Noto Sans", "Open Sans", "Roboto"]
FRAMES = "Clearlooks Clearlooks-3.4 Clearlooks-Olive Onyx Bear2 Natura Mikachu Arc Numix Greybird".split()
SIZES = [(1280, 800)] * 5 + [(1600, 900)] * 4 + [(1920, 1080), (1366, 768)]
WORDS = """budget harbour meeting garden invoice summer project travel recipe report draft archive orchard
client museum schedule winter survey bridge letter market design review season river contract studio
lecture island account workshop journal delivery forecast library station concert sample valley""".split()


def phrase(rng: random.Random, words: int) -> str:
    return " ".join(rng.sample(WORDS, words)).capitalize()


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def picture(rng: random.Random) -> Image.Image:
    """Soft blobs of colour: enough of a photograph to fill a viewer."""
    seeds = Image.frombytes("RGB", (5, 4), rng.randbytes(60))
    return ImageOps.posterize(seeds.resize((800, 560), Image.BICUBIC), rng.choice([3, 8, 8]))


def make_documents(folder: Path, rng: random.Random) -> dict[str, str]:
    """Fill `folder`, and return the paths that commands name as {txt}, {png} and so on."""
    kinds = "txt old c csv html tex rtf svg png jpg pdf wav zip db".split()
    paths = {kind: folder / f"{'-'.join(rng.sample(WORDS, 2))}.{kind}" for kind in kinds}
    for name in rng.sample(WORDS, rng.randint(2, 7)):
        (folder / name.capitalize()).mkdir(parents=True)
    lines = [phrase(rng, rng.randint(4, 11)) + "." for _ in range(rng.randint(12, 40))]
    rows = [(phrase(rng, 2), rng.choice(WORDS), rng.randint(1, 900)) for _ in lines]
    texts = {
        "txt": "\n".join(lines),
        "old": "\n".join(line if rng.random() < 0.8 else phrase(rng, 5) for line in lines),
        "c": "".join(f"/* {a} */\nint {b}_{c}(int n)\n{{\n    return n * {c};\n}}\n\n" for a, b, c in rows),
        "csv": "Name,Kind,Amount\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows),
        "html": "<html>\n<body>\n" + "".join(f"<p>{line}</p>\n" for line in lines) + "</body>\n</html>",
        "tex": "\\documentclass{article}\n" + "".join(f"\\section{{{s[:12]}}}\n{s}\n" for s in lines),
        "rtf": "{\\rtf1 " + "\\par ".join(lines) + "}",
        "svg": '<svg xmlns="http://www.w3.org/2000/svg" width="900" height="600">'
        + "".join(f'<circle cx="{c}" cy="{c * 7 % 600}" r="50" fill="#{c:03}"/>' for _, _, c in rows)
        + "</svg>",
    }
    for kind, text in texts.items():
        write(paths[kind], text)
    picture(rng).save(paths["png"], compress_level=1)
    picture(rng).save(paths["jpg"])
    page = Image.new("RGB", (620, 870), "white")
    font = ImageFont.truetype("DejaVuSerif.ttf", 12)
    ImageDraw.Draw(page).text((40, 50), "\n".join(lines), "black", font, spacing=8)
    page.save(paths["pdf"], save_all=True, append_images=[page, page])
    with wave.open(str(paths["wav"]), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"\x80" * 400_000)
    with zipfile.ZipFile(paths["zip"], "w") as archive:
        for kind in texts:
            archive.write(paths[kind], paths[kind].name)
    with contextlib.closing(sqlite3.connect(paths["db"])) as database, database:
        for table in rng.sample(WORDS, 4):
            database.execute(f"create table {table} (name text, kind text, amount integer)")
            database.executemany(f"insert into {table} values (?, ?, ?)", rows)
    return {"folder": str(folder)} | {kind: str(path) for kind, path in paths.items()}


def qt_palette(rng: random.Random) -> str:
    """A dark qt5ct colour scheme, in the order of QPalette's roles."""
    window, base = rng.choice([("353535", "242424"), ("2a2e32", "1b1e20"), ("3c3f41", "2b2b2b")])
    accent = rng.choice(["2a82da", "3daee9", "d9662b"])

    def colours(text: str) -> str:
        roles = [text, window, "555555", "484848", "191919", "282828", text, "ffffff", text, base, window]
        roles += ["111111", accent, "ffffff", accent, accent, window, base, window, text, "909090"]
        return ", ".join(f"#ff{colour}" for colour in roles)

    states = {"active": "eeeeee", "inactive": "eeeeee", "disabled": "808080"}
    return "[ColorScheme]\n" + "".join(f"{state}_colors={colours(text)}\n" for state, text in states.items())


def make_look(home: Path, rng: random.Random, scale: int) -> dict[str, str]:
    """Write the settings of GTK, Qt and Openbox, and return the variables that go with them."""
    config = home / ".config"
    dark = rng.random() < 0.35
    theme = rng.choice(DARK_GTK if dark else LIGHT_GTK)
    icons = rng.choice(DARK_ICONS if dark else LIGHT_ICONS)
    font, points = rng.choice(FONTS), rng.choice([9, 10, 10, 11])
    toolbar = rng.choice(["ICONS", "ICONS", "BOTH_HORIZ", "BOTH"])
    pictures = rng.randint(0, 1)
    common = f"[Settings]\ngtk-theme-name={theme}\ngtk-icon-theme-name={icons}\n"
    common += f"gtk-font-name={font} {points}\ngtk-enable-animations=0\ngtk-cursor-blink=0\n"
    common += f"gtk-application-prefer-dark-theme={int(dark)}\n"
    common += "gtk-decoration-layout=:minimize,maximize,close\n"
    write(config / "gtk-4.0/settings.ini", common)
    common += f"gtk-toolbar-style=GTK_TOOLBAR_{toolbar}\n"
    common += f"gtk-menu-images={pictures}\ngtk-button-images={pictures}\n"
    write(config / "gtk-3.0/settings.ini", common)
    write(home / ".gtkrc-2.0", f'gtk-theme-name="{theme}"\ngtk-icon-theme-name="{icons}"\n')
    write(config / "qt5ct/dark.conf", qt_palette(rng))
    write(
        config / "qt5ct/qt5ct.conf",
        f"[Appearance]\nstyle={rng.choice(['Fusion'] * 3 + ['Breeze'] * 3 + ['Windows'])}\n"
        f"icon_theme={icons}\ncustom_palette={str(dark).lower()}\n"
        f"color_scheme_path={config}/qt5ct/dark.conf\n"
        f'[Fonts]\ngeneral="{font},{points},-1,5,50,0,0,0,0,0"\n'
        f'fixed="DejaVu Sans Mono,{points},-1,5,50,0,0,0,0,0"\n'
        f"[Interface]\ncursor_flash_time=0\ntoolbutton_style={rng.choice([0, 0, 2, 3])}\n"
        f"dialog_buttons_have_icons={pictures * 2}\n",
    )
    scheme = Path(f"/usr/share/color-schemes/Breeze{'Dark' if dark else 'Light'}.colors")
    write(config / "kdeglobals", f"{scheme.read_text()}\n[Icons]\nTheme={icons}\n")
    write(config / "breezerc", "[Style]\nAnimationsEnabled=false\n")
    title_fonts = "".join(
        f'<font place="{place}"><name>{font}</name><size>{points * scale}</size><weight>bold</weight></font>'
        for place in ("ActiveWindow", "InactiveWindow")
    )
    write(
        config / "openbox/rc.xml",
        f'<openbox_config xmlns="http://openbox.org/3.4/rc"><theme><name>{rng.choice(FRAMES)}</name>'
        f"<titleLayout>{rng.choice(['NLIMC', 'LIMC'])}</titleLayout>{title_fonts}</theme></openbox_config>",
    )
    return {
        "GDK_SCALE": str(scale),
        "QT_SCALE_FACTOR": str(scale),
        "ADW_DEBUG_COLOR_SCHEME": "prefer-dark" if dark else "default",
    }


# The standard bus would start indexers, portals and volume monitors, which only cost time.
BUS = """<busconfig><type>session</type><listen>unix:tmpdir={runtime}</listen>
<servicedir>{runtime}</servicedir><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""
ENVIRONMENT = {
    "DISPLAY": ":1",
    "LANG": "C.UTF-8",
    "QT_QPA_PLATFORMTHEME": "qt5ct",
    "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
    "QT_XCB_GL_INTEGRATION": "none",
    "GSK_RENDERER": "cairo",
    "GTK_MODULES": "gail:atk-bridge",
    "GSETTINGS_BACKEND": "keyfile",
    "GIO_USE_VFS": "local",
    "SHELL": "/bin/bash",
}


@dataclass
class Window:
    """A window that is on the screen, in pixels."""

    frame: Box
    client: Box
    popup: bool
    title: str
    handle: Any
    title_bar: list[Box] = field(default_factory=list)  # Its icon, label and buttons, left to right.
    actions: tuple[str, ...] = ()


class Desktop:
    """Xvfb, Openbox and the buses. They end with the PID namespace that the crawl runs them in."""

    def __init__(self, home: Path, rng: random.Random) -> None:
        self.scale = 2 if rng.random() < 0.08 else 1
        self.size = (2560, 1600) if self.scale == 2 else rng.choice(SIZES)
        runtime = Path("/tmp/runtime")
        runtime.mkdir(mode=0o700)
        os.environ.update(ENVIRONMENT | make_look(home, rng, self.scale), XDG_RUNTIME_DIR=str(runtime))
        shutil.copy("/etc/skel/.bashrc", home)
        screen = f"{self.size[0]}x{self.size[1]}x24"
        server = f"Xvfb :1 -screen 0 {screen} -dpi 96 -fbdir {runtime} -nocursor -extension GLX -noreset"
        self.first_line(f"{server} -displayfd 1")
        write(runtime / "bus.conf", BUS.format(runtime=runtime))
        shutil.copy("/usr/share/dbus-1/services/org.xfce.Xfconf.service", runtime)
        bus = f"dbus-daemon --config-file {runtime}/bus.conf --print-address"
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = self.first_line(bus)
        subprocess.Popen(["openbox"])
        subprocess.run(["gsettings", "set", "org.gnome.desktop.interface", "toolkit-accessibility", "true"])
        subprocess.Popen(["/usr/libexec/at-spi-bus-launcher", "--launch-immediately", "--a11y=1"])
        self.x = display.Display()
        self.root = self.x.screen().root
        with (runtime / "Xvfb_screen0").open("rb") as file:
            self.pixels = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        time.sleep(0.5)
        shade = rng.choice([60, 120, 230])
        subprocess.run(["xsetroot", "-solid", "#" + "".join(f"{rng.randrange(shade):02x}" for _ in "rgb")])

    @staticmethod
    def first_line(command: str) -> str:
        server = subprocess.Popen(command.split(), stdout=subprocess.PIPE, text=True)
        return server.stdout.readline().strip()

    def screenshot(self) -> Image.Image:
        length = self.size[0] * self.size[1] * 4  # The pixels end the XWD file.
        return Image.frombytes("RGB", self.size, self.pixels[-length:], "raw", "BGRX")

    def value(self, window: Any, name: str) -> Any:
        found = window.get_full_property(self.x.get_atom(name), X.AnyPropertyType)
        return found.value if found else ()

    def box(self, window: Any) -> Box:
        size, corner = window.get_geometry(), self.root.translate_coords(window, 0, 0)
        return corner.x, corner.y, corner.x + size.width, corner.y + size.height

    @staticmethod
    def drawn_children(window: Any) -> list[Any]:
        children = []
        for child in window.query_tree().children:
            with contextlib.suppress(error.XError):
                facts = child.get_attributes()
                if facts.map_state == X.IsViewable and facts.win_class == X.InputOutput:
                    children.append(child)
        return children

    def windows(self) -> list[Window]:
        """The windows on the screen, back to front."""
        clients = set(self.value(self.root, "_NET_CLIENT_LIST"))
        found = []
        for top in self.drawn_children(self.root):
            with contextlib.suppress(error.XError):  # It closed while we looked.
                frame = self.box(top)
                if frame[2] <= 0 or frame[2] - frame[0] < 12:
                    continue
                client = next((child for child in top.query_tree().children if child.id in clients), None)
                found.append(self.managed(top, client) if client else Window(frame, frame, True, "", top))
        return found

    def managed(self, top: Any, client: Any) -> Window:
        title = bytes(self.value(client, "_NET_WM_NAME")).decode(errors="replace")
        window = Window(self.box(top), self.box(client), False, title, client)
        # Openbox makes an X window of each part of the title bar, so their boxes are exact.
        for part in self.drawn_children(top) if window.client[1] - window.frame[1] > 10 else []:
            if part != client and self.box(part)[3] <= window.client[1]:
                # The rest are resize grips: thin, or as high as the bar.
                boxes, bar = sorted(map(self.box, self.drawn_children(part))), self.box(part)
                window.title_bar += [
                    b for b in boxes if b[2] - b[0] > 8 and b[3] - b[1] > 8 and bar[0] < b[0] < b[2] < bar[2]
                ]
        allowed = self.value(client, "_NET_WM_ALLOWED_ACTIONS")
        names = {"Minimize": "MINIMIZE", "Maximize": "MAXIMIZE_HORZ", "Close": "CLOSE"}
        window.actions = tuple(
            n for n, a in names.items() if self.x.get_atom(f"_NET_WM_ACTION_{a}") in allowed
        )
        return window

    def tell(self, window: Window, message: str, *data: int) -> None:
        """Ask the window manager for something, as EWMH describes."""
        request = event.ClientMessage(
            window=window.handle, client_type=self.x.get_atom(message), data=(32, [*data, 0, 0, 0, 0, 0][:5])
        )
        self.root.send_event(request, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        self.x.sync()

    def close(self, window: Window) -> None:
        self.tell(window, "_NET_CLOSE_WINDOW")

    def place(self, window: Window, rng: random.Random) -> None:
        """Maximise the window, or float it at a random size."""
        if rng.random() < 0.5 and window.client[2] - window.client[0] > 560 * self.scale:
            both = [self.x.get_atom(f"_NET_WM_STATE_MAXIMIZED_{way}") for way in ("HORZ", "VERT")]
            self.tell(window, "_NET_WM_STATE", 1, *both)
            return
        now = (window.client[2] - window.client[0], window.client[3] - window.client[1])
        size = [
            int(min(max(side * rng.uniform(1, 1.4), limit * 0.4), limit * 0.92)) // 2 * 2
            for side, limit in zip(now, self.size, strict=True)
        ]
        corner = [
            rng.randint(0, max(0, full - part - 50)) for full, part in zip(self.size, size, strict=True)
        ]
        self.tell(window, "_NET_MOVERESIZE_WINDOW", 0xF01, *corner, *size)

    def point(self, x: int, y: int) -> None:
        xtest.fake_input(self.x, X.MotionNotify, x=x, y=y)
        self.x.sync()

    def click(self, box: Box) -> None:
        self.point((box[0] + box[2]) // 2, (box[1] + box[3]) // 2)
        for action in (X.ButtonPress, X.ButtonRelease):
            time.sleep(0.05)
            xtest.fake_input(self.x, action, 1)
            self.x.sync()

    def press(self, *keys: str) -> None:
        codes = [self.x.keysym_to_keycode(XK.string_to_keysym(key)) for key in keys]
        for action, order in ((X.KeyPress, codes), (X.KeyRelease, codes[::-1])):
            for code in order:
                xtest.fake_input(self.x, action, code)
        self.x.sync()
