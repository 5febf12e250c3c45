"""A library's most common poses: the densest neighbourhoods among a sample of its frames."""

from dataclasses import dataclass

import numpy as np

from posesearch.db.files import Files
from posesearch.db.store import Store
from posesearch.db.tracks import StoredTracks
from posesearch.pose.descriptors import DEFAULT, load_descriptor
from posesearch.pose.named import named_poses
from posesearch.pose.parts import SELECTIONS, compared_parts, trust
from posesearch.pose.person import Person
from posesearch.pose.poses import Flags, Floats, Ints, Poses
from posesearch.query.array_lookups import firsts_of
from posesearch.query.poses.probes import pose_probe
from posesearch.query.resolve.stored_people import people_at
from posesearch.query.spec import POSE_THRESHOLD

MAX_KEY_POSES, MAX_FRAMES = 80_000, 2500  # in the sampled tracks, and of their frames those that are compared
EXAMPLES = 4


@dataclass(frozen=True)
class CommonPose:
    """A group of similar poses in a library.

    Attributes:
        share: Its share, from 0 to 1, of the frames that show both of somebody's arms.
        name: The named pose that it is, if any.
        examples: People of different tracks; the first is the group's centre.
    """

    share: float
    name: str | None
    examples: list[Person]


def pairwise_scores(poses: Poses) -> Floats:
    """Return the (N, N) score that each pose, or its mirror image, gives each other as a query."""
    descriptor = load_descriptor(DEFAULT)
    probe = descriptor.probe(
        poses, np.array([compared_parts(poses[[row]], None) for row in range(len(poses))])
    )
    straight, mirrored = (probe.weights @ descriptor.describe(each).T for each in (poses, poses.mirrored()))
    return probe.unit(np.maximum(straight, mirrored))


def densest_groups(alike: Flags, count: int) -> list[tuple[int, Ints]]:
    """Cover an (N, N) similarity relation greedily, and return each group's centre and members.

    The row with the most ungrouped neighbours takes them as its group.
    """
    ungrouped, neighbours = np.ones(len(alike), bool), alike.sum(1)
    groups: list[tuple[int, Ints]] = []
    while ungrouped.any() and len(groups) < count:
        centre = int(np.argmax(neighbours * ungrouped))
        members = np.flatnonzero(alike[centre] & ungrouped)
        groups.append((centre, members))
        ungrouped[members] = False
        neighbours -= alike[:, members].sum(1)
    return groups


def common_poses(store: Store, count: int = 24) -> list[CommonPose]:
    """Find the poses that a library holds most often. The same library always gives the same groups.

    Args:
        store: A library's `store`.
        count: The most groups to return.

    Returns:
        The groups, largest first; none if nobody shows both arms.
    """
    stored, rng = StoredTracks(store), np.random.default_rng(0)
    sizes = rng.permutation(np.unique(stored.sizes(), axis=0))
    tracks = stored.load(sizes[np.cumsum(sizes[:, 1]) <= MAX_KEY_POSES, 0])
    shows_arms = trust(tracks.keys)[:, SELECTIONS["arms"]].min(1) == 1
    frames = rng.permutation(np.flatnonzero(shows_arms[tracks.nearest_keys]))[:MAX_FRAMES]
    if not len(frames):
        return []
    poses, pieces = tracks.poses(frames), tracks.pieces[tracks.piece_of[frames]]
    scores, files = pairwise_scores(poses), Files(store).by_id(pieces["file"].tolist())
    groups = densest_groups(scores >= POSE_THRESHOLD, count)
    found = []
    for (centre, members), name in zip(
        groups, _group_names(poses[[centre for centre, _ in groups]]), strict=True
    ):
        members = members[np.argsort(-scores[centre, members], kind="stable")]
        shown = members[firsts_of(pieces["track"][members])[:EXAMPLES]]
        people = people_at(
            store, files, pieces["file"][shown], tracks.times[frames[shown]], pieces["track"][shown]
        )
        found.append(CommonPose(len(members) / len(frames), name, [each for one in people for each in one]))
    return [pose for pose in found if pose.examples]


def _group_names(poses: Poses) -> list[str | None]:
    """Return for each group's centre the name of its pose, or None.

    A named pose that is defined by both arms names the first group that is nearer to it than to any other.
    """
    descriptor = load_descriptor(DEFAULT)
    named = [pose for pose in named_poses().values() if pose.parts in (("upper",), ("full",))]
    vectors = descriptor.describe(poses)
    probes = [pose_probe(pose.person.pose, descriptor, None, True) for pose in named]
    scores = np.array([probe.unit(probe(vectors)[0]) for probe in probes])
    fitting = (scores == scores.max(0)) & (scores >= POSE_THRESHOLD)
    firsts = {int(row.argmax()): pose.name for pose, row in zip(named, fitting, strict=True) if row.any()}
    return [firsts.get(group) for group in range(len(poses))]
