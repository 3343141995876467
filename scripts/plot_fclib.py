"""Draws `stiction bench fclib --json` as performance profiles, and prints it as Markdown tables.

    stiction bench fclib --data DIR --json | python3 scripts/plot_fclib.py docs/fclib.png

It needs Matplotlib (python3-matplotlib).
"""

import argparse
import json
import math
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterable

from matplotlib import pyplot

OURS = "stiction"
PEER = "siconos"
STEPS = "step-"  # These cases have another tolerance and other methods.

# By problem and its contacts, and then by method. A miss takes for ever.
Seconds = dict[tuple[str, int], dict[str, float]]


def read(lines: Iterable[str]) -> Seconds:
    times: Seconds = defaultdict(dict)
    for row in map(json.loads, lines):
        if row["case"].startswith(STEPS):
            continue
        seconds = row["seconds"] if row["solved"] else math.inf
        times[row["case"], row["size"]][row["method"]] = seconds
    return times


def milliseconds(seconds: float) -> str:
    if math.isinf(seconds):
        return "miss"
    return f"{1e3 * seconds:,.0f}" if seconds >= 0.01 else f"{1e3 * seconds:#.2g}"


def print_table(times: Seconds) -> None:
    print("| Problem | Contacts | `auto`, ms | Best of Siconos, ms | Which | Ratio |")
    print("| --- | ---: | ---: | ---: | --- | ---: |")
    ratios = []
    for (name, contacts), own in times.items():
        peers = [(own[method], method) for method in own if method.startswith(PEER)]
        seconds, peer = min(peers, default=(math.inf, ""))
        ratio = seconds / own[OURS]
        compared = 0 < ratio < math.inf
        if compared:
            ratios.append(ratio)
        cells = [name, f"{contacts:,}", milliseconds(own[OURS]), milliseconds(seconds)]
        cells.append(peer.removeprefix(PEER + "-").upper() if math.isfinite(seconds) else "")
        cells.append(f"{ratio:.1f}" if compared else "")
        print("| " + " | ".join(cells) + " |")
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"\nGeometric mean over the {len(ratios)} that both solve: {mean:.2f}")


def ratios_to_fastest(times: Seconds, method: str) -> list[float]:
    solved = [own for own in times.values() if math.isfinite(own[method])]
    return sorted(own[method] / min(own.values()) for own in solved)


def draw(times: Seconds, path: str) -> None:
    profiles = {method: ratios_to_fastest(times, method) for method in next(iter(times.values()))}
    end = 2 * max((ratios[-1] for ratios in profiles.values() if ratios), default=1)
    figure, panel = pyplot.subplots(figsize=(9, 4.8), layout="constrained")
    for method, ratios in profiles.items():
        panel.step(
            [1, *ratios, end],
            [*range(len(ratios) + 1), len(ratios)],
            "--" if method.startswith(PEER) else "-",
            where="post",
            linewidth=3 if method == OURS else 1.3,
            label=method + (" (auto)" if method == OURS else ""),
        )
    panel.set(xscale="log", xlim=(1, end), xlabel="time, over that of the fastest method")
    panel.set(ylim=(0, len(times) + 0.5), ylabel=f"problems solved to 1e-8, of {len(times)}")
    panel.set_yticks(range(0, len(times) + 1, max(1, len(times) // 6)))
    panel.grid(alpha=0.25)
    panel.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    figure.savefig(path, dpi=100, metadata={"Software": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    picture = parser.parse_args().picture
    times = read(sys.stdin)
    if not times:
        parser.error("standard input holds no rows")
    draw(times, picture)
    print_table(times)


if __name__ == "__main__":
    main()
