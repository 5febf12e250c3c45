"""Times of `tag`, `--where`, `--by`, `audit` and `export` on a synthetic library, and the export's memory.

python benchmarks/study.py DATA library.db KEY_POSES
"""

import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

from synthetic import Bodies, synthetic_library

from posesearch import save_counts


def timed(name: str, work: Callable[[], object], repeats: int = 1) -> None:
    """Print the least time of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    print(f"{name:44} {min(times):8.3f} s", flush=True)


def main(data: Path, path: Path, keys: int) -> None:
    with synthetic_library(data, path, keys) as library, tempfile.TemporaryDirectory() as scratch:
        folder, files, person = Path(scratch), library.files(), Bodies(data, seed=1).person()
        print(
            f"{len(files)} films, {library.info()['poses']:,} poses; one is {files[0].seconds / 3600:.2f} h"
        )
        rows = [f"{file.path.name},{number},{1950 + number % 70}\n" for number, file in enumerate(files)]
        (folder / "films.csv").write_text("".join(["file,number,year\n", *rows]))
        timed("tag", lambda: library.tag(folder / "films.csv"))

        best = {}
        for name, where in {
            "every film": [],
            "half": [f"number<{len(files) / 2}"],
            "one": ["number=0"],
        }.items():
            timed(f"query, where: {name}", lambda where=where: library.query(person, where=where), 3)
            quick, exact = (library.query(person, top=top, where=where)[:20] for top in (20, None))
            best[name] = len({hit.ref for hit in quick} & {hit.ref for hit in exact})
        print(f"of the exact top 20, found: {best}")

        timed("timelines", lambda: library.timelines(person), 2)
        timed("counts, by year:10", lambda: library.counts(person, by="year:10"), 2)
        counts = library.counts(person, by="year:10")
        timed("its figure", lambda: save_counts(folder / "rates.pdf", counts))
        library.train("benchmark", [person])
        timed("audit", lambda: library.audit("benchmark"))
        library.remove_classifier("benchmark")

        timed("table, one film", lambda: library.table(files[0].path))
        for name in ("poses.csv", "poses.json", "openpose/"):
            timed(
                f"export {name}, one film",
                lambda name=name: library.export(f"{folder}/{name}", files[0].path),
            )
        for count in (1, min(3, len(files))):
            tracemalloc.start()
            library.export(folder / "poses.csv", [file.path for file in files[:count]])
            print(f"export's peak memory, {count} films: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
            tracemalloc.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
