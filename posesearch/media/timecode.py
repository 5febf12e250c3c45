"""SMPTE timecode: the label HH:MM:SS:FF that a camera gives each frame."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

DROP_FRAME_RATES = (Fraction(30000, 1001), Fraction(60000, 1001))
# The rates at which edit lists and editing programs count.
TIMECODE_RATES = (*map(Fraction, (24, 25, 30, 50, 60)), Fraction(24000, 1001), *DROP_FRAME_RATES)

_LABEL = re.compile(r"(\d{1,2})[:;](\d\d)[:;](\d\d)([:;.,])(\d{1,3})", re.ASCII)


@dataclass(frozen=True)
class Timecode:
    """A frame's place on a 24-hour count. Adding a number moves on by that many frames.

    Attributes:
        frame: The number of frames since 00:00:00:00.
        base: Frames to a labelled second: 30 at 29.97 fps, so that labels are not seconds of real time.
        drop: Whether it is drop-frame, which keeps up with real time by skipping the first two labels
            (four at base 60) of each minute but every tenth.
    """

    frame: int
    base: int
    drop: bool = False

    @classmethod
    def parse(cls, label: str, rate: Fraction) -> "Timecode | None":
        """Return the timecode that a label names in a video of some rate, or None if it is no label."""
        if not (match := _LABEL.fullmatch(label.strip())):
            return None
        base = base_of(rate)
        hours, minutes, seconds, frames = map(int, match.group(1, 2, 3, 5))
        drop = match[4] != ":" and base % 30 == 0
        return cls.of((60 * hours + minutes) * 60 + seconds, frames, base, drop)

    @classmethod
    def of(cls, seconds: int, frames: int, base: int, drop: bool) -> "Timecode":
        """Return the timecode whose label has these whole seconds and frames."""
        minutes = seconds // 60
        return cls(seconds * base + frames - drop * (base // 15) * (minutes - minutes // 10), base, drop)

    @property
    def fields(self) -> tuple[int, int]:
        """The label's whole seconds since midnight, and its frames."""
        skip, minute = self.drop * (self.base // 15), 60 * self.base
        tens, rest = divmod(self.frame, 10 * minute - 9 * skip)
        short_minutes = 9 * tens + max(rest - skip, 0) // (minute - skip)
        return divmod(self.frame + skip * short_minutes, self.base)

    def __add__(self, frames: int) -> "Timecode":
        return replace(self, frame=self.frame + frames)

    def __str__(self) -> str:
        seconds, frames = self.fields
        clock = f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}{';' if self.drop else ':'}{frames:02}"


def base_of(rate: Fraction) -> int:
    """Return the number of frames to a labelled second at a rate."""
    return max(1, round(rate))


def timecode_rate(rate: Fraction) -> Fraction:
    """Return the nearest of `TIMECODE_RATES` whose frames line up with those of a rate, or else 25."""
    ratios = {other: max(other / rate, rate / other) for other in TIMECODE_RATES}
    in_step = [other for other, ratio in ratios.items() if ratio.denominator == 1]
    return min(in_step, key=ratios.__getitem__, default=Fraction(25))
