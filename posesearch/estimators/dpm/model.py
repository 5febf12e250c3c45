"""The deformable part-based model of Felzenszwalb et al. 2008: a coarse root and finer parts on springs."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from posesearch.estimators.dpm.filters import PyramidLevel, correlate, downsample, patches
from posesearch.pose.poses import Floats, Ints

MAX_DISPLACEMENT = 2  # cells that a part may move from its anchor
DISPLACEMENTS = np.arange(-MAX_DISPLACEMENT, MAX_DISPLACEMENT + 1)
INITIAL_SPRING = 0.03  # a new part's cost for a move of one cell
SPRING_UNIT = 0.25  # scales squared moves to the size of HOG values, so one regulariser suits both


@dataclass(frozen=True)
class PartModel:
    """A deformable part-based model. With no parts it is the rigid detector of Dalal and Triggs.

    Attributes:
        root: (R, C, 31) filter on HOG at half resolution.
        parts: (n, p, p, 31) filters on HOG at full resolution.
        anchors: (n, 2) each part's row and column from the root's corner.
        springs: (n, 2) each part's cost for a squared displacement down and across.
        bias: The constant that is added to every score.
    """

    root: Floats
    parts: Floats
    anchors: Ints
    springs: Floats
    bias: float

    @classmethod
    def blank(cls, shape: tuple[int, int], channels: int) -> Self:
        """Return an untrained model with a root of `shape` rows and columns, and no parts."""
        none = np.zeros((0, 2), np.float32)
        parts = np.zeros((0, 1, 1, channels), np.float32)
        return cls(np.zeros((*shape, channels), np.float32), parts, none.astype(int), none, 0.0)

    def with_parts(self, count: int, side: int, stiffness: float = INITIAL_SPRING) -> Self:
        """Return the model with `count` square parts, cut from the upsampled root.

        Parts are placed greedily where the root's positive weights have most energy.
        """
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
        """The model as one vector, which scores `ModelResponse.vectors`. The springs come last."""
        return np.concatenate([self.root.ravel(), self.parts.ravel(), self.springs.ravel() / SPRING_UNIT])

    def with_weights(self, weights: Floats, bias: float) -> Self:
        """Return a model of the same shape from a vector like `weights`, and a bias."""
        root, parts, springs = np.split(weights, np.cumsum([self.root.size, self.parts.size]))
        return replace(
            self,
            root=root.reshape(self.root.shape),
            parts=parts.reshape(self.parts.shape),
            springs=springs.reshape(-1, 2) * np.float32(SPRING_UNIT),
            bias=bias,
        )

    def match(self, features: Floats) -> "ModelResponse":
        """Apply the part filters to an (H, W, 31) HOG map at full resolution."""
        coarse = downsample(features)
        responses = np.zeros((0, 0, 0), np.float32)
        if len(self.parts):
            border = (
                MAX_DISPLACEMENT,
                MAX_DISPLACEMENT,
                MAX_DISPLACEMENT,
                MAX_DISPLACEMENT,
                cv2.BORDER_CONSTANT,
            )
            responses = np.array(
                [cv2.copyMakeBorder(r, *border, value=[-1e6]) for r in correlate(features, self.parts)]
            )
        return ModelResponse(self, features, coarse, responses)

    def boxes(self, level: PyramidLevel) -> Floats:
        """Return the (rows, columns, 4) box in the image at each root position of a pyramid level."""
        shape = np.array(self.root.shape[:2])
        cells = np.indices(np.array(level.features.shape[:2]) // 2 - shape + 1)[::-1].transpose(1, 2, 0)
        corners = np.concatenate([cells, cells + shape[::-1]], -1) * 2 * level.step
        return (corners + np.tile(level.origin, 2)).astype(np.float32)


@dataclass(frozen=True)
class ModelResponse:
    """A part model applied to one HOG map.

    Attributes:
        model: The model.
        fine: The HOG map.
        coarse: The same at half resolution, for the root.
        responses: Each part filter's response, padded by `MAX_DISPLACEMENT`.
    """

    model: PartModel
    fine: Floats
    coarse: Floats
    responses: Floats

    def scores(self) -> Floats:
        """Return the (rows, columns) score at each root position, with every part at its best."""
        model = self.model
        total = correlate(self.coarse, model.root[None])[0] + np.float32(model.bias)
        for response, anchor, springs in zip(self.responses, model.anchors, model.springs, strict=True):
            # The distance transform is separable: maximise along one axis, transpose, and repeat.
            for start, spring, count in zip(anchor, springs, total.shape, strict=True):
                costs = (spring * DISPLACEMENTS**2).astype(np.float32)
                displaced = [response[start + n :: 2][:count] - cost for n, cost in enumerate(costs)]
                response = np.maximum.reduce(displaced).T
            total += response
        return total

    def vectors(self, rows: Ints, columns: Ints) -> Floats:
        """Return the (m, D) features of the best placement of the parts at m root positions."""
        model = self.model
        root = patches(self.coarse, model.root.shape, rows, columns).reshape(len(rows), model.root.size)
        if not len(model.parts):
            return root
        down, across = 2 * rows[:, None] + model.anchors[:, 0], 2 * columns[:, None] + model.anchors[:, 1]
        moves = np.stack(np.meshgrid(DISPLACEMENTS, DISPLACEMENTS, indexing="ij"), -1).reshape(-1, 2)
        near = patches(
            self.responses[..., None], (len(DISPLACEMENTS),) * 2, np.arange(len(model.parts)), down, across
        )
        costs = model.springs @ moves.T**2
        best = moves[(near.reshape(*down.shape, len(moves)) - costs).argmax(2)]
        parts = patches(self.fine, model.parts.shape[1:], down + best[..., 0], across + best[..., 1])
        deformation = -SPRING_UNIT * best.reshape(len(rows), model.springs.size) ** 2
        return np.hstack([root, parts.reshape(len(rows), model.parts.size), deformation], dtype=np.float32)
