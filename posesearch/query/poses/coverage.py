"""Whether a query shows enough of a body to search by, and what of it is compared."""

import numpy as np

from posesearch.db.catalog import Catalog
from posesearch.errors import Error
from posesearch.pose.parts import SELECTIONS, compared_parts
from posesearch.pose.person import Person
from posesearch.pose.poses import SEEN, Flags, Poses
from posesearch.pose.skeleton import PART
from posesearch.query import resolve
from posesearch.query.resolve.stored_people import people_at
from posesearch.refs import Ref

LIMB_PARTS = {
    f"{side} {limb}": [PART[f"{side}_{part}"] for part in parts]
    for limb, parts in {"arm": ("upper_arm", "lower_arm"), "leg": ("thigh", "shin")}.items()
    for side in ("left", "right")
}
SUGGESTED_WITHIN = 60.0  # seconds either way in which a better moment of a stored track is looked for
FOLLOWED_FOR = 3.0  # the same in a video that is not indexed, where it must be tracked first


class TooLittleShown(Error):
    """The query shows no whole arm or leg, so nearly everybody would match it.

    Attributes:
        suggestion: The same person at the nearest moment of their track that shows more, if there is one.
    """

    def __init__(self, message: str, suggestion: Person | None) -> None:
        super().__init__(message)
        self.suggestion = suggestion


def whole_limbs(poses: Poses, parts: str | None) -> Flags:
    """Return (N, 4) whether each of `LIMB_PARTS` is among the chosen parts and wholly in view."""
    seen = (poses.visibility >= SEEN) & SELECTIONS[parts or "full"]
    return seen[:, list(LIMB_PARTS.values())].all(2)


def check_coverage(catalog: Catalog, person: Person, parts: str | None) -> str | None:
    """Return a note on what is compared if that is less than both arms.

    Raises:
        TooLittleShown: No whole arm or leg is among the chosen parts.
    """
    weights = compared_parts(person.pose, parts)
    whole = whole_limbs(person.pose, parts)[0]
    if not whole.any():
        better = _nearest_with_more(catalog, person, parts)
        advice = f"try {better.ref}, where they show more" if better else "choose somebody who shows more"
        lacking = f"no whole limb of {parts!r}" if parts else "no whole arm or leg"
        raise TooLittleShown(
            f"{person.ref or 'the query'} shows {lacking}, too little to tell poses apart; {advice}", better
        )
    if parts or whole[:2].all():
        return None
    limbs = [
        name
        for (name, own), is_whole in zip(LIMB_PARTS.items(), whole, strict=True)
        if is_whole and weights[own].max() >= 0.5
    ]
    return f"Comparing mainly the {' and '.join(limbs or ['torso'])}: the query does not show both arms whole"


def _nearest_with_more(catalog: Catalog, person: Person, parts: str | None) -> Person | None:
    if person.time is None:
        return None
    file = catalog.stored(person.content or person.path, person.time)
    reach = SUGGESTED_WITHIN if file else FOLLOWED_FOR
    end = min(person.time + reach, file.resume_at - 0.1 if file and file.resume_at else np.inf)
    sequence = resolve.sequence_of(catalog, person, max(person.time - reach, 0), end)
    sequence = sequence[np.flatnonzero(whole_limbs(sequence.poses, parts).any(1))]
    if not len(sequence.times):
        return None
    # A limb that is only just in view is the least certain, so a frame a little further in is taken.
    nearest = sequence.times[np.abs(sequence.times - person.time).argmin()]
    close = sequence[np.abs(sequence.times - nearest) <= 0.25]
    row = int(close.poses.visibility[:, list(LIMB_PARTS.values())].min(2).sum(1).argmax())
    time, neck = float(close.times[row]), close.poses.at("neck")[row]
    if file:
        people = people_at(catalog.store, {file.id: file}, np.array([file.id]), np.array([time]))[0]
    else:
        people = resolve.people_in(catalog, Ref(person.footage(), time))
    people = [each for each in people if whole_limbs(each.pose, parts).any()]
    near = [
        each for each in people if np.linalg.norm(each.pose.at("neck") - neck) < each.pose.torso_length[0] / 2
    ]
    return min(near, key=lambda each: float(np.linalg.norm(each.pose.at("neck") - neck)), default=None)
