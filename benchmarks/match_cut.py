"""How still the body stays in a match cut, measured by estimating poses again in the written film.

    python benchmarks/match_cut.py LIBRARY.db FOLDER [--top 8] [--hold 1] [--pose hips ...]

For each pose, a supercut is written into FOLDER with and without alignment. The first, middle and last frame
of every clip are measured against the median over the film: the neck in shares of the frame's width, and
the torso in shares of its own length. "noise" is how far the estimator differs from the library in the
original frames, which no alignment can beat.

`--time` only writes the aligned film, and reports time and memory.
"""

import argparse
import resource
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import posesearch
from posesearch import media
from posesearch.export import ExportOptions, export_hits
from posesearch.export.cut import plan_cut
from posesearch.export.job import ExportJob
from posesearch.media.reframing import fit_scale
from posesearch.pose.poses import Poses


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


def pose_near(path, time, neck, estimator):
    """The pose whose neck lies at a place in a frame, or None."""
    poses = [person.pose for person in posesearch.estimate(path, time, estimator)]
    pose = min(poses, key=lambda pose: np.linalg.norm(pose.at("neck")[0] - neck), default=None)
    return pose if pose and np.linalg.norm(pose.at("neck")[0] - neck) < 0.6 * pose.torso_length[0] else None


def errors_of(pose, neck, torso, width):
    if pose is None:
        return np.nan, np.nan
    return np.linalg.norm(pose.at("neck")[0] - neck) / width, abs(pose.torso_length[0] / torso - 1)


def measure_film(film, hits, options, estimator):
    """The errors of neck and torso in three frames of each clip; NaN where the person was not found."""
    cut = plan_cut(ExportJob(hits, ExportOptions(**options), film.parent))
    size, first, poses = media.read_frame(film).size, 0, []
    for clip in cut.clips:
        count, neck = clip.segment.frames(cut.rate), expected_neck(clip, cut.canvas) * size
        frames = (first, first + count // 2, first + count - 1)
        poses += [pose_near(film, float(frame / cut.rate), neck, estimator) for frame in frames]
        first += count
    found = Poses.join([pose for pose in poses if pose])
    neck, torso = np.median(found.at("neck"), 0), np.median(found.torso_length)
    return [errors_of(pose, neck, torso, size[0]) for pose in poses]


def measure_noise(hits, estimator):
    """The same errors between each hit's stored pose and a new estimate in that very frame."""
    errors = []
    for hit in hits:
        neck, torso = hit.person.pose.at("neck")[0], hit.person.pose.torso_length[0]
        pose = pose_near(hit.path, hit.time, neck, estimator)
        errors.append(errors_of(pose, neck, torso, media.read_frame(hit.path).size[0]))
    return errors


def report(name, errors):
    for values, part, limit in zip(np.transpose(errors), ("neck", "torso"), (0.02, 0.05), strict=True):
        found = values[~np.isnan(values)]
        print(
            f"{name} {part}: median {np.median(found):.1%}, worst {found.max():.1%}; "
            f"{np.mean(found <= limit):.0%} of {len(found)} frames within {limit:.0%} "
            f"({len(values) - len(found)} missed)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pose", nargs="+", default=["hips", "folded", "rest", "pointing"])
    parser.add_argument("--top", type=int, default=8)
    parser.add_argument("--hold", type=float, default=1.0)
    parser.add_argument("--time", action="store_true")
    asked = parser.parse_args()
    asked.folder.mkdir(exist_ok=True)
    with posesearch.Library(asked.library) as library:
        searches = {name: library.query(posesearch.load_pose(name), top=asked.top) for name in asked.pose}
        estimator = library.estimator
    if asked.time:
        for hits in searches.values():  # a small library has fewer hits than are asked for
            hits[:] = islice(cycle(list(hits)), asked.top)
    for align in (True,) if asked.time else (False, True):
        errors, options = [], {"align": align, "hold": asked.hold}
        for name, hits in searches.items():
            film = asked.folder / f"{name}{'-aligned' * align}.mp4"
            began, busy = time.perf_counter(), time.process_time()
            for remark in export_hits(film, hits, **options).remarks:
                print(f"  {film.name}: {remark}")
            if asked.time:
                print(
                    f"{len(hits)} clips at {media.read_frame(film).size}: "
                    f"{time.perf_counter() - began:.1f} s, "
                    f"{time.process_time() - busy:.1f} s of processor time, "
                    f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB"
                )
            else:
                errors += measure_film(film, hits, options, estimator)
        if errors:
            report("aligned" if align else "plain", errors)
    if not asked.time:
        report("noise", [error for hits in searches.values() for error in measure_noise(hits, estimator)])


if __name__ == "__main__":
    main()
