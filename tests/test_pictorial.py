import json
import os
import shutil
import subprocess
import sys

import numpy as np
import PIL.Image
import pytest

import posesearch
from posesearch.demo.scenes import Actor, draw, write_picture
from posesearch.estimators import load_estimator
from posesearch.estimators.models import FACE, model_bytes
from posesearch.estimators.pictorial import SHIPPED, PictorialEstimator, Settings
from posesearch.estimators.pictorial.fitting.conventions import read_training_examples
from posesearch.evaluation.pcp import endpoint_errors
from posesearch.pose.skeleton import COCO
from posesearch.pose.sticks import lengths

CLASSICAL = ("pictorial", "poselet")
POSES = ("hips", "rest", "folded")


def medium(pose, **options):
    return Actor(pose, **{"y": 0.33, "size": 0.4} | options)


def correct(sticks, actor):
    """PCP at 0.5, for each part."""
    truth = actor.at().sticks[0, : len(sticks)]
    return endpoint_errors(sticks, truth) < lengths(truth) / 2


def write_keypoints(folder, actors, size=(320, 240)):
    folder.mkdir()
    images, annotations = [], []
    for number, actor in enumerate(actors):
        write_picture(folder / f"{number}.png", actor, size=size, set=number)
        images.append({"id": number, "file_name": f"{number}.png"})
        keypoints = np.column_stack([actor.at(size=size).points[0, COCO, :2], np.full(len(COCO), 2)])
        annotations.append({"id": number, "image_id": number, "keypoints": keypoints.ravel().tolist()})
    (folder / "keypoints.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    return folder / "keypoints.json"


@pytest.mark.parametrize("estimator", CLASSICAL)
def test_two_people_are_found_once_each_and_posed(estimator, tmp_path):
    actors = medium("hips", x=0.27), medium("rest", x=0.73, look=1)
    people = posesearch.estimate(write_picture(tmp_path / "two.png", *actors), estimator=estimator)
    assert len(people) == 2
    assert np.mean([correct(p.stickman, actor) for p, actor in zip(people, actors, strict=True)]) > 0.9
    for person in people:
        np.testing.assert_allclose(person.pose.states[..., 0].sum(2), 1, atol=1e-5)


@pytest.mark.parametrize("estimator", CLASSICAL)
@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (40, 40), (240, 320)])
def test_a_blank_picture_of_any_shape_holds_nobody(estimator, shape):
    assert len(load_estimator(estimator).estimate(np.full((*shape, 3), 90, np.uint8))) == 0


@pytest.mark.parametrize("estimator", CLASSICAL)
def test_a_pose_does_not_depend_on_what_was_estimated_before(estimator):
    first, second = draw([medium("hips")]), draw([medium("rest", look=2)], set=1)
    before, _, after = (load_estimator(estimator).estimate(image) for image in (first, second, first))
    np.testing.assert_array_equal(before.states, after.states)


@pytest.mark.parametrize(
    "settings",
    [
        Settings(upright=False, highlighting=False, transfer=False, anchored=False),
        Settings(transfer=False),
        Settings(highlighting=False, hybrid=True),
        Settings(hybrid=True, repulsive=True),
    ],
)
def test_every_setting_gives_marginals_that_pose_a_plain_figure(settings):
    estimator, actor = PictorialEstimator(settings), medium("rest")
    image = draw([actor])
    posterior = estimator.parse(image, estimator.detect(image)[0])
    for marginal in posterior.marginals:
        assert marginal.shape[1] == 24
        assert marginal.min() >= 0
        assert marginal.sum() == pytest.approx(1)
    assert correct(posterior.pose().stickmen[0], actor).sum() >= 5


def test_arms_that_cannot_be_seen_keep_their_ambiguity():
    estimator, image = PictorialEstimator(), draw([medium("hips")])
    window, hidden = estimator.detect(image)[0], image.copy()
    hidden[150:] = 90  # from the middle of the upper arms
    clear, unclear = (estimator.parse(view, window).pose().states[0, 3:5, 0, 0] for view in (image, hidden))
    assert (unclear < 0.6 * clear).all()


def test_the_poselet_estimator_poses_legs_only_where_it_sees_them():
    whole = Actor("rest", y=0.22, size=0.25)
    seen, cut_off = (load_estimator("poselet").estimate(draw([actor])) for actor in (whole, medium("rest")))
    assert correct(seen.sticks[0], whole)[6:].all()
    assert (seen.visibility[0, 6:] > 0.5).all()
    assert not cut_off.visibility[0, 6:].any()


@pytest.mark.parametrize("estimator", CLASSICAL)
def test_a_library_of_marginals_is_searched_with_every_descriptor(estimator, tmp_path):
    for look, pose in enumerate(POSES):
        write_picture(tmp_path / f"{pose}.png", medium(pose, look=look))
    query = write_picture(tmp_path / "query.png", medium("hips", look=3, x=0.4), set=2)
    with posesearch.Library(tmp_path / "library.db", estimator=estimator) as library:
        library.index([tmp_path / f"{pose}.png" for pose in POSES], jobs=1)
        person = library.person(query)
        for descriptor in ("A", "B", "C", "limbs"):
            assert library.query(person, descriptor=descriptor)[0].path.name == "hips.png"


def test_only_the_face_model_is_needed(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / FACE).write_bytes(model_bytes(FACE))
    picture = write_picture(tmp_path / "hips.png", medium("hips"))
    command = [
        sys.executable,
        "-m",
        "posesearch",
        "pose",
        picture,
        "--estimator",
        "poselet",
        "--format",
        "json",
    ]
    settings = os.environ | {"POSESEARCH_MODELS": str(tmp_path / "models")}
    assert len(json.loads(subprocess.run(command, env=settings, capture_output=True, check=True).stdout)) == 1


def test_marginals_are_drawn_in_the_papers_colours(cli, tmp_path):
    actor = medium("hips")
    picture = write_picture(tmp_path / "hips.png", actor)
    code, _, _ = cli(
        "pose", picture, "--estimator", "pictorial", "--draw", "marginals", "-o", tmp_path / "soft.png"
    )
    drawn = np.asarray(PIL.Image.open(tmp_path / "soft.png"))
    x, y = (np.tensordot([0.35, 0.65], actor.at().sticks[0, :6], (0, 1)) * len(drawn) / 360).astype(int).T
    assert code == 0
    assert drawn[y, x].argmax(1).tolist() == [0, 2, 2, 1, 1, 1]


def test_poselets_are_drawn_in_a_row_for_each_person(cli, tmp_path):
    picture = write_picture(tmp_path / "two.png", medium("hips", x=0.27), medium("rest", x=0.73, look=1))
    assert (
        cli("pose", picture, "--estimator", "poselet", "--draw", "poselets", "-o", tmp_path / "p.png").code
        == 0
    )
    width, height = PIL.Image.open(tmp_path / "p.png").size
    assert width == 3 * height
    assert cli("pose", picture, "--draw", "poselets").code == 2


@pytest.mark.parametrize("estimator", CLASSICAL)
def test_fit_writes_weights_that_pose_a_new_person(estimator, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("posesearch.estimators.pictorial.fitting.detector.NEGATIVE_PICTURES", 3)
    monkeypatch.setattr("posesearch.estimators.dpm.latent_svm.HARD_NEGATIVES_PER_ROUND", 300)
    actors = [Actor(POSES[n % 3], 0.4 + n / 100, 0.22, 0.25 + n % 4 / 100, look=n % 6) for n in range(20)]
    code, _, err = cli("fit", estimator, write_keypoints(tmp_path / "data", actors), "-o", tmp_path / "own")
    assert code == 0
    assert "POSESEARCH_WEIGHTS" in err
    assert [file.name for file in (tmp_path / "own").iterdir()] == [f"{estimator}.npz"]
    shipped, stranger = load_estimator(estimator), Actor("hips", y=0.22, size=0.26, look=6)
    monkeypatch.setenv("POSESEARCH_WEIGHTS", str(tmp_path / "own"))
    ours, theirs = (own.estimate(draw([stranger]))[:1] for own in (type(shipped)(), shipped))
    assert correct(ours.sticks[0, : ours.states.shape[1]], stranger).all()
    assert not np.allclose(ours.points, theirs.points)


def test_fit_refuses_too_few_people_and_keeps_the_old_weights(cli, tmp_path):
    (tmp_path / "own").mkdir()
    shutil.copy(SHIPPED, tmp_path / "own")
    data = write_keypoints(tmp_path / "data", [medium("hips")] * 2)
    code, _, err = cli("fit", "pictorial", data, "-o", tmp_path / "own")
    assert (code, err.count("\n")) == (1, 1)
    assert "at least 20" in err
    assert [file.read_bytes() for file in (tmp_path / "own").iterdir()] == [SHIPPED.read_bytes()]


def test_a_mistyped_weights_folder_is_not_passed_over(monkeypatch, tmp_path):
    monkeypatch.setenv("POSESEARCH_WEIGHTS", str(tmp_path / "wieghts"))
    with pytest.raises(posesearch.Error, match="wieghts"):
        PictorialEstimator()


def test_files_with_different_conventions_are_brought_to_one_length_of_head(data):
    files = [data / "flic/keypoints.json", *(data / f"buffy/data/buffy_s5e{n}_sticks.txt" for n in (3, 4))]
    heads = {}
    for person in read_training_examples(files):
        heads.setdefault(person.path.parent, []).append(lengths(person.sticks[5]) / lengths(person.sticks[0]))
    assert np.ptp([np.median(own) for own in heads.values()]) < 0.05  # 0.2 as annotated


@pytest.mark.parametrize(
    ("experiment", "keys", "lowest"),
    [
        ("detectors", ["detected"], 100),
        ("segmentation", ["parts_kept"], 80),
        ("pictorial", ["settings", "+ neck prior (as shipped)", "pcp50"], 80),
        ("poselet", ["settings", "+ head and torso detectors (as shipped)", "pcp50"], 80),
        ("full-body", ["settings", "as shipped", "full_body50"], 70),
    ],
)
def test_the_papers_experiments_score_plain_figures_well(experiment, keys, lowest, cli, tmp_path):
    actors = [Actor(pose, y=0.22, size=0.25, look=look) for look, pose in enumerate(("hips", "rest"))]
    data = write_keypoints(tmp_path / "data", actors)
    code, out, _ = cli(
        "eval", data, "--experiment", experiment, "--format", "json", "-o", tmp_path / "plot.png"
    )
    figure = json.loads(out)
    for key in keys:
        figure = figure[key]
    assert code == 0
    assert figure >= lowest
    assert (tmp_path / "plot.png").exists()
