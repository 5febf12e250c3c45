"""The one way to name a moment: `FILE[@TIME[-TIME]][#N[+M]]`."""

import os.path
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from posesearch.errors import Error

_TIME = re.compile(r"(?:(?:(\d{1,5}):)?(\d{1,7}):)?(\d{1,9}(?:[.,]\d*)?|[.,]\d+)")
_NUMBERS = re.compile(r"(.+)#(\d{1,9}(?:\+\d{1,9})?)", re.DOTALL)
_TIMES = re.compile(r"[\d:.,\- ]*")


@dataclass(frozen=True)
class Ref:
    """A file, a time or range in it in seconds, and people by the numbers that `pose` prints."""

    path: Path
    start: float | None = None
    end: float | None = None
    numbers: tuple[int, ...] = ()

    @property
    def middle(self) -> float | None:
        """The time at which people are numbered."""
        return self.start if self.start is None or self.end is None else (self.start + self.end) / 2

    def __str__(self) -> str:
        times = "-".join(format_time(time) for time in (self.start, self.end) if time is not None)
        numbers = "+".join(map(str, self.numbers))
        return f"{self.path}{times and '@'}{times}{numbers and '#'}{numbers}"


AnyPath = str | os.PathLike[str]
Paths = AnyPath | Iterable[AnyPath]
AnyRef = Ref | AnyPath


def as_ref(ref: AnyRef) -> Ref:
    """Return a `Ref` for a path or for a REF written as text."""
    if not isinstance(ref, Ref | str | os.PathLike):
        raise Error(f"a {type(ref).__name__} names no moment; give a path, or a REF such as movie.mp4@1:23.5")
    return ref if isinstance(ref, Ref) else parse_ref(os.fspath(ref))


def parse_time(text: str) -> float:
    """Return the seconds of `83.5`, `1:23.5` or `0:01:23,5`. Raise `Error` for what is no time."""
    if match := _TIME.fullmatch(text.strip()):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
        if not (match[2] and seconds >= 60) and not (match[1] and minutes >= 60):
            return round(hours * 3600 + minutes * 60 + seconds, 9)
    raise Error(f"{text!r} is not a time; write seconds or [h:]m:s, as in 83.5 or 1:23.5")


def format_time(seconds: float) -> str:
    """Return `[h:]m:ss[.mmm]`, to the millisecond, which is close enough to name a frame."""
    minutes, milliseconds = divmod(round(max(seconds, 0.0) * 1000), 60_000)
    hours, minutes = divmod(minutes, 60)
    clock = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{clock}:{milliseconds / 1000:06.3f}".rstrip("0").removesuffix(".")


def parse_ref(text: str, folder: Path = Path()) -> Ref:
    """Parse `FILE[@TIME[-TIME]][#N[+M]]`.

    Args:
        text: The REF. Since names may hold `@` and `#`, its longest start that names an existing file
            is the file. The file need not exist, though.
        folder: Where a relative name starts.

    Raises:
        Error: The times or the numbers are malformed, or there is no file name.
    """

    def exists(name: str) -> bool:
        return is_file(resolve_path(name, folder))

    if not text.strip() or "\0" in text:
        raise Error(f"{text!r} names no file; write FILE[@TIME[-TIME]][#N], as in movie.mp4@1:23.5")
    if exists(text):
        return Ref(resolve_path(text, folder))
    name = text
    numbers: tuple[int, ...] = ()
    if match := _NUMBERS.fullmatch(text):
        name, numbers = match[1], _parse_numbers(match[2], text)
        if exists(name):
            return Ref(resolve_path(name, folder), numbers=numbers)
    file, _, times = name.rpartition("@")
    if file and (_TIMES.fullmatch(times) or exists(file)) and "#" not in times:
        if not exists(file) and (match := _NUMBERS.fullmatch(file)) and exists(match[1]):
            raise Error(f"{text}: the time comes before the number; write {match[1]}@{times}#{match[2]}")
        return Ref(resolve_path(file, folder), *_parse_range(times, text), numbers)
    before, _, after = name.rpartition("#")
    if before and (exists(before) or exists(before.rpartition("@")[0])):
        raise Error(f"{text}: {after!r} is not a person's number; end the REF with #1, or #1+2 for a pair")
    return Ref(resolve_path(name, folder), numbers=numbers)


def _parse_numbers(numbers: str, text: str) -> tuple[int, ...]:
    people = tuple(int(number) for number in numbers.split("+"))
    if 0 in people:
        raise Error(f"{text}: people are numbered from 1; `posesearch pose` shows their numbers")
    if len(set(people)) < len(people):
        raise Error(f"{text} names one person twice; give two different numbers, as in #1+2")
    return people


def _parse_range(times: str, text: str) -> tuple[float, float | None]:
    first, dash, last = times.partition("-")
    try:
        start, end = parse_time(first or times), parse_time(last) if dash else None
    except Error as error:
        raise Error(f"{text}: {error}") from None
    if end is not None and end < start:
        raise Error(f"{text}: the range ends before it starts; put the earlier time first")
    return start, end


def resolve_path(name: str | Path, folder: Path = Path()) -> Path:
    """Return a path as typed made absolute, with links followed and accents encoded as on the disk.

    An accented letter is one character or two, depending on the system that wrote the name. Both look
    the same, so both name the same file.

    Args:
        name: The path, which need not exist. It may start with `~`.
        folder: Where a relative path starts.
    """
    # Unlike pathlib, os.path copes with `~nobody` and with loops of links.
    path = Path(os.path.realpath(folder / os.path.expanduser(name)))  # noqa: PTH111
    if str(path).isascii():
        return path
    stored = Path(path.anchor)
    for part in path.parts[1:]:
        stored /= _stored_name(stored, part)
    return path if stored == path else Path(os.path.realpath(stored))


def _stored_name(folder: Path, name: str) -> str:
    """Return the entry of a folder that differs from a name at most in how its accents are encoded."""
    composed = unicodedata.normalize("NFC", name)
    if composed == unicodedata.normalize("NFD", name):
        return name
    try:
        entries = _accented_entries(folder, folder.stat().st_mtime_ns).get(composed, [name])
    except OSError:
        return name
    return name if name in entries else entries[0]


@lru_cache(maxsize=64)
def _accented_entries(folder: Path, modified: int) -> dict[str, list[str]]:
    """Return a folder's non-ASCII names by their composed form. `modified` only keys the cache."""
    entries: dict[str, list[str]] = {}
    for entry in folder.iterdir():
        if not entry.name.isascii():
            entries.setdefault(unicodedata.normalize("NFC", entry.name), []).append(entry.name)
    return entries


def resolve_paths(paths: Paths) -> list[Path]:
    """Return one path or several, as typed, as a list of absolute paths.

    Raises:
        Error: One is empty, as an unset shell variable is, and would otherwise mean the current folder.
    """
    typed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    return [resolve_path(typed_path(path)) for path in typed]


def typed_path(name: AnyPath) -> Path:
    """Return a path as it was typed. Raise `Error` for an empty one, which `Path` takes for `.`."""
    if name == "":
        raise Error("an empty path names nothing; name a file or a folder, or . for the current one")
    return Path(name)


def is_file(name: str | Path) -> bool:
    """Like `Path.is_file`, but false for an overlong name or a closed folder instead of raising."""
    return os.path.isfile(resolve_path(name))  # noqa: PTH113
