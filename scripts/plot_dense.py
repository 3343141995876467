"""Draws `stiction bench dense --json` as a picture, and prints it as Markdown tables.

    stiction bench dense --json | python3 scripts/plot_dense.py docs/dense.png

It needs Matplotlib (python3-matplotlib).
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from matplotlib import pyplot

PEERS = {"read-once": ":", "cublas": "--"}


class Series(NamedTuple):
    case: str
    device: str
    method: str
    threads: int

    def label(self) -> str:
        return self.method + (f", {self.threads} threads" if self.threads > 1 else "")


Microseconds = dict[Series, dict[int, float]]


def read(lines: Iterable[str]) -> Microseconds:
    times: Microseconds = defaultdict(dict)
    for row in map(json.loads, lines):
        series = Series(row["case"], row["device"], row["method"], row["threads"])
        times[series][row["size"]] = 1e6 * row["seconds"]
    return times


def print_table(times: Microseconds, case: str) -> None:
    rows = {series: by_size for series, by_size in times.items() if series.case == case}
    sizes = sorted({size for by_size in rows.values() for size in by_size})
    print(f"| `{case}` | " + " | ".join(f"{size:,}" for size in sizes) + " |")
    print("| --- |" + " ---: |" * len(sizes))
    for series, by_size in rows.items():
        values = [by_size[size] for size in sizes]
        cells = [f"{value:,.0f}" if value >= 100 else f"{value:#.3g}" for value in values]
        print(f"| {series.device} {series.label()} | " + " | ".join(cells) + " |")
    print()


def draw(times: Microseconds, path: str) -> None:
    figure, panels = pyplot.subplots(1, 2, figsize=(11, 5.2), sharey=True, layout="constrained")
    for panel, (device, title) in zip(panels, [("cuda", "GPU"), ("cpu", "CPU")], strict=True):
        for series, by_size in times.items():
            if series.case == "lcp-f32" and series.device == device:
                style = PEERS.get(series.method, "o-")
                panel.loglog(by_size.keys(), by_size.values(), style, ms=4, label=series.label())
                panel.set_xticks(list(by_size), labels=[f"{size:,}" for size in by_size])
        panel.minorticks_off()
        panel.set(title=title, xlabel="rows")
        panel.tick_params(axis="x", labelsize=8)
        panel.grid(alpha=0.25)
        panel.legend(frameon=False, fontsize=9)
    panels[0].set_ylabel("microseconds a sweep, f32 LCP")
    figure.savefig(path, dpi=100, metadata={"Software": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    picture = parser.parse_args().picture
    times = read(sys.stdin)
    draw(times, picture)
    for case in dict.fromkeys(series.case for series in times):
        print_table(times, case)


if __name__ == "__main__":
    main()
