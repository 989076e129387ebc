"""Capture labelled screens of the Debian applications in applications.toml.

    apt-get install --no-install-recommends $(/usr/bin/python3 training/screens/desktop.py --packages)
    /usr/bin/python3 training/screens/desktop.py OUTPUT

Run it as root: each launch gets its own namespaces, with no network, and then drops to a throwaway user.
The seed fixes the looks, documents and choices of each launch. A second run skips the finished launches.
"""

import argparse
import contextlib
import hashlib
import json
import shutil
import subprocess
import tempfile
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).parent
USER = "robin"
LAUNCH_SECONDS = 65
# A private /home and /tmp give every launch the same paths and the same display number.
ENTER = f"""mount --bind "$1" /home && mount -t tmpfs tmpfs /tmp && mkdir -m 1777 /tmp/.X11-unix &&
hostname workstation && cd /home &&
exec setpriv --reuid {USER} --regid {USER} --clear-groups --no-new-privs --reset-env \
timeout {LAUNCH_SECONDS} /usr/bin/python3 /home/.code/desktop_visit.py "$2" "$3"
"""
UNSHARE = "unshare --net --ipc --uts --pid --mount-proc --kill-child".split()


def launch(name: str, command: str, number: int, seed: int, output: Path) -> None:
    log = output / "launches" / f"{name}-{number}.log"
    if log.exists():
        return
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        stage = Path(folder)
        stage.chmod(0o755)
        (stage / USER).mkdir()
        shutil.chown(stage / USER, USER, USER)
        (stage / ".code").mkdir()
        for source in HERE.glob("desktop_*.py"):
            shutil.copy(source, stage / ".code")
        with (stage / ".log").open("wb") as messages:
            arguments = [*UNSHARE, "sh", "-c", ENTER, "sh", folder, f"{seed}/{name}/{number}", command]
            subprocess.run(arguments, stdin=subprocess.DEVNULL, stdout=messages, stderr=messages)
        seen = {hashlib.sha256(old.read_bytes()).digest() for old in output.glob(f"{name}-*.png")}
        kept = 0
        for labels in sorted((stage / USER / ".screens").glob("*.json")):
            pixels = labels.with_suffix(".png").read_bytes()
            if hashlib.sha256(pixels).digest() in seen:
                continue
            with contextlib.suppress(json.JSONDecodeError):  # The time limit cut it short.
                screen = {"application": name} | json.loads(labels.read_text())
                (output / f"{name}-{number}{labels.stem}.png").write_bytes(pixels)
                (output / f"{name}-{number}{labels.stem}.json").write_text(json.dumps(screen))
                kept += 1
        log.write_bytes((stage / ".log").read_bytes()[-4000:])
    print(f"{name} launch {number}: {kept} screens in {time.monotonic() - start:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("output", type=Path, nargs="?")
    parser.add_argument("--packages", action="store_true", help="print the Debian packages to install")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--launches", type=int, default=3, help="for each application")
    parser.add_argument("--workers", type=int, default=3)
    parser.add_argument("--minutes", type=float, default=float("inf"), help="start no launch after this")
    parser.add_argument("--only", nargs="+", metavar="APPLICATION")
    options = parser.parse_args()
    listed = tomllib.loads((HERE / "applications.toml").read_text())
    applications = listed["applications"]
    if options.packages:
        support = [package for packages in listed["packages"].values() for package in packages]
        print(*support, *sorted({entry["package"] for entry in applications.values()}))
        return
    if not options.output:
        parser.error("give an output folder")
    if unlisted := set(options.only or []) - set(applications):
        parser.error(f"not in applications.toml: {', '.join(sorted(unlisted))}")
    (options.output / "launches").mkdir(parents=True, exist_ok=True)
    end = time.monotonic() + options.minutes * 60

    def work(job: tuple[int, str]) -> None:
        number, name = job
        if time.monotonic() < end:
            launch(name, applications[name]["command"], number, options.seed, options.output)

    # Breadth first: a crawl that is cut short still has every application.
    jobs = [(n + 1, name) for n in range(options.launches) for name in options.only or applications]
    # This fails if the name is taken, so the account that is deleted below is always ours.
    subprocess.run(["useradd", "--no-create-home", "--shell", "/bin/bash", USER], check=True)
    try:
        with ThreadPoolExecutor(options.workers) as pool:
            list(pool.map(work, jobs))
    finally:
        subprocess.run(["userdel", USER])


if __name__ == "__main__":
    main()
