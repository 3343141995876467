"""Runs clang-tidy on C++ sources in parallel, and skips those that have passed unchanged.

clang-tidy spends seconds on every file. So a pass is remembered in
~/.cache/stiction/tidy, under a hash of everything that could change the verdict.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stiction" / "tidy"
GCC_HEADERS = subprocess.check_output(["g++", "-print-file-name=include"], text=True).strip()
CLANG_TIDY = [
    # From this version on, it skips the libraries' headers, which halves its time.
    "clang-tidy-22",
    "--quiet",
    # Highway would otherwise include the same source again for each instruction set.
    "--extra-arg=-DHWY_COMPILE_ONLY_STATIC",
    f"--extra-arg=-idirafter{GCC_HEADERS}",  # for omp.h
    "--extra-arg=-Wno-unknown-warning-option",  # The flags are GCC's.
    "--extra-arg=-Wno-deprecated-declarations",  # in libstdc++ 12; the build reports our own
]


@dataclass(frozen=True)
class Unit:
    """A translation unit, and how a build compiles it."""

    source: Path
    build: Path
    command: str

    def members(self) -> list[Path]:
        """Our sources in it: those that a unity build has gathered, or else the one."""
        if not self.source.is_relative_to(self.build):
            return [self.source]
        return [Path(name) for name in re.findall(r'#include "(.*)"', self.source.read_text())]

    def settings(self) -> list[Path]:
        """The files that configure clang-tidy for its sources, the nearest first."""
        candidates = [folder / ".clang-tidy" for folder in self.members()[0].parents]
        return [path for path in candidates if path.is_file()]

    def inputs(self) -> list[Path]:
        """The source, every header that it includes, and the settings that apply to it."""
        words = shlex.split(self.command)
        listing = [*words[: words.index("-o")], "-M", "-MG", str(self.source)]
        rule = subprocess.check_output(listing, cwd=self.build, text=True)
        included = [self.build / name for name in shlex.split(rule.replace("\\\n", " "))[1:]]
        return [path for path in included if path.is_file()] + self.settings()

    def fingerprint(self) -> str:
        """The same in any clone of the repository."""
        digest = hashlib.sha256(str([CLANG_TIDY, self.command]).replace(str(ROOT), "").encode())
        for path in self.inputs():
            digest.update(path.read_bytes().replace(bytes(ROOT), b""))
        return digest.hexdigest()

    def passes(self) -> bool:
        """Prints the findings, if there are any."""
        record = PASSES / self.fingerprint()
        if record.exists():
            return True
        settings = f"--config-file={self.settings()[0]}"
        command = [*CLANG_TIDY, settings, "-p", str(self.build), str(self.source)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout or result.stderr, end="", flush=True)
            return False
        record.touch()
        return True


def read_units(builds: list[Path]) -> dict[Path, Unit]:
    """Each source's unit, from the first build that compiles it."""
    units: dict[Path, Unit] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text()):
            unit = Unit(Path(entry["file"]).resolve(), build.resolve(), entry["command"])
            for source in unit.members():
                units.setdefault(source.resolve(), unit)
    return units


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, action="append", required=True)
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()

    known = read_units(arguments.build)
    units = set()
    for source in arguments.sources:
        if source.resolve() in known:
            units.add(known[source.resolve()])
        else:
            print(f"{source}: skipped, since no build here compiles it")

    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        largest_first = sorted(units, key=lambda unit: -len(unit.members()))
        verdicts = list(pool.map(Unit.passes, largest_first))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
