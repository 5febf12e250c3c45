import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import av
import numpy as np
import pytest
from numbered import cards, number_on, write

from posesearch import Error, media
from posesearch.demo.scenes import Actor, Shot, write_film
from posesearch.media.decoder_pool import DecoderPool


def test_a_pooled_video_gives_the_same_frames_and_is_opened_less_often(demo_film, monkeypatch):
    times = [8.3, 1.0, 9.96, 0.0, 4.44, 4.4, 0.04, 7.0, 2.5, 9.0, 6.1, 3.3]
    expected = [media.read_frame(demo_film.path, time) for time in times]
    openings, real = [], av.open
    monkeypatch.setattr(av, "open", lambda *given, **options: openings.append(1) or real(*given, **options))
    with closing(DecoderPool()) as decoders, ThreadPoolExecutor(2) as threads:
        frames = list(threads.map(lambda time: media.read_frame(demo_film.path, time, decoders), times))
    assert [frame.time for frame in frames] == [frame.time for frame in expected]
    assert all(np.array_equal(a.image, b.image) for a, b in zip(frames, expected, strict=True))
    assert len(openings) <= len(times) / 2


def test_a_replaced_or_overrun_video_is_not_read_from_the_pool(demo_film, tmp_path):
    path = shutil.copy(demo_film.path, tmp_path / "film.mp4")
    with closing(DecoderPool()) as decoders:
        assert media.read_frame(path, 0.5, decoders).size == (640, 360)
        with pytest.raises(Error, match="only 0:10 long"):
            media.read_frame(path, 11, decoders)
        assert media.read_frame(path, 0.5, decoders).size == (640, 360)
        write_film(path, [Shot([Actor("hips")])], size=(320, 180))
        assert media.read_frame(path, 0.5, decoders).size == (320, 180)


def test_a_draft_preview_looks_like_the_frame_and_leaves_full_readings_exact(tmp_path):
    path = write(tmp_path / "a.mp4", cards(12, (1280, 720)))
    with closing(DecoderPool()) as decoders:
        draft, full = (media.read_frame(path, 0.3, decoders, draft) for draft in (True, False))
    assert number_on(draft.preview(320)) == 7
    assert np.abs(draft.preview(320) - full.image[2::4, 2::4].astype(int)).mean() < 2
    assert draft.preview(5000).shape == (720, 1280, 3)
    assert np.array_equal(full.image, media.read_frame(path, 0.3).image)
