"""Parsing one detected person: the complete approach of §3.3, its baseline and its variants."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from posesearch.estimators.pictorial import colour, features
from posesearch.estimators.pictorial.area import ALONG, PART_KIND
from posesearch.estimators.pictorial.body import BodyPriors, potentials
from posesearch.estimators.pictorial.inference import marginals, repulsive_marginals
from posesearch.estimators.pictorial.states import summarise
from posesearch.estimators.pictorial.templates import unaries
from posesearch.media import Image
from posesearch.pose.poses import Floats, Ints

ARMS = ((1, 2), (3, 4))
TEMPERATURE = 1.7  # parts overlap, so their templates count the same pixels more than once


@dataclass(frozen=True)
class Settings:
    """The components of the pictorial estimator. The defaults are the paper's complete approach.

    Attributes:
        upright: Use the orientation prior on the head and the torso (§3.2).
        highlighting: Remove the background by GrabCut (§5).
        transfer: Take colours from segmentation priors and appearance transfer (§6), instead of from a first
            parse on edges (§2.2).
        anchored: Hold the neck near the position that the detection implies. The paper lacks this.
        hybrid: Add HOG part templates (§8.5).
        repulsive: Discourage the two arms from covering the same pixels (§8.5).
    """

    upright: bool = True
    highlighting: bool = True
    transfer: bool = True
    anchored: bool = True
    hybrid: bool = False
    repulsive: bool = False

    def feature_names(self, coloured: bool = True) -> tuple[str, ...]:
        """Return the names of the feature maps that a parse with these settings reads.

        The hybrid's templates need colour, so a first parse, which is not `coloured`, never uses HOG.
        """
        chosen = {"foreground": self.highlighting, "colour": coloured, "hog": self.hybrid and coloured}
        return ("edges", *(name for name, used in chosen.items() if used))


class FeatureMaps:
    """The feature maps of one person's crop, each computed when it is first needed."""

    def __init__(self, crop: Image, body: BodyPriors) -> None:
        self.crop, self.body = crop, body

    @cached_property
    def mask(self) -> Floats:
        """(H, W) foreground mask from GrabCut, 0 to 1."""
        return colour.highlight(self.crop, self.body.segmentation)

    @cached_property
    def bins(self) -> Ints:
        """(H, W) colour histogram bin of each pixel."""
        return colour.colour_bins(self.crop)

    @cached_property
    def edges(self) -> Floats:
        """The feature map of edges."""
        return features.edges(self.crop)

    @cached_property
    def foreground(self) -> Floats:
        """The feature map of the foreground mask and the edges inside it."""
        return features.highlighted(self.edges, self.mask)

    @cached_property
    def hog(self) -> Floats:
        """The feature map of HOG."""
        return features.gradient_histograms(self.crop)

    @cached_property
    def colour(self) -> Floats:
        """The feature map of each kind of part's colour posterior, with appearance transfer."""
        posteriors = colour.posteriors(self.bins, self.body.segmentation, self.body.transfer)
        return features.from_probabilities(posteriors, self.body.area.cells)

    def stacked(self, names: tuple[str, ...], **replaced: Floats) -> tuple[Floats, Ints]:
        """Return the named maps joined by channel, and the channel order of their mirror image.

        A map that is given by keyword takes the place of the one of that name.
        """
        return features.stack({n: replaced[n] if n in replaced else getattr(self, n) for n in names}, names)


@dataclass(frozen=True)
class Parser:
    """Infers one person's part marginals from their feature maps.

    Attributes:
        body: The priors.
        templates: A template for each kind of part, under the names of its feature maps joined by +.
    """

    body: BodyPriors
    templates: dict[str, list[Floats]]

    def parse(self, feature_maps: FeatureMaps, settings: Settings) -> list[Floats]:
        """Return each part's (1, O, grid, grid) posterior marginal."""
        if settings.transfer:
            return self._infer(feature_maps, settings, settings.feature_names())
        found = features.from_probabilities(self.parsed_colours(feature_maps, settings), self.body.area.cells)
        return self._infer(feature_maps, settings, settings.feature_names(), colour=found)

    def parsed_colours(self, feature_maps: FeatureMaps, settings: Settings) -> Floats:
        """Return Ramanan's (kinds, H, W) colour posteriors, learnt from a first parse on edges."""
        _, sticks, weights = summarise(
            self._infer(feature_maps, settings, settings.feature_names(False)), self.body.sizes
        )
        soft = np.zeros_like(self.body.segmentation)
        for kind, alternatives, chances in zip(PART_KIND, sticks, weights, strict=False):
            soft[kind] += np.tensordot(chances, self.body.area.coverage(alternatives, kind), 1)
        return colour.posteriors(feature_maps.bins, np.minimum(soft, 1))

    def _infer(
        self, feature_maps: FeatureMaps, settings: Settings, names: tuple[str, ...], **replaced: Floats
    ) -> list[Floats]:
        body, templates = self.body, self.templates["+".join(names)]
        allowed = body.upright | (not settings.upright)
        scores = unaries(
            *feature_maps.stacked(names, **replaced), templates, body.sizes, allowed, body.area.grid
        )
        scores = [score / TEMPERATURE for score in scores]
        if settings.anchored:
            scores[0] += body.neck_prior
        if settings.repulsive:
            centres = {pair: np.rint(body.sizes[PART_KIND[pair[0]]] / 2 * ALONG).astype(int) for pair in ARMS}
            return repulsive_marginals(potentials(scores), body.joints, centres)
        return marginals(potentials(scores), body.joints)
