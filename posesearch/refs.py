"""The one way to name a moment: `FILE[@TIME[-TIME]][#N[+M]]`."""

import os.path
import re
from dataclasses import dataclass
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


def parse_time(text: str) -> float:
    """Seconds from `83.5`, `1:23.5` or `0:01:23,5`."""
    if match := _TIME.fullmatch(text.strip()):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
        if not (match[2] and seconds >= 60) and not (match[1] and minutes >= 60):
            return round(hours * 3600 + minutes * 60 + seconds, 9)
    raise Error(f"{text!r} is not a time; write seconds or [h:]m:s, as in 83.5 or 1:23.5")


def format_time(seconds: float) -> str:
    """`[h:]m:ss[.mmm]`, to the millisecond, which is close enough to name a frame."""
    minutes, milliseconds = divmod(round(max(seconds, 0.0) * 1000), 60_000)
    hours, minutes = divmod(minutes, 60)
    clock = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{clock}:{milliseconds / 1000:06.3f}".rstrip("0").removesuffix(".")


def parse_ref(text: str) -> Ref:
    """The longest start of `text` that names an existing file is the file; it need not exist, though."""
    if not text.strip() or "\0" in text:
        raise Error(f"{text!r} names no file; write FILE[@TIME[-TIME]][#N], as in movie.mp4@1:23.5")
    if is_file(text):
        return Ref(resolve_path(text))
    name = text
    numbers: tuple[int, ...] = ()
    if match := _NUMBERS.fullmatch(text):
        name, numbers = match[1], _parse_numbers(match[2], text)
        if is_file(name):
            return Ref(resolve_path(name), numbers=numbers)
    file, _, times = name.rpartition("@")
    if file and (_TIMES.fullmatch(times) or is_file(file)) and "#" not in times:
        if not is_file(file) and (match := _NUMBERS.fullmatch(file)) and is_file(match[1]):
            raise Error(f"{text}: the time comes before the number; write {match[1]}@{times}#{match[2]}")
        return Ref(resolve_path(file), *_parse_range(times, text), numbers)
    before, _, after = name.rpartition("#")
    if before and (is_file(before) or is_file(before.rpartition("@")[0])):
        raise Error(f"{text}: {after!r} is not a person's number; end the REF with #1, or #1+2 for a pair")
    return Ref(resolve_path(name), numbers=numbers)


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
    """A path as typed, made absolute. Unlike pathlib, os.path copes with `~nobody` and link loops."""
    return Path(os.path.realpath(folder / os.path.expanduser(name)))  # noqa: PTH111


def is_file(name: str | Path) -> bool:
    """Like `Path.is_file`, but false for an overlong name or a closed folder instead of raising."""
    return os.path.isfile(resolve_path(name))  # noqa: PTH113
