"""Measure posesearch beside its peers, on an otherwise idle machine. Writes results.json and ratios.png.

python benchmarks/run.py DATA [indexing] [kept] [search] [growth]
"""

import json
import sys
from pathlib import Path

import growth
import indexing
import searching
from matplotlib.figure import Figure

PARTS = {
    "indexing": indexing.speed,
    "kept": lambda data, out: indexing.kept(indexing.Setup(data, out)),
    "search": searching.speed,
    "growth": growth.growth,
}
OUT = Path(__file__).with_name("out")


def plot(results: dict, path: Path) -> None:
    ratios = {
        f"{part} {case} against {peer}": ratio
        for part, cases in results.items()
        for case, figures in cases.items()
        for peer, ratio in figures.get("ratios", {}).items()
    }
    figure = Figure(figsize=(8, 1 + 0.4 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(ratios), list(ratios.values())), fmt="%.1fx", padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xlabel="times as fast as the peer", xmargin=0.16)
    axes.invert_yaxis()
    figure.savefig(path, dpi=120)


def main(data: str, *parts: str) -> None:
    OUT.mkdir(exist_ok=True)
    saved = OUT / "results.json"
    results = json.loads(saved.read_text()) if saved.exists() else {}
    for part in parts or PARTS:
        results[part] = PARTS[part](Path(data), OUT)
        print(part, json.dumps(results[part], indent=2), flush=True)
        saved.write_text(json.dumps(results, indent=2))
    plot(results, OUT / "ratios.png")


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
