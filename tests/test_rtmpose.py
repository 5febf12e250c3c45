"""`rtmpose` prepares and decodes as its author's rtmlib does, on random networks of the published shapes."""

import cv2
import numpy as np
import pytest
from networks import random_network

from posesearch.estimators.onnx.config import RTMPOSE
from posesearch.estimators.onnx.detector import Detector
from posesearch.estimators.onnx.keypoints import KeypointReader
from posesearch.estimators.onnx.network import Network

rtmlib = pytest.importorskip("rtmlib", reason="needs `pip install --no-deps rtmlib`, which `make test` does")

SIZES = [(640, 360), (333, 500), (416, 416), (200, 120), (1280, 720)]


def texture(size):
    """Smooth random colours, in which every shift, scale and order of channels shows."""
    coarse = np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def saved(tmp_path, content):
    (tmp_path / "end2end.onnx").write_bytes(content)
    return str(tmp_path / "end2end.onnx")


def both_detectors(tmp_path, size, **output):
    path, image = saved(tmp_path, random_network((416, 416), 1, **output)), texture(size)
    reference = rtmlib.YOLOX(path, (416, 416), score_thr=0.3)(image[..., ::-1].copy())
    detector = Detector(Network(path, RTMPOSE.detector), RTMPOSE.detector)
    reference = np.clip(reference, 0, size * 2)
    reference = reference[(reference[:, 2:] > reference[:, :2]).all(1)]  # without those in the padding
    assert len(reference) > 3
    return (boxes[np.lexsort(boxes.T.round())] for boxes in (detector.detect(image, 0.3).corners, reference))


@pytest.mark.parametrize("size", SIZES)
def test_boxes_of_an_mmdeploy_export_are_rtmlibs(tmp_path, size):
    dets = (30, 5), [60, 50, 200, 190, 0.3], np.array([0.05, 0.05, 0.05, 0.05, 0.001])
    np.testing.assert_allclose(*both_detectors(tmp_path, size, dets=dets), atol=0.01)


@pytest.mark.parametrize("size", SIZES)
def test_boxes_of_a_raw_yolox_export_are_rtmlibs(tmp_path, size):
    bias = np.tile([0.5, 0.5, 1, 1.5, 0.1, 0.8], (3549, 1))
    bias[::131, 4] = 0.9
    bias[1::131, 4] = 0.7  # their neighbours, most of which they suppress
    raw = (3549, 6), bias + np.array([0, 0, 1, 1, 0, 0]), 1e-4
    np.testing.assert_allclose(*both_detectors(tmp_path, size, output=raw), atol=0.01)


@pytest.mark.parametrize(
    "box", [(200, 40, 300, 330), (10.5, 100.2, 400.7, 190), (0, 0, 640, 360), (590, 300, 640, 360)]
)
def test_keypoints_and_scores_are_rtmlibs(tmp_path, box):
    outputs = {"simcc_x": ((17, 384), 0, 0.2), "simcc_y": ((17, 512), 0, 0.2)}
    path, image = saved(tmp_path, random_network((192, 256), 2, **outputs)), texture((640, 360))
    (places,), (scores,) = rtmlib.RTMPose(path)(image, [box])  # rtmlib keeps the order of the channels
    ours = KeypointReader(Network(path, RTMPOSE.pose), RTMPOSE.pose).read(image, np.array(box, float))
    np.testing.assert_allclose(ours, np.column_stack([places, scores]), atol=0.005)
