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
from posesearch.query.people import people_at
from posesearch.query.probes import pose_probe
from posesearch.query.spec import POSE_THRESHOLD

KEYS, FRAMES = 80_000, 2500  # key poses whose tracks are sampled, and of their frames those that are compared
EXAMPLES = 4


@dataclass(frozen=True)
class CommonPose:
    share: float  # of the frames that show both of somebody's arms
    name: str | None  # the named pose that it is, if any
    examples: list[Person]  # of different tracks; the first is the group's centre


def likeness(poses: Poses) -> Floats:
    """Return the (N, N) score that each pose, or its mirror image, gives each other as a query."""
    descriptor = load_descriptor(DEFAULT)
    probe = descriptor.probe(
        poses, np.array([compared_parts(poses[[row]], None) for row in range(len(poses))])
    )
    straight, mirrored = (probe.weights @ descriptor.describe(each).T for each in (poses, poses.mirrored()))
    return probe.unit(np.maximum(straight, mirrored))


def densest_groups(alike: Flags, count: int) -> list[tuple[int, Ints]]:
    """Greedy cover of an (N, N) relation: the row with most neighbours left takes them as its group."""
    left, neighbours = np.ones(len(alike), bool), alike.sum(1)
    groups: list[tuple[int, Ints]] = []
    while left.any() and len(groups) < count:
        centre = int(np.argmax(neighbours * left))
        members = np.flatnonzero(alike[centre] & left)
        groups.append((centre, members))
        left[members] = False
        neighbours -= alike[:, members].sum(1)
    return groups


def common_poses(store: Store, count: int = 24) -> list[CommonPose]:
    """Largest first. The same library always gives the same groups."""
    stored, rng = StoredTracks(store), np.random.default_rng(0)
    sizes = rng.permutation(np.unique(stored.sizes(), axis=0))
    tracks = stored.load(sizes[np.cumsum(sizes[:, 1]) <= KEYS, 0])
    armed = trust(tracks.keys)[:, SELECTIONS["arms"]].min(1) == 1
    frames = rng.permutation(np.flatnonzero(armed[tracks.nearest_keys]))[:FRAMES]
    if not len(frames):
        return []
    poses, pieces = tracks.poses(frames), tracks.pieces[tracks.piece_of[frames]]
    scores, files = likeness(poses), Files(store).by_id(pieces["file"].tolist())
    groups = densest_groups(scores >= POSE_THRESHOLD, count)
    found = []
    for (centre, members), name in zip(groups, _names(poses[[centre for centre, _ in groups]]), strict=True):
        members = members[np.argsort(-scores[centre, members], kind="stable")]
        shown = members[np.sort(np.unique(pieces["track"][members], return_index=True)[1])[:EXAMPLES]]
        people = people_at(
            store, files, pieces["file"][shown], tracks.times[frames[shown]], pieces["track"][shown]
        )
        found.append(CommonPose(len(members) / len(frames), name, [each for one in people for each in one]))
    return [pose for pose in found if pose.examples]


def _names(poses: Poses) -> list[str | None]:
    """A pose that is defined by both arms names the first group that is nearer to it than to any other."""
    descriptor = load_descriptor(DEFAULT)
    named = [pose for pose in named_poses().values() if pose.parts in (("upper",), ("full",))]
    vectors = descriptor.describe(poses)
    probes = [pose_probe(pose.person.pose, descriptor, None, True) for pose in named]
    scores = np.array([probe.unit(probe(vectors)[0]) for probe in probes])
    fitting = (scores == scores.max(0)) & (scores >= POSE_THRESHOLD)
    firsts = {int(row.argmax()): pose.name for pose, row in zip(named, fitting, strict=True) if row.any()}
    return [firsts.get(group) for group in range(len(poses))]
