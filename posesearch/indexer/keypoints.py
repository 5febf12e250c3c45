"""Importing another program's poses into a library: those of pictures, or those of a video's frames."""

import hashlib
import logging
import os
from collections.abc import Callable
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from posesearch import media
from posesearch.db.catalog import KEYPOINTS, Catalog
from posesearch.db.inodes import inode_of
from posesearch.errors import Error
from posesearch.indexer.report import Report
from posesearch.indexer.tasks import identify
from posesearch.indexer.tracking.imported import link
from posesearch.media.content import IMPORTED, sample_digest, stamp_of
from posesearch.pose.formats.annotations import read_annotations
from posesearch.pose.formats.video_keypoints import VideoKeypoints, read_video_keypoints
from posesearch.pose.poses import Floats, Ints, Poses
from posesearch.pose.tracks import Shot
from posesearch.refs import format_time, is_file

EXTRA_FRAMES = 3  # decoders differ by a few frames at a video's end
MIN_COVERED = 0.9  # of the video's frames; poses that end earlier get a warning
MIN_INSIDE = 0.5  # the share of necks that must lie in the frame
SAME_SHAPE = 0.02  # by which two aspect ratios may differ, after rounding to whole pixels
PROGRESS_FRAMES = 50
CHECKSUM = "keypoints of {}"  # the setting that tells which poses were imported for a digest

log = logging.getLogger(__name__)


def import_pictures(catalog: Catalog, source: Path) -> Report:
    """Add the pictures of a COCO keypoints file, all or none. The caller holds the indexing lock.

    New poses replace a picture's old ones if it is on disk, or if the same file gave both. Otherwise two
    files may well mean different pictures by one name, such as 0.jpg, and both are kept.

    Raises:
        Error: The file cannot be read or is not valid.
    """
    if source.is_dir():
        raise Error(f"{source} is a folder; name the video that its poses are of, or a COCO keypoints file")
    pictures, report, former, replaced = read_annotations(source), Report(), [], 0
    origin = hashlib.sha256(os.fsencode(source)).hexdigest()
    with catalog.store.writing():
        catalog.record_estimator(KEYPOINTS)
        for picture, people in pictures.items():
            checksum = hashlib.sha256(os.fsencode(picture) + people.points.tobytes()).hexdigest()
            old, on_disk = catalog.files.named(picture), is_file(picture) and os.access(picture, os.R_OK)
            if old and (old.is_intact if on_disk else _checksum(catalog, old.content.digest) == checksum):
                digest = old.content.digest
            else:
                digest = _picture_digest(picture) if on_disk else checksum
                former += [old.file] if old else []
            own_origin = (inode_of(picture) or digest) if on_disk else origin
            file = catalog.files.place(picture, IMPORTED, digest, _picture_info(picture), False, own_origin)
            report.files += 1
            if file.resume_at is None:
                if _checksum(catalog, digest) == checksum:
                    report.skipped.append(picture)
                    continue
                catalog.files.restart(file)
                replaced += 1
            catalog.tracks.add_shot(file.id, Shot.still(people))
            catalog.tracks.advance(file.id, None, None, None)
            catalog.store.insert("settings", name=CHECKSUM.format(digest), value=checksum)
            report.indexed.append(picture)
        catalog.files.drop_edited()
    kept = list(catalog.files.by_id(former).values())
    if kept:
        log.warning(
            "%s gives other poses or pictures for %d of the library's names. Kept both: the earlier ones "
            "are now called like %s",
            *(source.name, len(kept), kept[0].path.name),
        )
    if replaced := replaced + len(former) - len(kept):
        log.warning("Replaced the poses of %d of the pictures in %s", replaced, source.name)
    return report


def _checksum(catalog: Catalog, digest: str) -> str:
    """Return the checksum of a file's imported poses. In format 1 that was the digest itself."""
    return catalog.store.setting(CHECKSUM.format(digest)) or digest


def _picture_digest(picture: Path) -> str:
    """Return what identifies a picture on disk, whatever its poses, so that its verdicts and facts stay."""
    return hashlib.sha256(os.fsencode(picture.name + sample_digest(picture))).hexdigest()


def _picture_info(picture: Path) -> media.MediaInfo:
    """Return a picture's size, which is 0 x 0 if it cannot be read: its poses need no pixels."""
    try:
        return media.MediaInfo(media.probe_media(picture).size)
    except Error:
        return media.MediaInfo((0, 0))


class Timeline(NamedTuple):
    """A video's frames.

    Attributes:
        clock: The time of each frame, and then the video's end.
        cuts: The numbers of the frames that start a shot, and then the number of frames.
        damage: What could not be decoded, if anything.
    """

    clock: Floats
    cuts: list[int]
    damage: str | None


def import_video(catalog: Catalog, source: Path, video: Path, progress: Callable[[Report], None]) -> Report:
    """Add a video with its real shots, and tracks of imported poses. The caller holds the indexing lock.

    Args:
        catalog: The library.
        source: The poses, in any layout that `read_video_keypoints` takes.
        video: The video. Poses that were imported for it before are replaced.
        progress: Called as the video is read. An exception from it stops the import, and nothing is stored.

    Raises:
        Error: Either cannot be read, or the poses do not fit the video.
    """
    if not is_file(video) or media.is_picture(video):
        raise Error(
            f"{video} is not a video; name the video that {source.name} describes, or none for pictures"
        )
    keypoints = read_video_keypoints(source, video)
    stamp, (info, digest) = stamp_of(video), identify(video)
    poses = _displayed(keypoints, source, video, info.size)
    arrays = poses.points, keypoints.frames, keypoints.tracks, keypoints.listed
    checksum = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
    report = Report(files=1, current=video, bytes_due=video.stat().st_size)
    is_known = catalog.files.by_digest(digest) is not None
    if is_known and _checksum(catalog, digest) == checksum:
        catalog.files.place(video, stamp, digest, info, exhaustive=True)
        report.skipped.append(video)
        return report

    timeline = _read_timeline(video, info, report, progress)
    frames = _video_frames(keypoints, source, video, np.rint(timeline.clock[:-1] * info.rate).astype(int))
    poses, tracks, frames = poses[frames >= 0], keypoints.tracks[frames >= 0], frames[frames >= 0]
    step = int(np.median(np.diff(keypoints.listed))) if len(keypoints.listed) > 1 else 1
    with catalog.store.writing():
        catalog.record_estimator(KEYPOINTS)
        file = catalog.files.place(video, stamp, digest, info, exhaustive=True)
        catalog.files.restart(file)
        for first, after in pairwise(timeline.cuts):
            start, end = timeline.clock[[first, after]].tolist()
            shot = catalog.tracks.add_shot(file.id, Shot(start, end, []))
            rows = slice(*np.searchsorted(frames, [first, after]))
            for pieces in link(poses[rows], frames[rows], tracks[rows], step, timeline.clock):
                catalog.tracks.add_track(file.id, shot, pieces)
        catalog.tracks.advance(file.id, None, None, timeline.damage)
        catalog.store.insert("settings", name=CHECKSUM.format(digest), value=checksum)
        catalog.files.drop_edited()
    if is_known:
        log.warning("Replaced the poses of %s with those in %s", video.name, source.name)
    if damage := info.damage or timeline.damage:
        report.failures.append(f"{video} is indexed only in part: {damage}")
        log.error("%s", report.failures[0])
    else:
        report.indexed.append(video)
    return report


def _read_timeline(
    video: Path, info: media.MediaInfo, report: Report, progress: Callable[[Report], None]
) -> Timeline:
    """Decode a whole video in order, as the other program did, for its frames' times and its cuts."""
    from posesearch.indexer.shots.cuts import mark_cuts

    times: list[float] = []
    cuts, damage = [], None
    with closing(media.read_frames(video)) as frames:
        for frame, is_cut in mark_cuts(frames):
            if is_cut or not times:
                cuts.append(len(times))
            if frame.damaged and not damage:
                damage = f"some frames from {format_time(frame.time)} on are broken"
            if len(times) % PROGRESS_FRAMES == 0:
                report.seconds = frame.time
                report.bytes_done = report.bytes_due * min(frame.time / (info.seconds or 1), 1)
                progress(report)
            times.append(frame.time)
    report.seconds, report.bytes_done = info.seconds, report.bytes_due
    return Timeline(np.array([*times, times[-1] + 1 / info.rate]), [*cuts, len(times)], damage)


def _video_frames(keypoints: VideoKeypoints, source: Path, video: Path, ticks: Ints) -> Ints:
    """Return each pose's position among a video's frames, or -1 if it is of none.

    OpenCV counts the frames that it decodes. ffmpeg counts by the clock, repeating a frame where the video
    starts late or has a gap. The last number tells which was done.

    Args:
        keypoints: The poses.
        source: Their file, for messages.
        video: The video, for messages.
        ticks: The time of each of its frames, in frames at its usual rate.
    """
    (first, last), count, all_ticks = keypoints.listed[[0, -1]], len(ticks), ticks[-1] + 1
    base = int(keypoints.counts_from_one or (first > 0 and last in (count, all_ticks)))
    if last - base + 1 == all_ticks != count:
        frames = np.searchsorted(ticks, keypoints.frames - base)
        return np.where(ticks[frames] == keypoints.frames - base, frames, -1)
    if last - base >= count + EXTRA_FRAMES:
        raise Error(
            f"{source} has poses for frame {last}, but {video} has only {count} frames; "
            "name the video that they were estimated on"
        )
    if last + 1 < MIN_COVERED * count:
        log.warning(
            "%s ends at frame %d of the %d in %s. If it was made at a lower frame rate, its times are wrong",
            *(source.name, last, count, video.name),
        )
    return keypoints.frames - base


def _displayed(keypoints: VideoKeypoints, source: Path, video: Path, size: tuple[int, int]) -> Poses:
    """Return the poses in the pixels of the video as displayed, which is `size`.

    Programs that read video with OpenCV see its stored pixels, which need not be square.
    """
    from posesearch.media.containers import open_video

    with open_video(video) as opened:
        stored = size[0] / float(opened.stream.sample_aspect_ratio or 1), size[1]
    seen = keypoints.size or stored
    shapes = np.array([size, stored]) / seen
    if (np.abs(shapes[:, 0] / shapes[:, 1] - 1) > SAME_SHAPE).all():
        raise Error(
            f"{source} describes frames of {seen[0]:g} x {seen[1]:g}, but those of {video} are "
            f"{size[0]} x {size[1]}; name the video that the poses were estimated on"
        )
    poses = Poses(keypoints.poses.points * np.array([*shapes[0], 1, 1], np.float32))
    if (poses.at("neck") <= size).all(1).mean() < MIN_INSIDE:
        raise Error(
            f"most people in {source} lie outside the {size[0]} x {size[1]} frames of {video}; name the "
            'video that they were estimated on, or give that one\'s "width" and "height" in "images"'
        )
    return poses.framed(np.array([0, 0, *size]))
