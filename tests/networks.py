"""Small generated ONNX networks, and people whom they can see.

A person is a grey plate with a disc of its own colour for each keypoint. The detector boxes each grey, and
the pose network finds each colour, so both depend on how their input is scaled, cropped and ordered.
"""

from itertools import product

import cv2
import numpy as np
import onnx
from onnx import numpy_helper, parser

PLATES = np.array([[100] * 3, [160] * 3])
COLOURS = np.array([colour for colour in product((0, 128, 255), repeat=3) if len(set(colour)) > 1][:17])
# COCO's 17 points of somebody who stands with their arms out, in a box 1 high.
FIGURE = np.array(
    [
        (0, 0.16),
        *(
            (side * x, y)
            for x, y in (
                *((0.04, 0.08), (0.11, 0.11), (0.12, 0.27), (0.22, 0.4)),
                *((0.24, 0.55), (0.08, 0.56), (0.09, 0.75), (0.1, 0.92)),
            )
            for side in (1, -1)
        ),
    ]
)
CONFIG = """
[detector]
file = "detector.onnx"
pad = 0

[pose]
file = "pose.onnx"
channels = "BGR"
mean = [10, 20, 30]
std = [2, 4, 8]
"""


def figure(x, top, height):
    """(17, 2) keypoints."""
    return FIGURE * height + (x, top)


def draw(size, *figures):
    """An RGB picture of up to two figures."""
    image = np.zeros((*size[::-1], 3), np.uint8)
    for plate, points in zip(PLATES.tolist(), figures, strict=False):
        height = np.ptp(points[:, 1]) / np.ptp(FIGURE[:, 1])
        corners = np.rint([points.min(0) - 0.07 * height, points.max(0) + 0.07 * height]).astype(int)
        cv2.rectangle(image, *corners.tolist(), plate, -1)
        for colour, point in zip(COLOURS.tolist(), np.rint(points).astype(int).tolist(), strict=True):
            cv2.circle(image, point, round(0.035 * height), colour, -1)
    return image


def network(signature, body, **constants):
    """The bytes of a network that is written in ONNX's text form."""
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> generated {signature} {{ {body} }}')
    for name, value in constants.items():
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    onnx.checker.check_model(model)
    return model.SerializeToString()


# `near` is 1 in each pixel and channel where the input has that channel's colour.
NEAR = """
    gaps = Sub(input, colours)  sizes = Abs(gaps)  scaled = Mul(sizes, scale)
    widest = ReduceMax<axes = [1], keepdims = 0>(scaled)  is_near = Less(widest, tolerance)
    flat = Cast<to = 1>(is_near)  near = Unsqueeze(flat, first)
"""


def colour_constants(colours, scale=(1.0, 1.0, 1.0)):
    return {
        "colours": colours[:, :, None, None].astype(float),
        "scale": np.reshape(scale, (3, 1, 1)).astype(float),
        "tolerance": 12.0,
        "first": [0],
    }


def plate_detector(side=160, labels=(0, 0)):
    """Gives a box for each plate, with score 0 where it is absent."""
    x, y = np.meshgrid(np.arange(side), np.arange(side))
    return network(
        f"(float[1, 3, {side}, {side}] input) => (float[1, 2, 5] dets, int64[1, 2] labels)",
        NEAR
        + """
        share = AveragePool<kernel_shape = [2, 2], pads = [0, 0, 1, 1]>(near)
        solid = Floor(share)  each = Unsqueeze(solid, third)  marked = Mul(each, ramps)
        farthest = ReduceMax<axes = [3, 4], keepdims = 0>(marked)
        signed = Mul(farthest, signs)  dets = Add(signed, origins)  labels = Identity(classes)
        """,
        **colour_constants(PLATES),
        third=[2],
        ramps=np.stack([side - x, side - y, x + 2, y + 2, np.full_like(x, 0.9, float)]),
        signs=[-1.0, -1, 1, 1, 1],
        origins=[float(side), side, 0, 0, 0],
        classes=[labels],
    )


def disc_finder(output="heatmaps", size=(96, 128)):
    """Gives heat maps at half its input's size, or SimCC. It wants the input that `CONFIG` describes."""
    width, height = size
    smooth = "smooth = AveragePool<kernel_shape = [5, 5], pads = [2, 2, 2, 2]>(near)"
    outputs, ending = {
        "heatmaps": (
            "float[1, 17, H, W] maps",
            "maps = AveragePool<kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2]>(smooth)",
        ),
        "simcc": (
            "float[1, 17, H] simcc_y, float[1, 17, W] simcc_x",
            """simcc_x = ReduceMax<axes = [2], keepdims = 0>(smooth)
            simcc_y = ReduceMax<axes = [3], keepdims = 0>(smooth)""",
        ),
    }[output]
    return network(
        f"(float[1, 3, {height}, {width}] input) => ({outputs})",
        f"{NEAR} {smooth} {ending}",
        **colour_constants((COLOURS[:, ::-1] - [10, 20, 30]) / [2, 4, 8], scale=(2, 4, 8)),
    )


def write_estimator(folder, output="heatmaps", config=CONFIG):
    folder.mkdir(exist_ok=True)
    (folder / "estimator.toml").write_text(config)
    (folder / "detector.onnx").write_bytes(plate_detector())
    (folder / "pose.onnx").write_bytes(disc_finder(output))
    return folder


def random_network(size, seed, **outputs):
    """A linear network with random weights. Each output is given as (shape, bias, spread)."""
    (width, height), random = size, np.random.default_rng(seed)
    features = 3 * (width // 32) * (height // 32)
    body = "pooled = AveragePool<kernel_shape = [32, 32], strides = [32, 32]>(input)  flat = Flatten(pooled)"
    body += " hidden = MatMul(flat, mixing)"
    constants = {"mixing": random.normal(size=(features, 4)) / features**0.5}
    for name, (shape, bias, spread) in outputs.items():
        body += f""" {name}_sum = MatMul(hidden, {name}_weights)
            {name}_shaped = Reshape({name}_sum, {name}_shape)
            {name} = Add({name}_shaped, {name}_bias)"""
        constants[f"{name}_weights"] = (random.normal(size=(4, *shape)) * spread).reshape(4, -1)
        constants |= {f"{name}_shape": [1, *shape], f"{name}_bias": np.asarray(bias, float)}
    results = ", ".join(f"float{[1, *shape]} {name}" for name, (shape, _, _) in outputs.items())
    return network(f"(float[batch, 3, {height}, {width}] input) => ({results})", body, **constants)
