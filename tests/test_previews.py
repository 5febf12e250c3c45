from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import PIL.Image
from numbered import cards, number_on, write

from posesearch import media
from posesearch.media.content import Content, Copy, stamp_of
from posesearch.web.previews import PreviewCache


def test_expected_frames_after_one_key_frame_are_decoded_in_one_pass(tmp_path, monkeypatch):
    path = write(tmp_path / "a.mp4", cards(100))  # a key frame every 30
    file = SimpleNamespace(digest="d", content=Content("d", (Copy(path, stamp_of(path)),)))
    passes, real = [], media.frames_at
    monkeypatch.setattr(
        media, "frames_at", lambda *given, **more: passes.append(given[1]) or real(*given, **more)
    )
    numbers, previews = [55, 92, 33, 41, 33, 97], PreviewCache(tmp_path / "cache")
    previews.expect([("other film", 1.5), *(("d", number / 25) for number in numbers)])
    with ThreadPoolExecutor(4) as threads:
        made = list(threads.map(lambda number: previews.frame(file, number / 25), numbers))
    previews.decoders.close()
    assert [number_on(np.asarray(PIL.Image.open(each))) for each in made] == numbers
    assert sorted(passes) == [[33 / 25, 41 / 25, 55 / 25], [92 / 25, 97 / 25]]
