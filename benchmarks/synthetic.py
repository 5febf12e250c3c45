"""Libraries of any size, with tracks made up from the limb angles of annotated FLIC and LSP people.

python benchmarks/synthetic.py DATA library.db KEY_POSES
"""

import sys
from pathlib import Path

import numpy as np

from posesearch import Library, Person
from posesearch.db.files import IMPORTED, Files
from posesearch.db.tracks import StoredTracks
from posesearch.media import MediaInfo
from posesearch.pose.formats.annotations import read_annotations
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import LANDMARKS, LIMBS, PARTS, POINT, STICK_ENDS, points
from posesearch.pose.tracks import Piece, Shot

RATE, FRAMES_A_KEY = 25, 4
KEYS_A_FILM = 40_000  # about an hour and three quarters
KEYS_A_GESTURE = 5  # a body moves from one annotated pose to another over this many key poses
IN_VIEW = {0: 0.3, 2: 0.15, 4: 0.4, 8: 0.15}  # how often a track shows so many limb parts, arms first


class Bodies:
    """Draws poses: annotated limb directions and lengths, each limb turned and scaled at random.

    Args:
        data: A folder with `flic/keypoints.json` and `lsp/keypoints.json`.
        seed: Of the random numbers.
        people: The most people in a shot.
    """

    def __init__(self, data: Path, seed: int, people: int = 1) -> None:
        self.rng, self._people = np.random.default_rng(seed), people
        flic, lsp = (
            Poses.join(list(read_annotations(data / name / "keypoints.json").values()))
            for name in ("flic", "lsp")
        )
        self._arms, self._legs = self._limbs(Poses.join([flic, lsp]))[:, :6], self._limbs(lsp)[:, 6:]

    @staticmethod
    def _limbs(poses: Poses) -> np.ndarray:
        """(N, 10) each part as a complex number, in torso lengths."""
        vectors = np.diff(poses.sticks, axis=2)[:, :, 0] / poses.torso_length[:, None, None]
        return (vectors[..., 0] + 1j * vectors[..., 1])[(np.hypot(*vectors.T)[:5] < 2).all(0)]

    def limbs(self, count: int) -> np.ndarray:
        drawn = np.hstack(
            [bank[self.rng.integers(len(bank), size=count)] for bank in (self._arms, self._legs)]
        )
        drawn[:, 5] = -0.4j
        return drawn * np.exp(
            self.rng.normal(0, 0.08, drawn.shape) + 1j * self.rng.normal(0, 0.15, drawn.shape)
        )

    def poses(self, limbs: np.ndarray, shown: np.ndarray) -> Poses:
        """Of (N, 10) parts, of which the first `shown` limb parts are in view."""
        places = np.zeros((len(limbs), LANDMARKS), complex)
        across = -1j * limbs[:, :1] * np.array([1, -1])
        places[:, points("left_shoulder", "right_shoulder")] = 0.3 * across
        places[:, points("left_hip", "right_hip")] = limbs[:, :1] + 0.18 * across
        places[:, : POINT["left_shoulder"]] = limbs[:, 5:6]
        places[:, points("left_ear", "right_ear")] += 0.12 * across
        visibility = np.ones(places.shape)
        for order, part in enumerate(np.flatnonzero(LIMBS)):
            start, end = STICK_ENDS[part]
            places[:, end], visibility[:, end] = places[:, start] + limbs[:, part], order < shown
        for side in ("left", "right"):  # the hand goes on from the forearm
            elbow, wrist = ([point] for point in points(f"{side}_elbow", f"{side}_wrist"))
            hand = points(f"{side}_index", f"{side}_pinky", f"{side}_thumb")
            places[:, hand] = 1.3 * places[:, wrist] - 0.3 * places[:, elbow]
            visibility[:, hand] = visibility[:, wrist]
        places = places * 100 + (320 + 120j)
        return Poses.from_landmarks(np.stack([places.real, places.imag, 0 * visibility, visibility], 2))

    def person(self) -> Person:
        """A query: somebody with all limbs in view, who is in no library."""
        return Person(self.poses(self.limbs(1), np.array([len(PARTS)])))

    def shots(self, keys: int) -> list[Shot]:
        """Shots with about `keys` key poses in all. Each holds from one person up to the most."""
        keys = 2 * keys // (1 + self._people)
        stops = np.cumsum(self.rng.integers(4, 31, keys // 4))
        stops = np.append(stops[stops < keys - 3], keys)
        lengths = np.diff(stops, prepend=0)
        people = [self._moving(lengths)]
        people += [self._moved_aside(self._moving(lengths), lengths) for _ in range(self._people - 1)]
        shots, frame = [], 0
        for number, (start, stop) in enumerate(zip(stops - lengths, stops, strict=True)):
            steps = np.arange((stop - start - 1) * FRAMES_A_KEY + 1)
            times, end = (frame + steps) / RATE, (frame + len(steps)) / RATE
            present = people[: 1 + number % self._people]
            pieces = [Piece(times, steps / FRAMES_A_KEY, poses[start:stop], end) for poses in present]
            shots.append(Shot(frame / RATE, end, pieces))
            frame += len(steps)
        return shots

    def _moving(self, lengths: np.ndarray) -> Poses:
        """The key poses of one person in each of some shots, which have so many of them."""
        keys = int(lengths.sum())
        targets = self.limbs(keys // KEYS_A_GESTURE + 2)
        before, share = np.divmod(np.arange(keys) / KEYS_A_GESTURE, 1)
        first, second = targets[before.astype(int)], targets[before.astype(int) + 1]
        limbs = first * ((second + 1e-6) / (first + 1e-6)) ** (np.sin(share * np.pi / 2) ** 2)[:, None]
        limbs *= np.exp(1j * self.rng.normal(0, 0.04, limbs.shape))  # an estimator's jitter
        shown = self.rng.choice(list(IN_VIEW), len(lengths), p=list(IN_VIEW.values()))
        return self.poses(limbs, shown.repeat(lengths))

    def _moved_aside(self, poses: Poses, lengths: np.ndarray) -> Poses:
        """In each shot at another size, and from 0.7 to 4 torso lengths to the left or right."""
        count = len(lengths)
        across = self.rng.choice([-100, 100], count) * self.rng.uniform(0.7, 4, count)
        shifts = np.column_stack([across, self.rng.normal(0, 25, count)]).repeat(lengths, 0)[:, None]
        scales = np.exp(self.rng.normal(0, 0.2, count)).repeat(lengths)[:, None, None]
        table, necks = poses.points.copy(), poses.at("neck")[:, None]
        table[..., :2] = necks + shifts + scales * (table[..., :2] - necks)
        return Poses(table)


def add_films(library: Library, bodies: Bodies, keys: int) -> None:
    """The films are offline: there are no such files."""
    files, tracks = Files(library.store), StoredTracks(library.store)
    for done in range(0, keys, KEYS_A_FILM):
        shots = bodies.shots(min(KEYS_A_FILM, keys - done))
        name = f"film-{bodies.rng.integers(2**40):010x}.mp4"
        with library.store.writing():
            file = files.place(
                library.path.parent / name, IMPORTED, name, MediaInfo((640, 360), shots[-1].end, RATE), False
            )
            for shot in shots:
                tracks.add_shot(file.id, shot)
            tracks.advance(file.id, None, None, None)


def synthetic_library(data: Path, path: Path, keys: int) -> Library:
    """Made on the first call, and only opened after that."""
    library = Library(path)
    if library.empty:
        add_films(library, Bodies(data, seed=keys), keys)
    library.index()
    return library


if __name__ == "__main__":
    print(synthetic_library(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])).info())
