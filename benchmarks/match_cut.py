"""How still the body stays in a match cut, measured by estimating poses again in the written film.

    python benchmarks/match_cut.py LIBRARY.db FOLDER [--top 8] [--hold 1] [--pose hips ...]

For each pose, a supercut is written into FOLDER with and without alignment. The first, middle and last frame
of every clip are measured against the median over the film: the neck in shares of the frame's width, and
the torso in shares of its own length. `--time` only writes the aligned film, and reports time and memory.
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np

import posesearch
from posesearch import media
from posesearch.export import ExportOptions, export_hits
from posesearch.export.cut import plan_cut
from posesearch.export.job import ExportJob
from posesearch.media.reframing import fit_scale


def expected_neck(clip, canvas):
    """Where the hit's person should be in the film, as shares of the frame: it tells them from others."""
    neck = clip.hit.person.pose.at("neck")[0] - np.divide(clip.source.size, 2)
    neck *= fit_scale(clip.source.size, canvas) / np.array(canvas)
    if (reframing := clip.segment.reframing) is None:
        return 0.5 + neck
    zoom, *offset = (
        np.interp(clip.hit.time, reframing.times, v) for v in (reframing.zooms, *reframing.offsets.T)
    )
    return 0.5 + np.array(offset) + zoom * neck * (-1 if reframing.flipped else 1, 1)


def measure(film, hits, options, estimator):
    """Return (N, 2) errors of neck and torso, and the number of frames in which the person was not found."""
    cut = plan_cut(ExportJob(hits, ExportOptions(**options), film.parent))
    size, first, found, missed = media.read_frame(film).size, 0, [], 0
    for clip in cut.clips:
        count, place = clip.segment.frames(cut.rate), expected_neck(clip, cut.canvas) * size
        for frame in (first, first + count // 2, first + count - 1):
            poses = [person.pose for person in posesearch.estimate(film, float(frame / cut.rate), estimator)]
            pose = min(poses, key=lambda pose: np.linalg.norm(pose.at("neck")[0] - place), default=None)
            if pose is None or np.linalg.norm(pose.at("neck")[0] - place) > 0.6 * pose.torso_length[0]:
                missed += 1
            else:
                found.append([*pose.at("neck")[0], pose.torso_length[0]])
        first += count
    found = np.array(found)
    usual = np.median(found, 0)
    necks = np.linalg.norm(found[:, :2] - usual[:2], axis=1) / size[0]
    return np.column_stack([necks, np.abs(found[:, 2] / usual[2] - 1)]), missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pose", nargs="+", default=["hips", "folded", "rest", "pointing"])
    parser.add_argument("--top", type=int, default=8)
    parser.add_argument("--hold", type=float, default=1.0)
    parser.add_argument("--time", action="store_true")
    parser.add_argument("--aligned-only", action="store_true")
    asked = parser.parse_args()
    asked.folder.mkdir(exist_ok=True)
    with posesearch.Library(asked.library) as library:
        searches = {name: library.query(posesearch.load_pose(name), top=asked.top) for name in asked.pose}
        estimator = library.estimator
    for align in (True,) if asked.time or asked.aligned_only else (False, True):
        errors, missed = [], 0
        for name, hits in searches.items():
            film, options = (
                asked.folder / f"{name}{'-aligned' * align}.mp4",
                {"align": align, "hold": asked.hold},
            )
            began = time.perf_counter()
            for remark in export_hits(film, hits, **options).remarks:
                print(f"  {film.name}: {remark}")
            if asked.time:
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                size = media.read_frame(film).size
                print(f"{len(hits)} clips at {size}: {time.perf_counter() - began:.1f} s, peak {peak:.0f} MB")
                continue
            own, lost = measure(film, hits, options, estimator)
            errors, missed = [*errors, *own], missed + lost
        for column, (part, limit) in enumerate([("neck", 0.02), ("torso", 0.05)] if errors else []):
            values = np.array(errors)[:, column]
            print(
                f"{'aligned' if align else 'plain'} {part}: median {np.median(values):.1%}, "
                f"90th percentile {np.quantile(values, 0.9):.1%}, worst {values.max():.1%}; "
                f"{np.mean(values <= limit):.0%} of {len(values)} frames within {limit:.0%} ({missed} missed)"
            )


if __name__ == "__main__":
    main()
