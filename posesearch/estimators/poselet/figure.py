"""The strongest poselets and the priors that they predict, as in Pishchulin et al. 2014, figure 1."""

import cv2
import numpy as np

from posesearch.estimators.dpm.filters import crop_window
from posesearch.estimators.pictorial import Posterior
from posesearch.estimators.pictorial.parser import FeatureMaps
from posesearch.estimators.poselet import PoseletEstimator, Settings
from posesearch.estimators.poselet.parser import Conditioning, conditioned_marginals
from posesearch.estimators.poselet.poselets import Poselets
from posesearch.media import Image
from posesearch.pose.boxes import iou
from posesearch.pose.drawing import OUTLINE, WHITE, draw_stickmen
from posesearch.pose.poses import Floats, Poses
from posesearch.pose.segmentation import draw_segmentation
from posesearch.pose.sticks import head_and_shoulders

TILE = 276  # pixels
POSELET_COLOURS = ((255, 120, 40), (60, 220, 220), (240, 90, 240), (150, 240, 60))
GENERIC = Settings(pairwise=False, unary=False)


def poselet_figure(image: Image, poses: Poses, numbers: list[int]) -> Image:
    """Draw a row of six panels for each of the poses, which are in the image's pixels."""
    estimator = PoseletEstimator()
    detected = estimator.detect(image)
    rows = []
    for own, number in zip(head_and_shoulders(poses.sticks), numbers, strict=True):
        overlaps = iou(detected, own)
        window = detected[overlaps.argmax()] if overlaps.max(initial=0) > 0.5 else own
        panels = _panels(estimator, image, window)
        for title, panel in panels.items():
            for colour, weight in ((OUTLINE, 3), (WHITE, 1)):
                text = title if panel is not next(iter(panels.values())) else f"#{number} {title}"
                cv2.putText(
                    panel, text, (6, TILE - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, weight, cv2.LINE_AA
                )
        rows.append(np.hstack(list(panels.values())))
    return np.vstack(rows)


def _panels(estimator: PoseletEstimator, image: Image, window: Floats) -> dict[str, Image]:
    parser = estimator.parsers["upper"]
    body, (centre, step) = parser.body, parser.body.area.placement(window)
    zoom = TILE / body.area.cells
    tile = crop_window(image, centre, step / zoom, (TILE, TILE))
    feature_maps = FeatureMaps(body.area.crop(image, window), body)
    appearance = parser.appearance(feature_maps, Settings())
    blank = [np.where(np.isfinite(score), 0, score) for score in appearance]
    panels: dict[str, Image] = {}
    for name, settings in (("predicted", Settings()), ("generic", GENERIC)):
        conditioning = parser.condition(feature_maps, settings)
        if not panels:
            panels = _strongest(parser.poselets, conditioning, tile, zoom)
        for title, scores, draw, panel in (
            (f"{name} prior", blank, draw_segmentation, np.zeros_like(tile)),
            (f"pose with the {name} prior", appearance, draw_stickmen, tile.copy()),
        ):
            pose = Posterior(body, window, conditioned_marginals(scores, conditioning)).pose()
            draw(panel, pose.transformed(zoom / step, TILE / 2 - centre * zoom / step))
            panels[title] = panel
    return panels


def _strongest(poselets: Poselets, conditioning: Conditioning, tile: Image, zoom: float) -> dict[str, Image]:
    """Draw where the best poselet of each of the best groups fired, and its cluster's medoid."""
    order = np.argsort(-conditioning.feature)
    best = order[np.sort(np.unique(poselets.members[order], axis=0, return_index=True)[1])]
    found, medoids = tile.copy(), np.full_like(tile, OUTLINE)
    for rank, (poselet, colour) in enumerate(zip(best, POSELET_COLOURS, strict=False)):
        medoid, members = poselets.medoids[poselet], poselets.members[poselet]
        placed = (medoid[members] + conditioning.places[poselet]) * zoom + TILE / 2
        x, y, width, height = cv2.boundingRect(placed.reshape(-1, 2).astype(np.int32))
        cv2.rectangle(found, (x - 8, y - 8), (x + width + 8, y + height + 8), colour, 2)
        quarter = (np.array(divmod(rank, 2))[::-1] + 0.5) * (TILE / 2, TILE / 2 - 10)
        small = ((medoid - medoid[0].mean(0)) * zoom * 0.55 + quarter).astype(np.int32)
        cv2.polylines(medoids, list(small[~members]), False, (110, 110, 110), 2, cv2.LINE_AA)
        cv2.polylines(medoids, list(small[members]), False, colour, 3, cv2.LINE_AA)
    return {"strongest poselets": found, "their medoids": medoids}
