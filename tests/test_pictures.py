import re
import struct
import zlib

import numpy as np
import PIL.Image
import PIL.ImageOps
import pillow_heif
import pytest
from numbered import card, number_on

from posesearch.errors import Error
from posesearch.media import is_picture, probe_media, read_frame, read_frames

CARD = card(0b0110100101)


def shown(path):
    frame = read_frame(path)
    assert probe_media(path).size == frame.size
    assert frame.image.dtype == np.uint8 and frame.image.flags.c_contiguous
    return frame.image


def difference(image, expected):
    assert image.shape == expected.shape
    return np.abs(image.astype(int) - expected).mean()


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "avif", "heic"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_comes_upright_in_every_format(tmp_path, suffix, orientation):
    pillow_heif.register_heif_opener()
    stored = PIL.Image.fromarray(CARD)
    stored.getexif()[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)  # the turn that undoes it
    stored = PIL.Image.fromarray(np.asarray(PIL.ImageOps.exif_transpose(stored)))
    (exif := PIL.Image.Exif())[0x0112] = orientation
    stored.save(path := tmp_path / f"a.{suffix}", exif=exif.tobytes())
    assert difference(shown(path), CARD) < 6


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        ("CMYK", "a.jpg"),
        ("CMYK", "a.tif"),
        ("LAB", "a.tif"),
        ("P", "a.png"),
        ("P", "a.gif"),
        ("RGBA", "a.webp"),
    ],
)
def test_other_colour_modes_show_the_same(tmp_path, mode, name):
    PIL.Image.fromarray(CARD).convert(mode, palette=PIL.Image.Palette.ADAPTIVE).save(tmp_path / name)
    assert is_picture(tmp_path / name)
    assert difference(shown(tmp_path / name), CARD) < 6


@pytest.mark.parametrize(
    ("white", "kind", "name"),
    [
        (255, "u1", "a.png"),
        (65535, "u2", "a.png"),
        (65535, ">u2", "a.tif"),
        (4095, "u2", "a.tif"),
        (1, "f4", "a.tif"),
    ],
)
def test_grey_of_any_depth_shows_the_same(tmp_path, white, kind, name):
    PIL.Image.fromarray((CARD[..., 0] / 255 * white).astype(kind)).save(tmp_path / name)
    assert difference(shown(tmp_path / name), CARD[..., [0, 0, 0]]) < 1


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_a_black_figure_on_a_clear_ground_is_shown_on_white(tmp_path, mode):
    pixels = np.zeros((40, 40, 4), np.uint8)
    pixels[10:30, 10:30, 3] = 255
    PIL.Image.fromarray(pixels).convert(mode).save(tmp_path / "a.png")
    assert difference(shown(tmp_path / "a.png"), 255 - pixels[..., [3, 3, 3]]) < 1


@pytest.mark.parametrize(("size", "name"), [((6001, 4003), "a.jpg"), ((30_000, 400), "a.png")])
def test_a_very_large_or_wide_picture_is_reduced_in_proportion(tmp_path, size, name):
    PIL.Image.fromarray(card(421, size)).save(tmp_path / name, compress_level=1)
    frame = read_frame(tmp_path / name)
    height, width = frame.image.shape[:2]
    assert frame.size == size
    assert (width * height, width / height) == pytest.approx((1920 * 1080, size[0] / size[1]), rel=0.005)
    assert difference(frame.image, card(421, (width, height))) < 3
    assert frame.thumbnail.shape[1] == 128


@pytest.mark.parametrize("name", ["really-a-png.jpg", "no suffix", "100%d.PNG"])
def test_a_picture_is_known_by_its_content(tmp_path, name):
    PIL.Image.fromarray(card(7)).save(tmp_path / name, "PNG")
    assert [(frame.time, number_on(frame.image)) for frame in read_frames(tmp_path / name)] == [(0, 7)]


@pytest.mark.parametrize("side", [12_000, 100_000])
def test_a_picture_past_the_pixel_limit_is_refused_from_its_header(tmp_path, side):
    PIL.Image.new("L", (1, 1)).save(path := tmp_path / "a.png")
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    for reader in (probe_media, read_frame):
        with pytest.raises(Error, match=r"limit.*scale it down"):
            reader(path)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "avif", "heic", "bmp"])
@pytest.mark.parametrize("share", [0, 0.02, 0.7])
def test_a_cut_off_picture_is_refused_in_one_line(tmp_path, suffix, share):
    share = min(share, 0.2) if suffix == "jpg" else share  # within its header
    pillow_heif.register_heif_opener()
    PIL.Image.fromarray(CARD).save(path := tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(Error, match=r"\A.*(is empty|is no picture|cut off or damaged).*\Z"):
        read_frame(path)


def photograph(path, **options):
    """A JPEG with grain, so that its bytes are spread as a photograph's are."""
    grain = np.random.default_rng(0).integers(-12, 12, (480, 640, 3))
    PIL.Image.fromarray((card(421, (640, 480)) + grain).clip(0, 255).astype(np.uint8)).save(path, **options)
    return path.read_bytes()


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("lost", [1, 2, 60])
def test_a_jpeg_without_its_last_bytes_is_the_clean_picture(tmp_path, options, lost):
    (path := tmp_path / "b.jpg").write_bytes(photograph(tmp_path / "a.jpg", **options)[:-lost])
    assert difference(shown(path), shown(tmp_path / "a.jpg")) <= (0.1 if lost > 2 else 0)
    assert probe_media(path).damage is None and not read_frame(path).damaged


def test_a_cut_off_jpeg_gives_what_is_there_and_says_how_much(tmp_path):
    content = photograph(tmp_path / "a.jpg")
    (path := tmp_path / "b.jpg").write_bytes(content[: len(content) * 6 // 10])
    assert difference(shown(path)[:240], shown(tmp_path / "a.jpg")[:240]) == 0
    assert re.fullmatch(r"it is cut off: only [56]\d% of the picture can be read", probe_media(path).damage)
    content = photograph(tmp_path / "a.jpg", progressive=True)
    path.write_bytes(content[: len(content) // 10])
    assert number_on(shown(path)) == 421 and "cut off" in probe_media(path).damage


def test_a_jpeg_with_a_phones_own_data_after_its_end_is_whole(tmp_path):
    (path := tmp_path / "b.jpg").write_bytes(photograph(tmp_path / "a.jpg") + b"MotionPhoto_Data" * 99)
    assert probe_media(path).damage is None
