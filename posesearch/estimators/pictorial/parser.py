"""Parsing one detected person: the complete approach of §3.3, its baseline and its variants."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from posesearch.estimators.pictorial import colour, cues
from posesearch.estimators.pictorial.body import Body, potentials
from posesearch.estimators.pictorial.inference import marginals, repulsive_marginals
from posesearch.estimators.pictorial.stage import ALONG, KIND
from posesearch.estimators.pictorial.states import summarise
from posesearch.estimators.pictorial.templates import unaries
from posesearch.media import Image
from posesearch.pose.poses import Floats, Ints

ARMS = ((1, 2), (3, 4))
TEMPERATURE = 1.7  # parts overlap, so their templates count the same pixels more than once


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's complete approach.

    `upright` is the orientation prior (§3.2), `highlighting` GrabCut (§5), and `transfer` takes colours
    from segmentation priors and appearance transfer (§6) instead of a first parse on edges (§2.2).
    `hybrid` adds HOG part templates and `repulsive` the edges between the arms (§8.5).
    `anchored`, which the paper lacks, holds the neck near the place that the detection implies.
    """

    upright: bool = True
    highlighting: bool = True
    transfer: bool = True
    anchored: bool = True
    hybrid: bool = False
    repulsive: bool = False

    def cues(self, coloured: bool = True) -> tuple[str, ...]:
        """The hybrid's templates need colour, so a first parse is always on edges."""
        chosen = {"foreground": self.highlighting, "colour": coloured, "hog": self.hybrid and coloured}
        return ("edges", *(name for name, used in chosen.items() if used))


class Evidence:
    """The cues of one canvas, each computed when it is first needed."""

    def __init__(self, canvas: Image, body: Body) -> None:
        self.canvas, self.body = canvas, body

    @cached_property
    def mask(self) -> Floats:
        return colour.highlight(self.canvas, self.body.segmentation)

    @cached_property
    def bins(self) -> Ints:
        return colour.colour_bins(self.canvas)

    @cached_property
    def edges(self) -> Floats:
        return cues.edges(self.canvas)

    @cached_property
    def foreground(self) -> Floats:
        return cues.highlighted(self.edges, self.mask)

    @cached_property
    def hog(self) -> Floats:
        return cues.gradient_histograms(self.canvas)

    @cached_property
    def colour(self) -> Floats:
        posteriors = colour.posteriors(self.bins, self.body.segmentation, self.body.transfer)
        return cues.regions(posteriors, self.body.stage.cells)

    def stacked(self, names: tuple[str, ...], **replaced: Floats) -> tuple[Floats, Ints]:
        return cues.stacked({n: replaced[n] if n in replaced else getattr(self, n) for n in names}, names)


@dataclass(frozen=True)
class Parser:
    """`templates` holds one template for each kind of part, under the names of its cues joined by +."""

    body: Body
    templates: dict[str, list[Floats]]

    def parse(self, evidence: Evidence, settings: Settings) -> list[Floats]:
        """Each part's (1, O, grid, grid) posterior marginal."""
        if settings.transfer:
            return self._infer(evidence, settings, settings.cues())
        found = cues.regions(self.parsed_colours(evidence, settings), self.body.stage.cells)
        return self._infer(evidence, settings, settings.cues(), colour=found)

    def parsed_colours(self, evidence: Evidence, settings: Settings) -> Floats:
        """Ramanan's (kinds, H, W) colour posteriors, from the soft segmentation of a parse on edges."""
        _, sticks, weights = summarise(self._infer(evidence, settings, settings.cues(False)), self.body.sizes)
        soft = np.zeros_like(self.body.segmentation)
        for kind, alternatives, chances in zip(KIND, sticks, weights, strict=False):
            soft[kind] += np.tensordot(chances, self.body.stage.coverage(alternatives, kind), 1)
        return colour.posteriors(evidence.bins, np.minimum(soft, 1))

    def _infer(
        self, evidence: Evidence, settings: Settings, names: tuple[str, ...], **replaced: Floats
    ) -> list[Floats]:
        body, templates = self.body, self.templates["+".join(names)]
        allowed = body.upright | (not settings.upright)
        scores = unaries(
            *evidence.stacked(names, **replaced), templates, body.sizes, allowed, body.stage.grid
        )
        scores = [score / TEMPERATURE for score in scores]
        if settings.anchored:
            scores[0] += body.neck_prior
        if settings.repulsive:
            centres = {pair: np.rint(body.sizes[KIND[pair[0]]] / 2 * ALONG).astype(int) for pair in ARMS}
            return repulsive_marginals(potentials(scores), body.joints, centres)
        return marginals(potentials(scores), body.joints)
