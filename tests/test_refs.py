from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch.errors import Error
from posesearch.media import TIME_TOLERANCE
from posesearch.refs import Ref, format_time, parse_ref, parse_time


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("movie.mp4").touch()
    return tmp_path.resolve()


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("83", 83), ("83.5", 83.5), ("1:23.5", 83.5), ("00:01:23,500", 83.5), ("90:00", 5400), (".5", 0.5)],
)
def test_times_are_read_in_every_spelling(text, seconds):
    assert parse_time(text) == seconds


@pytest.mark.parametrize("text", ["", "-3", "1:75", "1:60:00", "0:01:23:12", "nan", "1e3", "1.5:00"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(Error, match="is not a time"):
        parse_time(text)


def test_times_are_printed_as_a_player_shows_them():
    printed = [format_time(seconds) for seconds in (0, 10, 83.5, 59.9996, 3723.0404)]
    assert printed == ["0:00", "0:10", "1:23.5", "1:00", "1:02:03.04"]


@pytest.mark.parametrize("name", ["movie.mp4", "offline.mp4", "me@home/take #2 @ 5.mp4"])
@pytest.mark.parametrize(
    ("suffix", "parts"),
    [("", ()), ("#2", (None, None, (2,))), ("@1:23.5", (83.5,)), ("@83-1:26#1+3", (83, 86, (1, 3)))],
)
def test_a_ref_parses_whether_or_not_its_file_is_there(folder, name, suffix, parts):
    assert parse_ref(name + suffix) == Ref(folder / name, *parts)


@pytest.mark.parametrize("name", ["movie.mp4@12", "movie.mp4#1", "movie.mp4@1#0"])
def test_an_existing_file_whose_name_looks_like_a_ref_is_that_file(folder, name):
    Path(name).touch()
    assert parse_ref(name) == Ref(folder / name)
    assert parse_ref(f"{name}#2") == Ref(folder / name, numbers=(2,))
    assert parse_ref(f"{name}@3#2") == Ref(folder / name, 3, numbers=(2,))


def test_the_home_folder_is_expanded(folder):
    assert parse_ref("~/a.png").path == Path.home().resolve() / "a.png"
    assert parse_ref("~no such user.png").path == folder / "~no such user.png"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names no file"),
        ("movie.mp4@soon", "'soon' is not a time"),
        ("movie.mp4@", "is not a time"),
        ("movie.mp4@-5", "'-5' is not a time"),
        ("movie.mp4@9-3", "ends before it starts"),
        ("movie.mp4@3#0", "numbered from 1"),
        ("movie.mp4@3#1+1", "one person twice"),
        ("movie.mp4@3#left", "'left' is not a person's number"),
        ("movie.mp4#1@3", "write movie.mp4@3#1"),
    ],
)
def test_a_mistyped_ref_names_its_mistake(folder, text, cause):
    with pytest.raises(Error, match=cause):
        parse_ref(text)


@settings(derandomize=True, deadline=None)
@given(
    st.text("a1 @#%-:é舞", max_size=8),
    st.floats(0, 1e6),
    st.lists(st.integers(1, 99), max_size=2, unique=True),
)
def test_a_printed_ref_pastes_back_to_the_same_frame(name, time, numbers):
    ref = Ref(Path(f"{name}.mp4").resolve(), time, None, tuple(numbers))
    pasted = parse_ref(str(ref))
    assert (pasted.path, pasted.end, pasted.numbers) == (ref.path, None, ref.numbers)
    assert abs(pasted.start - time) < TIME_TOLERANCE
