"""Warm and cold searches of synthetic libraries, beside exact flat FAISS search and bare imports."""

import sys
import time
from pathlib import Path

import faiss
import numpy as np
import psutil
from processes import POSESEARCH, seconds
from synthetic import Bodies, synthetic_library

from posesearch import Library, Person, load_pose
from posesearch.db.tracks import StoredTracks
from posesearch.demo import write_picture
from posesearch.pose.descriptors import load_descriptor
from posesearch.query.classifiers.classifier import Classifier
from posesearch.query.search import probe_for
from posesearch.query.spec import SearchOptions

OPTIONS = [
    {},
    {"parts": "upper"},
    {"parts": "arms"},
    {"parts": "legs"},
    {"parts": "left-arm"},
    {"mirror": False},
]
LOOKED_UP = 1500  # key poses: the first round of a search for 20 hits
FLAT_UP_TO = 1_000_000  # key poses; ten million would take 7 GB


def benchmark_queries(data: Path, library: Library) -> list[tuple]:
    """Return three poses for each set of options, and three classifiers, each with its options."""
    bodies = Bodies(data, seed=1)
    queries: list[tuple] = [(bodies.person(), options) for options in OPTIONS * 3]
    return queries + [(train_classifier(library, bodies), {}) for _ in range(3)]


def train_classifier(library: Library, bodies: Bodies) -> Classifier:
    """Train a classifier on five noisy copies of one random pose."""
    limbs = bodies.limbs(1) * np.exp(1j * bodies.rng.normal(0, 0.2, (5, 10)))
    examples = bodies.poses(limbs, np.full(5, 4))
    return library.train("pose", [Person(examples, row) for row in range(5)], save=False)


def right_hits(library: Library, query: object, options: dict) -> int:
    """Count the top 20's hits that score within 0.001 of the exact twentieth, or above it."""
    hits = library.query(query, **options)
    exact = library.query(query, top=None, min_score=hits[-1].score - 1e-4, **options)
    return sum(hit.score >= exact[19].score - 0.001 for hit in hits)


def milliseconds(search, *arguments, **options) -> float:
    """Return the wall time of one call."""
    start = time.perf_counter()
    search(*arguments, **options)
    return 1000 * (time.perf_counter() - start)


def warm(data: Path, library: Library, keys: int) -> dict:
    """Measure time, memory and recall of searches in an open library, beside flat FAISS where that fits."""
    queries = benchmark_queries(data, library)
    for query, options in queries:
        library.query(query, **options)
    times, most = [], 0
    for query, options in queries * 3:
        times.append(milliseconds(library.query, query, **options))
        most = max(most, psutil.Process().memory_info().rss)
    result = {"ms": round(np.median(times), 1), "slowest ms": round(max(times), 1), "MB": most // 10**6}
    probes = [
        probe_for(library.catalog, library.make_query(query), SearchOptions(**options))
        for query, options in queries
    ]
    lookup = library.catalog.ann_index("limbs").select().candidates
    result["lookup ms"] = round(np.median([milliseconds(lookup, probe, LOOKED_UP) for probe in probes]), 1)
    result["training ms"] = round(milliseconds(train_classifier, library, Bodies(data, seed=2)))
    result["recall"] = round(
        100 * sum(right_hits(library, *each) for each in queries) / (20 * len(queries)), 1
    )
    named = [load_pose(name) for name in ("hips", "folded", "rest")]
    result["named pose ms"] = [round(milliseconds(library.query, pose), 1) for pose in named]
    result["count ms"] = [round(milliseconds(library.timelines, pose)) for pose in named]
    if keys <= FLAT_UP_TO:
        result["all hits ms"] = round(milliseconds(library.query, named[0], top=None))
        flat = faiss.IndexFlatIP(probes[0].weights.shape[1])
        for tracks in StoredTracks(library.store).batches():
            flat.add(load_descriptor("limbs").describe(tracks.keys))
        result["flat ms"] = round(np.median([milliseconds(flat.search, p.weights, 20) for p in probes]), 1)
        result["ratios"] = {
            "flat FAISS": round(result["flat ms"] / result["ms"], 2),
            "flat FAISS, lookup alone": round(result["flat ms"] / result["lookup ms"], 2),
        }
    return result


def speed(data: Path, out: Path, sizes: tuple[int, ...] = (10_000_000, 1_000_000, 100_000)) -> dict:
    """Measure start-up, and warm and cold searches of a synthetic library of each size in key poses."""
    picture = write_picture(out / "query.png", "hips")
    results: dict = {
        "start": {
            "imports s": seconds([sys.executable, "-c", "import numpy, cv2, faiss, av"], 5),
            "help s": seconds([*POSESEARCH, "--help"], 5),
        }
    }
    for keys in sizes:
        with synthetic_library(data, out / f"{keys}.db", keys) as library:
            cold = seconds([*POSESEARCH, "query", picture, "--db", library.path], 5)
            query = [*POSESEARCH, "query", "--pose", "hips", "--db", library.path]
            commands = {"cold s": cold, "cold --count s": seconds([*query, "--count"], 1)}
            if keys <= FLAT_UP_TO:
                commands["cold --top all s"] = seconds([*query, "--top", "all"], 1)
            results[f"{keys:,}"] = warm(data, library, keys) | commands
    return results
