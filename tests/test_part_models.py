from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import correlate as slow_correlate

from posesearch import Error
from posesearch.estimators.dpm import latent_svm, weights_io
from posesearch.estimators.dpm.filters import correlate, crop_window, downsample
from posesearch.estimators.dpm.model import MAX_DISPLACEMENT, PartModel
from posesearch.estimators.pictorial import PictorialModel
from posesearch.estimators.pictorial.fitting.priors import transfer_weights
from posesearch.pose.hog import CHANNELS, DIRECTIONS, hog

quick = settings(derandomize=True, deadline=None, max_examples=25)
seeds = st.integers(0, 10**6).map(np.random.default_rng)


@pytest.mark.parametrize("direction", range(DIRECTIONS))
def test_hog_puts_a_slope_in_the_bin_of_its_direction(direction):
    y, x = np.indices((24, 24)) - 12
    angle = 2 * np.pi * direction / DIRECTIONS
    cell = hog(np.uint8(128 + 7 * (x * np.cos(angle) + y * np.sin(angle))), 8)[1, 1]
    assert cell[:DIRECTIONS].argmax() == direction
    assert cell[DIRECTIONS : DIRECTIONS + 9].argmax() == direction % 9


@quick
@given(seeds, st.integers(1, 40), st.integers(1, 40), st.integers(2, 10))
def test_hog_has_a_cell_for_each_whole_square_of_any_picture(random, height, width, cell):
    features = hog(random.integers(0, 256, (height, width, 3), np.uint8), cell)
    assert features.shape == (height // cell, width // cell, CHANNELS)
    assert ((features >= 0) & (features < 1)).all()


def test_hog_repeats_exactly_where_colour_planes_tie():
    picture = np.random.default_rng(0).integers(0, 12, (130, 113, 3), np.uint8)
    copies = [
        np.append(np.zeros(offset, np.uint8), picture)[offset:].reshape(picture.shape) for offset in range(20)
    ]
    assert len({hog(copy, 10).tobytes() for copy in copies}) == 1


def test_hog_ignores_brightness_and_contrast():
    picture = np.random.default_rng(0).integers(0, 100, (32, 32, 3), np.uint8)
    np.testing.assert_allclose(hog(picture * 2 + 20, 8), hog(picture, 8), atol=0.01)


@quick
@given(seeds, st.floats(0.3, 5))
def test_a_cropped_window_is_centred_on_its_point_at_any_scale(random, scale):
    centre = random.uniform(100, 200, 2)
    y, x = np.indices((300, 300)) + 0.5
    spot = np.uint8(255 * np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / (4 * scale) ** 2))
    moments = cv2.moments(crop_window(spot, centre, scale, (32, 24)))
    np.testing.assert_allclose(
        [moments["m10"], moments["m01"]] / np.float64(moments["m00"]), [15.5, 11.5], atol=0.2
    )


def random_model(random):
    def normal(*shape):
        return random.normal(size=shape).astype(np.float32)

    springs = random.uniform(0.1, 2, (3, 2)).astype(np.float32)
    return PartModel(normal(3, 4, 2), normal(3, 2, 2, 2), random.integers(0, 5, (3, 2)), springs, 0.5)


@quick
@given(seeds)
def test_filters_respond_as_a_plain_correlation_does(random):
    features, filters = random.normal(size=(9, 8, 3)), random.normal(size=(2, *random.integers(1, 8, 2), 3))
    expected = [slow_correlate(features, one, "valid")[..., 0] for one in filters]
    np.testing.assert_allclose(correlate(features, filters), expected, atol=1e-9)


@quick
@given(seeds)
def test_a_part_model_scores_the_best_of_all_arrangements(random):
    model, features = random_model(random), random.normal(size=(11, 13, 2)).astype(np.float32)
    expected = correlate(downsample(features), model.root[None])[0] + model.bias
    for response, anchor, springs in zip(
        correlate(features, model.parts), model.anchors, model.springs, strict=True
    ):
        for place in np.ndindex(expected.shape):
            moves = np.moveaxis(np.indices(response.shape), 0, -1) - anchor - 2 * np.array(place)
            expected[place] += (response - moves**2 @ springs)[
                (np.abs(moves) <= MAX_DISPLACEMENT).all(2)
            ].max()
    match = model.match(features)
    np.testing.assert_allclose(match.scores(), expected, atol=1e-4)
    vectors = match.vectors(*np.indices(expected.shape).reshape(2, -1))
    np.testing.assert_allclose(vectors @ model.weights + model.bias, expected.ravel(), atol=1e-4)


def test_latent_training_finds_a_pattern_wherever_it_lies_among_decoys():
    random = np.random.default_rng(0)
    pattern = random.random((8, 8, 3), np.float32)

    def scene(shown):
        features, (row, column) = random.random((16, 16, 3), np.float32), random.integers(0, 5, 2)
        features[2 * row :, 2 * column :][:8, :8] = pattern * shown + features[:8, :8] * (1 - shown)
        rating = np.ones((5, 5))
        rating[row, column] += random.random() < 0.6  # the other positives are not told where it is
        return features, rating, (row, column)

    positives, negatives = ([[scene(shown)[:2]] for _ in range(60)] for shown in (0.8, 0))
    rigid = latent_svm.train(PartModel.blank((4, 4), 3), positives, negatives, latent_svm.Objective(1.0), 2)
    model = latent_svm.train(rigid.with_parts(2, 4), positives, negatives, latent_svm.Objective(1.0), 2)
    for _ in range(10):
        features, _, place = scene(0.8)
        scores = model.match(features).scores()
        assert np.unravel_index(scores.argmax(), scores.shape) == place
        assert scores.max() > model.match(scene(0)[0]).scores().max()
    assert (model.springs > 0).all()


@quick
@given(seeds)
def test_appearance_transfer_recovers_the_mixture_that_made_the_true_colours(random):
    initial, mixture = random.dirichlet([0.3] * 20, (30, 4)), random.dirichlet([1] * 4, 4).T
    np.testing.assert_allclose(transfer_weights(initial, mixture.T @ initial), mixture, atol=1e-3)


def test_a_model_comes_back_from_its_file(tmp_path):
    model = random_model(np.random.default_rng(0))
    weights_io.save(model, tmp_path / "model.npz")
    np.testing.assert_equal(vars(weights_io.load(PartModel, tmp_path / "model.npz")), vars(model))


def test_a_weights_file_is_never_unpickled(tmp_path):
    weights_io.save(
        replace(random_model(np.random.default_rng(0)), root=np.array([{}])), tmp_path / "model.npz"
    )
    with pytest.raises(Error, match="posesearch fit"):
        weights_io.load(PartModel, tmp_path / "model.npz")


@pytest.mark.parametrize("content", [b"", b"text", b"PK\x03\x04 cut off"])
def test_a_damaged_weights_file_is_named(tmp_path, content):
    (tmp_path / "pictorial.npz").write_bytes(content)
    with pytest.raises(Error, match=r"pictorial\.npz does not hold"):
        weights_io.load(PictorialModel, tmp_path / "pictorial.npz")
