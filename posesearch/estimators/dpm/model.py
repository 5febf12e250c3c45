"""The deformable part-based model of Felzenszwalb et al. 2008: a coarse root and finer parts on springs."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from posesearch.estimators.dpm.filters import Level, correlate, halved, patches
from posesearch.pose.poses import Floats, Ints

REACH = 2  # cells that a part may move from its anchor
MOVES = np.arange(-REACH, REACH + 1)
STIFFNESS = 0.03  # a new part's cost for a move of one cell
SPRING_UNIT = 0.25  # scales squared moves to the size of HOG values, so one regulariser suits both


@dataclass(frozen=True)
class PartModel:
    """`root` (R, C, 31) reads HOG at half resolution and `parts` (n, p, p, 31) at full resolution.

    `anchors` (n, 2) are the parts' rows and columns from the root's corner, and `springs` (n, 2) the
    costs of squared moves. With no parts this is the rigid detector of Dalal and Triggs.
    """

    root: Floats
    parts: Floats
    anchors: Ints
    springs: Floats
    bias: float

    @classmethod
    def blank(cls, shape: tuple[int, int], channels: int) -> Self:
        none = np.zeros((0, 2), np.float32)
        parts = np.zeros((0, 1, 1, channels), np.float32)
        return cls(np.zeros((*shape, channels), np.float32), parts, none.astype(int), none, 0.0)

    def with_parts(self, count: int, side: int, stiffness: float = STIFFNESS) -> Self:
        """New parts cut from the enlarged root, greedily where its positive weights are greatest."""
        fine = self.root.repeat(2, 0).repeat(2, 1) / 4
        energy = (np.maximum(fine, 0) ** 2).sum(2, keepdims=True)
        anchors = np.zeros((count, 2), int)
        for anchor in anchors:
            covered = correlate(energy, np.ones((1, side, side, 1), np.float32))[0]
            row, column = anchor[:] = np.unravel_index(covered.argmax(), covered.shape)
            energy[row : row + side, column : column + side] = 0
        springs = np.full((count, 2), stiffness, np.float32)
        return replace(self, parts=patches(fine, (side, side), *anchors.T), anchors=anchors, springs=springs)

    @property
    def weights(self) -> Floats:
        """The vector that scores `Match.vectors`; the springs come last."""
        return np.concatenate([self.root.ravel(), self.parts.ravel(), self.springs.ravel() / SPRING_UNIT])

    def with_weights(self, weights: Floats, bias: float) -> Self:
        root, parts, springs = np.split(weights, np.cumsum([self.root.size, self.parts.size]))
        return replace(
            self,
            root=root.reshape(self.root.shape),
            parts=parts.reshape(self.parts.shape),
            springs=springs.reshape(-1, 2) * np.float32(SPRING_UNIT),
            bias=bias,
        )

    def match(self, features: Floats) -> "Match":
        coarse = halved(features)
        responses = np.zeros((0, 0, 0), np.float32)
        if len(self.parts):
            border = (REACH, REACH, REACH, REACH, cv2.BORDER_CONSTANT)
            responses = np.array(
                [cv2.copyMakeBorder(r, *border, value=[-1e6]) for r in correlate(features, self.parts)]
            )
        return Match(self, features, coarse, responses)

    def boxes(self, level: Level) -> Floats:
        """(rows, columns, 4): the window in the picture at each place of the root."""
        shape = np.array(self.root.shape[:2])
        cells = np.indices(np.array(level.features.shape[:2]) // 2 - shape + 1)[::-1].transpose(1, 2, 0)
        corners = np.concatenate([cells, cells + shape[::-1]], -1) * 2 * level.step
        return (corners + np.tile(level.origin, 2)).astype(np.float32)


@dataclass(frozen=True)
class Match:
    """A model laid over one HOG map. `responses` are the parts', padded by `REACH`."""

    model: PartModel
    fine: Floats
    coarse: Floats
    responses: Floats

    def scores(self) -> Floats:
        """(rows, columns): the score at each place of the root, with every part at its best."""
        model = self.model
        total = correlate(self.coarse, model.root[None])[0] + np.float32(model.bias)
        for response, anchor, springs in zip(self.responses, model.anchors, model.springs, strict=True):
            for start, spring, count in zip(anchor, springs, total.shape, strict=True):
                costs = (spring * MOVES**2).astype(np.float32)
                moved = [response[start + n :: 2][:count] - cost for n, cost in enumerate(costs)]
                response = np.maximum.reduce(moved).T
            total += response
        return total

    def vectors(self, rows: Ints, columns: Ints) -> Floats:
        """(m, D) features of the best arrangement of the parts at each of m places of the root."""
        model = self.model
        root = patches(self.coarse, model.root.shape, rows, columns).reshape(len(rows), model.root.size)
        if not len(model.parts):
            return root
        down, across = 2 * rows[:, None] + model.anchors[:, 0], 2 * columns[:, None] + model.anchors[:, 1]
        moves = np.stack(np.meshgrid(MOVES, MOVES, indexing="ij"), -1).reshape(-1, 2)
        near = patches(
            self.responses[..., None], (len(MOVES),) * 2, np.arange(len(model.parts)), down, across
        )
        best = moves[(near.reshape(*down.shape, len(moves)) - model.springs @ moves.T**2).argmax(2)]
        parts = patches(self.fine, model.parts.shape[1:], down + best[..., 0], across + best[..., 1])
        stretch = -SPRING_UNIT * best.reshape(len(rows), model.springs.size) ** 2
        return np.hstack([root, parts.reshape(len(rows), model.parts.size), stretch], dtype=np.float32)
