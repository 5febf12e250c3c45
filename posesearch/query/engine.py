"""The one search behind every mode: candidates from the vector files, then exact scores of their frames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from threadpoolctl import ThreadpoolController

from posesearch.db.ann.index import AnnIndex
from posesearch.db.tracks import StoredTracks
from posesearch.errors import Error
from posesearch.pose.descriptors import Descriptor, Probe
from posesearch.pose.poses import Flags, Floats, Ints
from posesearch.pose.tracks import Tracks
from posesearch.query.ranking import MATCH, by_score, rank

PER = ("moment", "shot", "person")
EXACT_KEYS = 5000  # key poses, about ten minutes of TV, up to which everything is scored
BLOCK_VALUES = 220_000  # frames times dimensions that are described at a time; they stay in the cache
KEYS_A_HIT, PIECES_A_HIT = 30, 2  # candidates in the first round
TIE = 0.0005  # on the 0..1 scale

_pools = ThreadpoolController()


@dataclass(frozen=True)
class Wanted:
    """Which hits to return. `files` and `without_shot` are ids."""

    top: int | None = 20
    per: str = "moment"
    top_k: int = 10
    min_score: float | None = None
    files: list[int] | None = None
    per_file: int | None = None
    without_shot: int | None = None

    def __post_init__(self) -> None:
        if self.per not in PER:
            raise Error(f"hits cannot be listed per {self.per!r}; choose one of {', '.join(PER)}")
        for name in ("top", "top_k", "per_file"):
            if (value := getattr(self, name)) is not None and (isinstance(value, str) or value < 1):
                raise Error(f"{name} is {value!r}; give a number from 1 up (top=None ranks everything)")
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            raise Error(f"the least score is {self.min_score}; give one from 0 to 1")

    def most(self, tracks: StoredTracks) -> int | None:
        """`top`, or as many as a limit for each file allows: looking for more would read everything."""
        if self.top is None or self.per_file is None:
            return self.top
        files = tracks.peopled_files()
        count = len(files if self.files is None else np.intersect1d(files, self.files))
        return min(self.top, self.per_file * max(count, 1))

    def among(self, matches: np.ndarray) -> np.ndarray:
        """Those of the ranked matches that may be returned, but for their number and score."""
        matches = matches[matches["shot"] != (self.without_shot or 0)]
        if self.files is not None:
            matches = matches[np.isin(matches["file"], self.files)]
        if self.per_file is not None:
            order = np.argsort(matches["file"], kind="stable")
            files = matches["file"][order]
            matches = matches[
                np.sort(order[np.arange(len(order)) - np.searchsorted(files, files) < self.per_file])
            ]
        return matches


def frame_scores(tracks: Tracks, descriptor: Descriptor, probe: Probe) -> tuple[Floats, Flags]:
    """The raw score of every frame, and whether it is that of the mirror image."""
    step = max(BLOCK_VALUES // probe.weights.shape[1], 64)
    blocks = [
        probe(descriptor.describe(tracks.poses(slice(start, start + step))))
        for start in range(0, len(tracks), step)
    ]
    raw, mirrored = map(np.concatenate, zip(*blocks, strict=True))
    return raw, mirrored


class Search:
    def __init__(
        self,
        tracks: StoredTracks,
        vectors: AnnIndex,
        descriptor: Descriptor,
        probe: Probe,
        wanted: Wanted,
        scorer: Callable[[Tracks], Floats] | None = None,
    ) -> None:
        """A `scorer` gives the (F, D) values that the probe reads, in place of indexed descriptors."""
        self._tracks, self._vectors, self._scorer = tracks, vectors, scorer
        self._descriptor, self.probe, self._wanted = descriptor, probe, wanted
        self._scored: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    @_pools.wrap(limits=1, user_api="blas")  # its products are small, and idle threads spin against the rest
    def run(self) -> np.ndarray:
        """`MATCH` records, best first, with scores from 0 to 1."""
        top = self._wanted.most(self._tracks)
        matches = self._exact() if top is None or self._is_small() else self._from_candidates(top)
        matches = matches[:top]
        matches["score"] = self.probe.unit(matches["score"])
        return (
            matches if self._wanted.min_score is None else matches[matches["score"] >= self._wanted.min_score]
        )

    def _is_small(self) -> bool:
        if self._scorer:
            return True
        if self._wanted.files is not None:
            keys = self._tracks.sizes(self._wanted.files)[:, 1].sum()
            if keys <= EXACT_KEYS:
                return True
        self._vectors.refresh()
        return self._vectors.size <= EXACT_KEYS

    def _ranked(self, tracks: Tracks, raw: Floats, mirrored: Flags) -> np.ndarray:
        return rank(tracks, raw, self.probe.unit(raw), mirrored, self._wanted.per, self._wanted.top_k)

    def everything(self) -> Iterator[tuple[Tracks, np.ndarray]]:
        """All tracks, a few shots at a time, with their matches under raw scores."""
        for tracks in filter(len, self._tracks.batches(self._wanted.files, self._descriptor.needs_pixels)):
            if self._scorer:
                yield tracks, self._ranked(tracks, *self.probe(self._scorer(tracks)))
            else:
                yield tracks, self._ranked(tracks, *frame_scores(tracks, self._descriptor, self.probe))

    def _exact(self) -> np.ndarray:
        found = [matches for _, matches in self.everything()]
        return self._wanted.among(by_score(np.concatenate([np.zeros(0, MATCH), *found])))

    def _from_candidates(self, top: int) -> np.ndarray:
        """Score ever more pieces, until those that are left could not be expected to enter the list."""
        for ids, promised, count in self._rounds(top):
            matches = self._matches(ids[:count], top)
            if len(matches) >= top:
                order = np.argsort(ids)
                drawn = matches[np.isin(matches["piece"], ids[:count])]
                surprises = (
                    drawn["score"] - promised[order[np.searchsorted(ids, drawn["piece"], sorter=order)]]
                )
                hope = promised[count] + surprises.max(initial=-np.inf)
                if self.probe.unit(hope) <= self.probe.unit(matches["score"][top - 1]) + TIE:
                    return matches
        return self._exact()

    def _rounds(self, top: int) -> Iterator[tuple[Ints, Floats, int]]:
        """Candidate pieces and their best key poses' rough scores, falling, with how many to score."""
        # Rough scores foretell the usual k best, and are rougher for a query of few dimensions.
        usual = self._wanted.top_k == Wanted.top_k and np.mean(self.probe.weights[0] != 0) > 0.3
        spare = 1 if usual else 3
        count, keys = (PIECES_A_HIT * top + 10) * spare, (KEYS_A_HIT * top + 100) * spare
        while keys < self._vectors.size:
            pieces, _, scores = self._vectors.candidates(self.probe, keys)
            firsts = np.sort(np.unique(pieces, return_index=True)[1])
            while count < len(firsts):
                yield pieces[firsts], scores[firsts], count
                count += count // 2
            keys *= 4

    def _matches(self, ids: Ints, top: int) -> np.ndarray:
        """Rank these pieces and all scored before, and the further ones that the best hits reach into."""
        reach = 0.0
        while True:
            tracks = self._tracks.load(
                np.union1d(ids, np.fromiter(self._scored, int)), self._descriptor.needs_pixels
            )
            if not len(tracks):
                return np.zeros(0, MATCH)
            matches = self._wanted.among(self._ranked(tracks, *self._scores(tracks)))
            short = matches[:top][matches["cut_short"][:top]]
            if not len(short):
                return matches
            reach = 2 * reach + 1
            near = self._tracks.during(short["file"], short["start"] - reach, short["end"] + reach)[:, 1]
            ids = np.intersect1d(near, self._tracks.of_tracks(short["track"]))
            if np.isin(ids, tracks.pieces["id"]).all():
                return matches

    def _scores(self, tracks: Tracks) -> tuple[Floats, Flags]:
        new = ~np.isin(tracks.pieces["id"], np.fromiter(self._scored, int))
        if new.any():
            fresh = tracks.only(new)
            raw, mirrored = (
                np.split(a, fresh.first_frames[1:]) for a in frame_scores(fresh, self._descriptor, self.probe)
            )
            self._scored.update(
                zip(fresh.pieces["id"].tolist(), zip(raw, mirrored, strict=True), strict=True)
            )
        raws, flags = zip(*(self._scored[piece] for piece in tracks.pieces["id"].tolist()), strict=True)
        return np.concatenate(raws), np.concatenate(flags)
