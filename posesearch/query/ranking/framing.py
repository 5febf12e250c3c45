"""Matching where a person is in the frame, and how large, for `query --framing`."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from posesearch import media
from posesearch.db.catalog import Catalog
from posesearch.errors import Error
from posesearch.pose.person import Person
from posesearch.pose.poses import Floats, Ints, Poses

WEIGHT = 0.5  # the share of their score that somebody loses by standing somewhere quite different
# The differences at which they lose half of that: across and down in frame sizes, and the log of the size.
TOLERANCE = np.array([0.15, 0.2, 0.35])


def placement(poses: Poses, frame_sizes: Floats) -> Floats:
    """Return (N, 3): the neck in frame widths and heights, and the log of the torso in frame heights."""
    frame_sizes = np.maximum(frame_sizes, 1)
    return np.column_stack([poses.at("neck") / frame_sizes, np.log(poses.torso_length / frame_sizes[..., 1])])


@dataclass(frozen=True)
class Framing:
    """The query's (3,) `placement`. It is not mirrored: left in the frame stays left."""

    catalog: Catalog
    wanted: Floats

    @classmethod
    def of(cls, catalog: Catalog, people: list[Person]) -> Self:
        """Return the framing of a query's first person.

        Raises:
            Error: The query comes from no picture.
        """
        if not people or not (people[0].frame_size or people[0].path):
            raise Error(
                "this query comes from no frame, so it has no framing; search with a picture or a moment"
            )
        person = people[0]
        file = catalog.stored(person.content or person.path)
        size = person.frame_size or (file and file.width and (file.width, file.height))
        return cls(
            catalog, placement(person.pose, np.array(size or media.probe_media(person.footage()).size))[0]
        )

    def factors(self, poses: Poses, file_ids: Ints) -> Floats:
        """Return (N,) what is left of the scores of some poses, each in the file with that id."""
        ids, owner = np.unique(file_ids, return_inverse=True)
        files = self.catalog.files.by_id(ids.tolist())
        sizes = np.array([(files[n].width, files[n].height) if n in files else (0, 0) for n in ids.tolist()])
        squares = (((placement(poses, sizes.reshape(-1, 2)[owner]) - self.wanted) / TOLERANCE) ** 2).sum(1)
        return (1 - WEIGHT * squares / (1 + squares)).astype(np.float32)
