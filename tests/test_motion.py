import json
import shutil

import numpy as np
import pytest

from posesearch import Error, Library
from posesearch.demo import Actor, Shot, moves, write_film, write_picture
from posesearch.demo.scenes import figure
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import points

SIZE = (400, 226)
ROUTINE = {0.0: "rest", 0.5: "hips", 1.0: "t-pose", 1.5: "arms-up", 2.0: "hands-on-head"}
PAUSE = 0.4


def routine(speed=1.0, backwards=False, starts=(PAUSE,)):
    return moves(
        {
            start + (2 - time if backwards else time) / speed: pose
            for start in starts
            for time, pose in ROUTINE.items()
        }
    )


def alone(pose, seconds, **placed):
    return [Shot([Actor(pose, y=0.4, size=0.22, **placed)], seconds)]


POINT = moves({0.3: "rest", 0.9: "pointing", 1.5: "pointing"})
POINT_THRICE = moves(
    {
        start + t: pose
        for start in (0, 2, 4)
        for t, pose in {0.3: "rest", 0.9: "pointing", 1.3: "pointing", 1.9: "rest"}.items()
    }
)
SCRIPTS = {
    "query": alone(routine(), 2.8),
    "slow": alone(routine(0.6), 4.1, look=1),
    "fast": alone(routine(1.7), 2.0, look=3),
    "backwards": alone(routine(backwards=True), 2.8),
    "raise": alone(POINT, 1.5, look=2),
    "raise-left": alone(POINT, 1.5, look=3, mirrored=True),
    "lower": alone(moves({0.3: "pointing", 0.9: "rest"}), 1.5, look=2),
    "hold": alone("pointing", 0.8, look=2),
    "studio": [
        Shot([Actor(POINT_THRICE, 0.36, 0.36, 0.23), Actor(POINT_THRICE, 0.6, 0.36, 0.2, mirrored=True)], 6.2)
    ],
    "bystander": [
        Shot([Actor("rest", 0.2, 0.3, 0.26, look=4), Actor(routine(1.2), 0.7, 0.4, 0.2, look=6)], 2.4)
    ],
}


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("movements")
    return {name: write_film(folder / f"{name}.mp4", shots, SIZE).path for name, shots in SCRIPTS.items()}


@pytest.fixture(scope="module")
def library(films):
    with Library(films["query"].with_name("movements.db")) as library:
        library.index(list(films.values()), jobs=1)
        yield library


def best(hits):
    """Each film's best hit, in their order."""
    firsts = {}
    for hit in hits:
        firsts.setdefault(hit.path.stem, hit)
    return firsts


@pytest.mark.parametrize(("name", "speed"), [("query", 1), ("slow", 0.6), ("fast", 1.7)])
def test_a_movement_is_found_at_another_speed_with_its_bounds_and_above_its_reverse(
    library, films, name, speed
):
    hits = best(library.query_motion(films["query"], PAUSE, PAUSE + 2, top=None))
    assert hits[name].start == pytest.approx(PAUSE, abs=0.25)
    assert hits[name].end == pytest.approx(PAUSE + 2 / speed, abs=0.25)
    assert hits[name].score > hits["backwards"].score + 0.1


def test_raising_an_arm_is_neither_lowering_nor_holding_it(library, films):
    hits = best(library.query_motion(films["studio"], 0.3, 0.9, numbers=[1], top=None))
    assert hits["raise"].score > max(hits["lower"].score, hits["hold"].score) + 0.1


def test_the_other_arm_matches_as_a_mirror_image_unless_mirroring_is_off(library, films):
    hits = best(library.query_motion(films["raise"], top=None))
    assert hits["raise-left"].mirrored
    assert not hits["raise"].mirrored
    for options in ({"mirror": False}, {"parts": "right-arm"}):
        strict = best(library.query_motion(films["raise"], top=None, **options))
        assert strict["raise-left"].score < hits["raise-left"].score - 0.2


def test_a_take_before_a_mirror_gives_each_repetition_once(library, films):
    hits = library.query_motion(films["studio"], 0.2, 2.0, films=films["studio"], min_score=0.75)
    assert sorted(hit.start for hit in hits) == pytest.approx([0.2, 2.2, 4.2], abs=0.25)
    assert all(hit.partner is None for hit in hits)


def test_without_a_number_the_one_who_moves_is_taken(library, films):
    assert [person.number for person in library.movement(films["bystander"]).people] == [2]
    assert [person.number for person in library.movement(f"{films['bystander']}#1").people] == [1]
    assert best(library.query_motion(films["query"]))["bystander"].person.number == 2


def test_everything_is_ranked_even_a_clip_far_shorter_than_the_query(library, films):
    for together in (False, True):
        assert best(library.query_motion(films["studio"], top=None, together=together)).keys() == films.keys()


def test_a_video_that_is_not_indexed_is_a_query_too(library, films, tmp_path):
    copy = shutil.copy(films["bystander"], tmp_path / "copy.mp4")
    for ref in (copy, f"{copy}@0.4-2#2"):
        first = library.query_motion(ref)[0]
        assert (first.path, first.person.number) == (films["bystander"], 2)


def test_a_hit_pasted_back_finds_itself(library, films):
    for hit in library.query_motion(films["query"], PAUSE, PAUSE + 2, top=4):
        again = library.query_motion(hit.ref)[0]
        assert (again.path, again.person.track) == (hit.path, hit.person.track)
        assert (again.start, again.end) == pytest.approx((hit.start, hit.end), abs=0.09)


def test_the_filters_apply(library, films):
    assert "raise" not in best(library.query_motion(films["raise"], other_shots=True))
    for options in ({"per_film": 1}, {"per": "shot"}):
        assert len(library.query_motion(films["raise"], top=None, **options)) == len(films)
    assert len(library.query_motion(films["raise"], top=None, per="person")) == library.info()["tracks"]
    assert len(library.query_motion(films["raise"], top=3)) == 3


def test_the_command_prints_ranges_and_draws_a_sheet(library, films, cli, tmp_path, caplog):
    caplog.set_level("INFO", "posesearch")
    arguments = "--motion", "--db", library.path, "--top", 3, "--format", "json", "-o", tmp_path / "hits.png"
    code, out, err = cli("query", f"{films['query']}@0.4-2.4", *arguments)
    assert code == 0
    assert json.loads(out)[0]["ref"] == f"{films['query']}@0:00.4-0:02.4#1"
    assert "the one who moves most" in err
    assert (tmp_path / "hits.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("ending", "more", "code", "cause"),
    [
        ("@1", [], 1, "needs a range"),
        ("@1-1.1", [], 1, "must last from"),
        ("@9-10", [], 1, "is only 0:02.8 long"),
        ("@1-2#3", [], 1, "only 1 person"),
        ("@1-2#1", ["--together"], 1, "names one person"),
        ("@1-2", ["--together"], 1, "no two people"),
        (".missing", [], 1, "does not exist"),
        ("", ["--descriptor", "B"], 2, "--descriptor does not go with --motion"),
        ("", ["--count"], 2, "--count does not go with --motion"),
    ],
)
def test_a_mistake_is_told_its_cause(library, films, cli, ending, more, code, cause):
    outcome = cli("query", f"{films['query']}{ending}", "--motion", "--db", library.path, *more)
    assert outcome.code == code
    assert cause in outcome.err


def test_a_picture_or_an_empty_scene_shows_no_movement(library, tmp_path):
    with pytest.raises(Error, match="is a picture"):
        library.query_motion(write_picture(tmp_path / "still.png", "hips"))
    with pytest.raises(Error, match="nobody was found"):
        library.query_motion(write_film(tmp_path / "empty.mp4", [Shot()], SIZE).path)


def waving(hertz):
    """A raised forearm that swings about its elbow by a fifth of a torso length."""
    raised = figure("waving")
    side = "right" if raised.at("right_wrist")[0, 1] < raised.at("left_wrist")[0, 1] else "left"
    hand = points(*(f"{side}_{name}" for name in ("wrist", "index", "pinky", "thumb")))

    def pose(time):
        table = raised.points.copy()
        table[:, hand, 0] += 0.1 * np.sin(2 * np.pi * hertz * time)
        return Poses(table)

    return pose


def test_a_small_quick_wave_is_nearer_to_another_persons_than_to_a_still_hand(tmp_path):
    takes = {"wave": (2.5, 2.0, 0), "slower": (1.6, 1.3, 3), "still": (0, 2.0, 0)}
    for name, (hertz, seconds, look) in takes.items():
        write_film(tmp_path / f"{name}.mp4", alone(waving(hertz), seconds, look=look), SIZE)
    with Library() as library:
        library.index(tmp_path, jobs=1)
        hits = best(library.query_motion(tmp_path / "wave.mp4", top=None))
    assert hits["slower"].score > hits["still"].score + 0.1
