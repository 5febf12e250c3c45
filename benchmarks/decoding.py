"""The work before any network runs: probing, decoding, finding cuts, and the frames of 24 thumbnails.

python benchmarks/decoding.py VIDEO...

Times are seconds of CPU on one core. A draft reading, which indexing uses, is compared with a full one.
"""

import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from posesearch import media
from posesearch.indexer.shots.cuts import mark_cuts
from posesearch.media.decoder_pool import DecoderPool

THUMBNAILS, SIDE = 24, 720


def timed(function: Callable, *arguments: object) -> tuple[Any, float]:
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def cuts(path: Path, draft: bool) -> tuple[set[float], float]:
    """The times of the cuts, and the share of the frames that were decoded."""
    marked = [
        (frame.time, frame.decoded, cut) for frame, cut in mark_cuts(media.read_frames(path, draft=draft))
    ]
    return {at for at, _, cut in marked if cut}, np.mean([decoded for _, decoded, _ in marked])


def thumbnails(path: Path, groups: list[list[float]], draft: bool) -> None:
    with closing(DecoderPool()) as decoders:
        for group in groups:
            for frame in media.frames_at(path, group, decoders, draft):
                frame.preview(SIDE)


def main(path: Path) -> None:
    (info, _), seconds = timed(media.probe_and_hash, path)
    print(f"{path.name}, {info.seconds:.0f} s: probing and hashing {seconds:.2f} s")
    (exact, _), full = timed(cuts, path, False)
    (found, decoded), draft = timed(cuts, path, True)
    print(
        f"  decoding, cuts: {full:.2f} s in full, {draft:.2f} s as a draft of {decoded:.0%} of the frames; "
        f"of {len(exact)} cuts {len(exact - found)} lost, {len(found - exact)} new"
    )
    times = sorted(np.random.default_rng(0).uniform(0, info.seconds, THUMBNAILS).tolist())
    singly = [[at] for at in times]
    for name, groups, is_draft in (
        ("singly, in full", singly, False),
        ("singly, as drafts", singly, True),
        ("grouped, as drafts", media.group_times(path, times), True),
    ):
        print(f"  {THUMBNAILS} thumbnails {name}: {timed(thumbnails, path, groups, is_draft)[1]:.2f} s")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for name in sys.argv[1:]:
        main(Path(name))
