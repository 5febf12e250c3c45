"""What a list of hits and a count mean: stances, conditions, framing, and queries that show too little."""

import numpy as np
import pytest
from bodies import add_film, add_wandering, figure, held, hiding, piece
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch import Error, Library, Person, TooLittleShown
from posesearch.pose.poses import Poses
from posesearch.pose.skeleton import OPPOSITE_POINT, points
from posesearch.query.ranking.peaks import argmax_in, top_k_means

HIPS = Person(figure("hips"))
ARMS = points("left_elbow", "right_elbow", "left_wrist", "right_wrist")
LEGS = points("left_knee", "right_knee", "left_ankle", "right_ankle")


@pytest.fixture
def library(own_library):
    with Library(own_library) as library:
        yield library


def spans(hits):
    return sorted((round(hit.start, 2), round(hit.end, 2)) for hit in hits)


def count(library, query=HIPS, **options):
    return library.timelines(query, **options)[0].record()


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.lists(st.floats(-9, 9, width=32), min_size=1, max_size=9), min_size=1, max_size=5))
def test_maxima_and_top_k_means_hold_for_scores_of_either_sign(runs):
    stops = np.cumsum([len(run) for run in runs])
    values, starts = np.concatenate(runs), stops - [len(run) for run in runs]
    assert (argmax_in(values, starts, stops) - starts).tolist() == [int(np.argmax(run)) for run in runs]
    means = top_k_means(values, starts, stops, np.full(len(runs), 3))
    np.testing.assert_allclose(means, [np.mean(sorted(run)[-3:]) for run in runs], atol=1e-6)


def test_a_stance_is_one_hit_though_its_limbs_are_hidden_for_a_second(library):
    take = Poses.join(
        [held(("hips", 25)), hiding(held(("hips", 25)), *ARMS), held(("hips", 25), ("t-pose", 25))]
    )
    add_film(library, "take.mp4", [[piece(take)]])
    assert spans(library.query(HIPS, min_score=0.5)) == [(0, 3)]
    assert count(library)["hits"] == 1


def test_a_stance_is_one_hit_though_its_track_is_lost_and_found_again(library):
    stance = held(("hips", 25))
    add_film(library, "take.mp4", [[piece(stance), piece(stance, 1.6), piece(stance, 3)]])
    assert spans(library.query(HIPS)) == [(0, 4)]
    assert (count(library)["hits"], count(library)["seconds"], count(library)["share"]) == (1, 3, 1)


def test_somebody_else_who_takes_up_the_pose_is_another_hit(library):
    stance = held(("hips", 25))
    add_film(library, "take.mp4", [[piece(stance), piece(stance.transformed(1, (400, 0)), 1.2)]])
    assert spans(library.query(HIPS)) == [(0, 1), (1.2, 2.2)]


def test_quick_repetitions_stay_apart(library):
    add_film(library, "jacks.mp4", [[piece(held(*[("arms-up", 12), ("rest", 13)] * 4))]])
    assert count(library, Person(figure("arms-up")))["hits"] == 4


def test_two_people_at_once_count_as_two(library):
    one = held(("hips", 25), ("t-pose", 25))
    add_film(library, "pair.mp4", [[piece(one), piece(one.transformed(1, (300, 0)))]])
    record = count(library)
    assert (record["hits"], record["seconds"], record["in_view"], record["share"]) == (2, 2, 4, 0.5)


@pytest.mark.parametrize("min_score", [0, 0.3, 0.6, 0.8])
def test_a_count_adds_up_and_agrees_with_the_list_of_hits(library, min_score):
    add_wandering(library, "film.mp4", np.random.default_rng(0), 40)
    add_film(library, "hidden.mp4", [[piece(hiding(held(("rest", 50)), ARMS[2]))]])
    query = Person(figure("rest"))
    hits = library.query(query, top=None, min_score=min_score)
    for timeline in library.timelines(query, min_score):
        own = [hit for hit in hits if hit.path == timeline.path]
        assert len(timeline.spans) == len(own)
        assert timeline.seconds == pytest.approx(sum(hit.end - hit.start for hit in own))
        assert timeline.seconds <= timeline.in_view + 1e-9


def test_a_picture_has_a_share_of_its_people(demo_library, demo_query):
    demo_library.index([demo_query])
    (timeline,) = demo_library.timelines(demo_query, films=demo_query)
    assert (len(timeline.spans), timeline.share) == (1, 1)


def test_anybody_who_is_clicked_comes_first(library):
    """Even in passing, beside somebody who holds that pose, and when others hold it for longer."""
    passing, holding = held(("rest", 20), ("hips", 1), ("rest", 20)), held(("hips", 41))
    film = add_film(
        library, "a.mp4", [[piece(holding), piece(passing.transformed(1, (300, 0)))], [piece(holding, 2)]]
    )
    clicked = library.people(film, at=0.8)[1]
    first = library.query(clicked, interval=1)[0]
    assert (first.ref, first.score) == (clicked.ref, 1)
    assert [hit.start for hit in library.query(clicked, other_shots=True)] == [2]


def test_a_query_without_a_whole_limb_is_refused_with_a_better_moment(library, cli):
    close_up = hiding(held(("hips", 50)), *ARMS[2:], *LEGS)
    film = add_film(
        library, "a.mp4", [[piece(Poses.join([close_up, held(("hips", 25))]))], [piece(close_up, 3)]]
    )
    with pytest.raises(TooLittleShown, match="no whole arm or leg") as refusal:
        library.query(f"{film}@0.4#1")
    assert 2 <= refusal.value.suggestion.time < 2.3 and refusal.value.suggestion.ref in str(refusal.value)
    assert library.query(refusal.value.suggestion)
    code, _, err = cli("query", f"{film}@4", "--count")
    assert code == 1 and "choose somebody who shows more" in err


def test_a_movement_in_close_up_is_refused(library):
    close_up = hiding(held(("hips", 25), ("rest", 25)), *ARMS[2:], *LEGS)
    film = add_film(library, "a.mp4", [[piece(close_up)]])
    with pytest.raises(TooLittleShown, match="never shows a whole arm"):
        library.query_motion(f"{film}@0-2")


@pytest.mark.parametrize("command", [("query", "--pose", "hips"), ("mark", "hips"), ("pose", "a.png")])
def test_an_empty_output_is_refused_rather_than_ignored(cli, command):
    code, _, err = cli(*command, "-o", "")
    assert code and "an empty path" in err


def test_one_whole_arm_can_be_searched_for_with_a_word_on_what_is_compared(library):
    add_film(library, "a.mp4", [[piece(held(("hips", 25)))]])
    hits = library.query(Person(hiding(figure("hips"), *ARMS[1::2], *LEGS)))
    assert hits and "left arm" in hits.note
    assert library.query(HIPS).note is None


@pytest.fixture
def views(library):
    """One second each from the front, the side and the back, and then in a medium and a close shot."""
    front = held(("hips", 25))
    side, back = Poses(front.points * [0.3, 1, 1, 1]), Poses(front.points[:, OPPOSITE_POINT])
    medium = hiding(front, *LEGS)
    shots = [front, side, back, medium, hiding(medium, *points("left_hip", "right_hip"))]
    return add_film(library, "views.mp4", [[piece(poses, start)] for start, poses in enumerate(shots)])


@pytest.mark.parametrize(
    ("condition", "starts"),
    [
        ({"facing": "front"}, [0, 3, 4]),
        ({"facing": "side"}, [1]),
        ({"facing": "back"}, [2]),
        ({"size": "full"}, [0, 1, 2]),
        ({"size": "medium"}, [3]),
        ({"size": "close", "facing": "front"}, [4]),
        ({"size": "close", "facing": "back"}, []),
    ],
)
def test_conditions_choose_hits_in_every_kind_of_search(library, views, condition, starts):
    for per in ("moment", "shot", "person"):
        assert sorted(hit.start for hit in library.query(HIPS, per=per, **condition)) == starts
    assert sorted({int(hit.time) for hit in library.query_motion(f"{views}@0-1", **condition)}) == starts
    assert count(library, min_score=0, **condition)["in_view"] == len(starts)


def test_a_hit_lasts_only_while_its_conditions_hold(library):
    front = held(("hips", 25))
    add_film(library, "a.mp4", [[piece(Poses.join([front, hiding(front, *LEGS), front]))]])
    assert spans(library.query(HIPS, size="full")) == [(0, 1), (2, 3)]


def test_brief_hits_can_be_left_out(library, cli):
    add_film(library, "a.mp4", [[piece(held(("hips", 12), ("t-pose", 50), ("hips", 50)))]])
    assert spans(library.query(HIPS, min_seconds=2, min_score=0.8)) == [(2.48, 4.48)]
    assert count(library, min_seconds=2)["hits"] == 1
    assert cli("query", "--pose", "hips", "--min-seconds", "nan").code == 1


def test_framing_prefers_the_same_place_and_size(library):
    stance = held(("hips", 25)).transformed(0.5, (-50, 0))
    others = [
        stance.transformed(1, (400, 0)),
        stance.transformed(1, (20, 0)),
        stance.transformed(2, (-100, -100)),
    ]
    film = add_film(library, "a.mp4", [[piece(poses, n)] for n, poses in enumerate([stance, *others])])
    plain, framed = (library.query(f"{film}@0.5", other_shots=True, framing=on) for on in (False, True))
    assert plain[0].score == pytest.approx(plain[2].score, abs=0.01)
    assert framed[0].start == 2 and framed[0].score > 0.9 * plain[0].score > framed[1].score
    with pytest.raises(Error, match="no framing"):
        library.query(HIPS, framing=True)


@pytest.mark.parametrize("option", ["--pose", "--classifier"])
def test_two_poses_are_refused_rather_than_one_dropped(cli, option):
    code, _, err = cli("query", option, "hips", option, "folded")
    assert code == 2 and "takes one" in err


def test_a_least_score_that_is_no_number_is_refused(demo_library, cli):
    for more in ([], ["--count"]):
        code, _, err = cli("query", "--pose", "hips", "--min-score", "nan", *more)
        assert code and "from 0 to 1" in err
