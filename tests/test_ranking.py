"""Shot scores, moments and the search's options, on libraries whose poses are known exactly."""

import numpy as np
import pytest
from bodies import add_film, add_wandering, figure, held, piece, random_poses
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch import Error, Library, Person, load_pose
from posesearch.pose.descriptors import load_descriptor
from posesearch.pose.poses import Poses
from posesearch.pose.tracks import Piece
from posesearch.query.ranking import MATCH, without_simultaneous
from posesearch.query.ranking.peaks import peaks, top_k_means

quick = settings(derandomize=True, deadline=None, max_examples=150)
runs_of_levels = st.lists(st.lists(st.integers(0, 6), min_size=1, max_size=20), min_size=1, max_size=4)


@pytest.fixture
def library(own_library):
    with Library(own_library) as library:
        yield library


def end_to_end(runs):
    stops = np.cumsum([len(run) for run in runs])
    return np.concatenate(runs).astype(float), stops - [len(run) for run in runs], stops


@quick
@given(runs_of_levels, st.integers(1, 12))
def test_top_k_is_the_mean_of_the_best_frames_that_there_are(runs, k):
    means = top_k_means(*end_to_end(runs), np.full(len(runs), k))
    np.testing.assert_allclose(means, [np.mean(sorted(run)[-k:]) for run in runs])


@quick
@given(runs_of_levels, st.sampled_from([0.5, 1.5, 3.5]))
def test_a_peak_is_the_first_highest_frame_of_the_run_that_stays_near_it(runs, drop):
    levels, starts, stops = end_to_end(runs)
    expected = []
    for start, stop in zip(starts, stops, strict=True):
        for frame in range(start, stop):
            first, last = frame, frame + 1
            while first > start and levels[first - 1] >= levels[frame] - drop:
                first -= 1
            while last < stop and levels[last] >= levels[frame] - drop:
                last += 1
            if first + levels[first:last].argmax() == frame:
                expected.append((frame, first, last))
    assert list(zip(*peaks(levels, starts, stops, drop), strict=True)) == expected


@quick
@given(st.lists(st.tuples(st.integers(1, 2), st.integers(0, 12), st.integers(1, 5)), max_size=12))
def test_of_overlapping_moments_in_a_shot_the_better_is_kept(spans):
    matches, kept = np.zeros(len(spans), MATCH), []
    for rank, (shot, start, length) in enumerate(spans):
        matches[["shot", "start", "end", "track"]][rank] = shot, start, start + length, rank
        if not any(
            s == shot and start < a + n and a < start + length for s, a, n in (spans[k] for k in kept)
        ):
            kept.append(rank)
    assert without_simultaneous(matches)["track"].tolist() == kept


@pytest.mark.parametrize(("top_k", "interval"), [(1, 1), (10, 1), (1, 5), (10, 5)])
def test_a_shot_scores_as_its_best_track_by_the_papers_strategies(library, top_k, interval):
    rng = np.random.default_rng(1)
    shots = [[piece(random_poses(rng, 6, spread=0.5), n, step=4) for _ in range(2)] for n in range(5)]
    film = add_film(library, "film.mp4", shots)
    person = library.people(film, at=0.4)[0]
    own = next(p for p in shots[0] if np.allclose(p.keys.between(p.places[10:11]).points, person.pose.points))
    describe = load_descriptor("B").describe
    queries = describe(own.keys.between(own.places[10 - interval // 2 : 11 + interval // 2]))

    def track_score(track):
        frames = [
            max(query @ frame for query in queries) for frame in describe(track.keys.between(track.places))
        ]
        return np.mean(sorted(frames)[-top_k:]) / 36

    hits = library.query(
        person, None, per="shot", descriptor="B", mirror=False, top_k=top_k, interval=interval
    )
    assert {hit.start: hit.score for hit in hits} == pytest.approx(
        {n: max(map(track_score, shot)) for n, shot in enumerate(shots)}, abs=1e-4
    )
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_a_long_take_gives_a_moment_for_each_time_that_the_pose_is_held(library):
    take = held(("rest", 25), ("hips", 25), ("t-pose", 50), ("hips", 50), ("rest", 25))
    add_film(library, "take.mp4", [[piece(take)]])
    query = Person(figure("hips"))
    assert sorted((hit.start, hit.end) for hit in library.query(query, min_score=0.9)) == [(1, 2), (4, 6)]
    for per in ("shot", "person"):
        assert [(hit.start, hit.end) for hit in library.query(query, per=per)] == [(0, 7)]


def test_a_flicker_does_not_split_a_moment(library):
    add_film(library, "take.mp4", [[piece(held(("hips", 25), ("rest", 3), ("hips", 22), ("rest", 25)))]])
    assert [(hit.start, hit.end) for hit in library.query(Person(figure("hips")), min_score=0.9)] == [(0, 2)]


def test_a_brief_pose_counts_beside_a_cut_which_may_have_shortened_it_but_not_in_mid_shot(library):
    take = held(("hips", 5), ("rest", 45), ("hips", 5), ("rest", 45))
    add_film(library, "take.mp4", [[piece(take)]])
    assert [hit.start for hit in library.query(Person(figure("hips")), min_score=0.8)] == [0]


def test_people_who_hold_the_pose_together_make_one_moment(library):
    one = held(("hips", 25))
    add_film(library, "pair.mp4", [[piece(one), piece(one.transformed(1, (200, 0)))]])
    assert len(library.query(Person(figure("hips")))) == 1
    assert sorted(hit.person.number for hit in library.query(Person(figure("hips")), per="person")) == [1, 2]


def test_top_k_covers_the_same_time_at_any_frame_rate(library):
    for rate in (25, 50):
        take = held(("rest", rate), ("hips", rate // 5), ("rest", rate))
        add_film(library, f"{rate}.mp4", [[piece(take, rate=rate)]], rate)
    first, second = library.query(Person(figure("hips")), per="shot")
    assert first.score == pytest.approx(second.score) and first.score < 0.9


def test_scores_do_not_change_when_films_are_added(library):
    rng, query = np.random.default_rng(2), Person(figure("hips"))
    first = add_wandering(library, "first.mp4", rng, 10)
    before = [(hit.ref, hit.score) for hit in library.query(query, top=None)]
    add_wandering(library, "second.mp4", rng, 10)
    assert [
        (hit.ref, pytest.approx(hit.score)) for hit in library.query(query, top=None) if hit.path == first
    ] == before


def test_ranking_everything_leaves_out_no_shot(library):
    add_wandering(library, "film.mp4", np.random.default_rng(3), 30)
    assert {hit.time // 2 for hit in library.query(Person(figure("lying")), top=None)} == set(range(30))


def test_hits_can_be_limited_by_film_and_shot(library):
    rng = np.random.default_rng(4)
    first, second = (add_wandering(library, name, rng, 10) for name in ("first.mp4", "second.mp4"))
    person = library.people(first, at=4.5)[0]
    assert library.query(person)[0].start <= 4.5 < library.query(person)[0].end
    assert all(hit.path == second or not 4 <= hit.time < 6 for hit in library.query(person, other_shots=True))
    assert {hit.path for hit in library.query(person, films=[second])} == {second}
    assert sorted(hit.path for hit in library.query(person, per_film=2)) == [first, first, second, second]


def test_one_arm_is_searched_unmirrored_unless_asked(library):
    add_film(library, "film.mp4", [[piece(figure("waving").mirrored(600)[[0] * 20])]])
    (plain,), (mirrored,) = (
        library.query(Person(figure("waving")), parts="right-arm", mirror=m) for m in (None, True)
    )
    assert (plain.mirrored, mirrored.mirrored) == (False, True)
    assert plain.score < 0.7 and mirrored.score > 0.99


def test_a_count_is_a_share_of_the_time_in_which_the_limbs_are_in_view(library):
    close_up = Poses(held(("rest", 100)).points.copy())
    close_up.points[:, 13:33, 3] = 0
    add_film(library, "a.mp4", [[piece(held(("hips", 25), ("rest", 75)))], [piece(close_up, 4)]])
    add_film(library, "b.mp4", [[piece(close_up)]])
    some, none = (timeline.record() for timeline in library.timelines(Person(figure("hips"))))
    assert (some["hits"], some["seconds"], some["in_view"], some["share"]) == (1, 1, 4, 0.25)
    assert (none["hits"], none["share"]) == (0, None)


@pytest.mark.parametrize(
    "options",
    [
        {"per": "scene"},
        {"top": 0},
        {"top_k": 0},
        {"interval": 0},
        {"parts": "ears"},
        {"descriptor": "Z"},
        {"descriptor": "hog"},
        {"descriptor": "B", "parts": "legs"},
        {"films": ["nowhere.mp4"]},
    ],
)
def test_a_wrong_option_raises_our_error(library, options):
    add_wandering(library, "film.mp4", np.random.default_rng(5), 2)
    with pytest.raises(Error):
        library.query(Person(figure("hips")), **options)


def test_somebody_on_a_slide_that_shows_for_an_hour_is_there_all_the_while(library):
    film = add_film(library, "slides.mp4", [[Piece(np.zeros(1), np.zeros(1), figure("hips"), 3600.0)]])
    assert [len(library.people(film, at=time)) for time in (0, 1000, 3599)] == [1, 1, 1]


def test_a_top_k_of_any_size_averages_all_frames(own_library):
    with Library(own_library) as library:
        add_film(library, "film.mp4", [[piece(held(("hips", 20), ("rest", 20)))]])
        huge, large = (library.query(load_pose("hips"), top_k=k) for k in (10**20, 1000))
    assert huge and [hit.score for hit in huge] == [hit.score for hit in large]
