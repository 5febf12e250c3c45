import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import posesearch
from posesearch.demo import Actor
from posesearch.demo.script import HELD
from posesearch.pose.named import load_pose, named_poses, person_from_record
from posesearch.pose.parts import in_view
from posesearch.pose.person import Person
from posesearch.pose.skeleton import COCO_NAMES, LIMBS


def record(pose="hips", number=1, **placing):
    return Person(Actor(pose, **placing).at(), number=number).record()


@pytest.mark.parametrize("name", HELD)
def test_a_named_pose_finds_every_time_that_it_is_held(name, demo_db):
    held = HELD[name] + {"t-pose": HELD["warrior"], "pointing": HELD["warrior"] + HELD["t-pose"]}.get(
        name, []
    )
    with posesearch.Library(demo_db) as library:
        hits = library.query(load_pose(name), top=len(held))
    for start, end in held:
        assert [hit for hit in hits if hit.start <= (start + end) / 2 < hit.end]


def test_a_search_sees_only_the_parts_that_define_a_pose_but_the_figure_is_whole():
    seen = {name: in_view(load_pose(name).pose) for name in ("hips", "salute", "sitting", "star")}
    assert seen == {
        "hips": ["left arm", "right arm"],
        "salute": ["right arm"],
        "sitting": ["legs"],
        "star": ["left arm", "right arm", "legs"],
    }
    assert all(pose.figure.visibility.all() for pose in named_poses().values())


@pytest.mark.parametrize("name", named_poses())
def test_a_named_pose_has_a_real_bodys_proportions(name):
    figure = named_poses()[name].figure
    lengths = np.linalg.norm(np.diff(figure.sticks[0, LIMBS], axis=1), axis=(1, 2)) / figure.torso_length
    assert lengths[:4] == pytest.approx([0.52] * 4, abs=0.12)
    assert lengths[4:] == pytest.approx([0.74] * 4, abs=0.14)


def test_a_name_may_be_typed_with_capitals_and_spaces():
    assert load_pose("Arms Up").joints == load_pose("arms_up").joints == load_pose("arms-up").joints


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_the_pose_command_prints_is_the_same_pose_again(encoding, cli, demo_query, tmp_path):
    printed = cli("pose", demo_query, "--format", "json").out
    (tmp_path / "my.json").write_text(printed, encoding)
    assert load_pose(tmp_path / "my.json").stickman == pytest.approx(
        np.array(json.loads(printed)[0]["stickman"]), abs=0.05
    )


def test_of_several_people_the_most_prominent_is_taken_unless_one_is_numbered(tmp_path):
    path = tmp_path / "group.json"
    path.write_text(json.dumps([record(number=2, size=0.1), record(number=3, size=0.3)]))
    assert (load_pose(path).number, load_pose(f"{path}#2").number) == (3, 2)
    with pytest.raises(posesearch.Error, match="nobody numbered 1; choose from #2, #3"):
        load_pose(f"{path}#1")


def test_joints_that_are_left_out_are_unseen_and_a_stickman_alone_will_do():
    joints = {name: joint[:2] for name, joint in record()["joints"].items() if name != "left_wrist"}
    assert in_view(person_from_record({"joints": joints}).pose) == ["right arm", "legs"]
    assert person_from_record({"stickman": record()["stickman"]}).record()["stickman"] == record()["stickman"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[]", "holds nobody"),
        (b"number  box\n1  3 4", "line 1, is not JSON"),
        (b"\x89PNG\r\n\xff", "is not a pose file"),
        (b"[" * 100_000, "is not a pose file"),
        (b" " * 2_000_000, "larger than the 1 MB"),
        (b'[{"ref": "a.png"}]', "needs `joints`"),
        (b'{"joints": {"left_hand": [1, 2]}}', "no joint named 'left_hand'"),
        (b'{"joints": {"nose": [1, NaN]}}', "nose is"),
        (b'{"joints": {"nose": [1, 2]}}', "left_shoulder is missing"),
        (json.dumps({"joints": {name: [0, 0, 0] for name in COCO_NAMES}}).encode(), "in one place"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_pose_file_is_refused_with_its_name_and_the_cause(content, cause, tmp_path):
    (tmp_path / "my.json").write_bytes(content)
    with pytest.raises(posesearch.Error, match=rf"my\.json.*{cause}"):
        load_pose(tmp_path / "my.json")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(posesearch.Error, match=r"hipz is neither.*rest, hips, folded"):
        load_pose("hipz")


VALUES = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=2), st.lists, max_leaves=5)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.sampled_from(COCO_NAMES), VALUES, max_size=2))
def test_any_joints_give_a_finite_pose_or_an_error_of_one_line(changes):
    try:
        assert np.isfinite(person_from_record({"joints": record()["joints"] | changes}).pose.points).all()
    except posesearch.Error as error:
        assert "\n" not in str(error)
