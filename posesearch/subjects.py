"""Whom a query means: one person around a moment, a pair, or a movement."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from posesearch.collection import AnyRef, Collection, as_ref
from posesearch.errors import Error
from posesearch.media import TIME_TOLERANCE
from posesearch.moments import PoseSequence, numbered
from posesearch.pose.person import Person, most_prominent
from posesearch.pose.poses import Poses
from posesearch.query.motion.movement import Movement, movement_in
from posesearch.query.ranking import PAPER_RATE

log = logging.getLogger(__name__)


class Subjects(Collection):
    def _refuse_if_empty(self) -> None:
        if self.empty:
            raise Error(f"the library {self.path} is empty; add videos or pictures with `posesearch index`")

    def shot_of(self, person: Person) -> int | None:
        file = self.stored(person.path)
        return self._tracks.shot_at(file.id, person.time or 0.0) if file else None

    def _interval(self, person: Person, frames: int) -> PoseSequence:
        """The person's own pose first, then those of the query interval around it."""
        if frames < 1:
            raise Error(f"the interval is {frames} frames; give 1 or more")
        own = PoseSequence.of(person)
        if frames == 1 or person.time is None:
            return own
        reach = (frames - 1) / 2 / PAPER_RATE
        around = self.passage(person, person.time - reach, person.time + reach)
        around = around[np.abs(around.times - person.time) > TIME_TOLERANCE]
        return PoseSequence(
            person.path, np.append(own.times, around.times), Poses.join([own.poses, around.poses])
        )

    def pair(self, query: Sequence[Person] | AnyRef) -> list[Person]:
        """The two people whom a REF names, or without numbers its two most prominent."""
        if isinstance(query, Person | list | tuple):
            if isinstance(query, Person) or len(query) != 2 or query[0] is query[1]:
                raise Error("a search for a pair takes two people of one frame, as in people[:2]")
            return list(query)
        ref = as_ref(query)  # type: ignore[arg-type]
        people = self.people_in(ref)
        named = numbered(ref, people)
        if len(named) == 1:
            raise Error(f"{ref} names one person; name two, as in #1+2")
        if len(people) == 1:
            raise Error(f"only one person was found in {ref}; choose a frame with two, or search for one")
        if not named:
            first = most_prominent(people)
            second = most_prominent([person for person in people if person is not first])
            named = sorted([first, second], key=lambda person: person.number)
            numbers = "+".join(str(person.number) for person in named)
            log.info("Took #%s of %d, the most prominent people in %s", numbers, len(people), ref.path.name)
        return named

    def movement(
        self,
        path: AnyRef,
        start: float | None = None,
        end: float | None = None,
        numbers: Sequence[int] = (),
        together: bool | None = None,
    ) -> Movement:
        """What a range of a video shows, indexed or not; with no times, the whole clip. A REF may hold all.

        `numbers` name one person or two at the middle of the range. Without them it is the one who moves
        most, with a partner if the two interact; `together` insists on a partner, or on none.
        """
        ref = as_ref(path)
        if ref.start is not None and ref.end is None and end is None:
            raise Error(f"{ref} is one moment, and a movement needs a range, as in {ref.path.name}@12-14.5")
        if len(numbers) > 2 or len(set(numbers)) < len(numbers) or min(numbers, default=1) < 1:
            raise Error(f"{numbers} are not one or two people's numbers; give (1,) or (1, 2), for example")
        start, end = ref.start if start is None else start, ref.end if end is None else end
        start = 0.0 if start is None and end is not None else start
        return movement_in(
            self, replace(ref, start=start, end=end, numbers=tuple(numbers) or ref.numbers), together
        )
