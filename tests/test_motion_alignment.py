import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from posesearch.pose.poses import Poses
from posesearch.query.motion.dtw import OFF_TEMPO, STALL, align
from posesearch.query.motion.resampling import Samples
from posesearch.query.pairs.pairing import NOBODY, Pairs

seeded = settings(derandomize=True, max_examples=60, deadline=None)


def every_path(table, weights, first, stop):
    """(cost, start, end) of each path through the columns of one run."""

    def onwards(row, column, cost, fresh):
        if row == len(table):
            yield cost, column
            return
        cells, weight = table[row], weights[row]
        yield from onwards(
            row + 1, column, cost + weight * (cells[column] + (OFF_TEMPO if fresh else STALL)), False
        )
        if column + 1 < stop:
            yield from onwards(row + 1, column + 1, cost + weight * cells[column + 1], True)
        if column + 2 < stop:
            both = cells[column + 1 : column + 3].mean()
            yield from onwards(row + 1, column + 2, cost + weight * (both + OFF_TEMPO), False)

    for start in range(first, stop):
        yield from ((cost, start, end) for cost, end in onwards(1, start, weights[0] * table[0, start], True))


@seeded
@given(st.integers(1, 5), st.lists(st.integers(1, 7), min_size=1, max_size=3), st.integers(0, 1000))
def test_warping_finds_the_cheapest_of_all_paths_within_a_run(rows, lengths, seed):
    random, bounds = np.random.default_rng(seed), np.cumsum([0, *lengths])
    table, weights = random.random((rows, bounds[-1]), np.float32), random.dirichlet(np.ones(rows) * 5)
    costs, starts = align(table, weights, np.isin(np.arange(bounds[-1]), bounds))
    paths = [
        path for run in range(len(lengths)) for path in every_path(table, weights, *bounds[run : run + 2])
    ]
    for end in range(bounds[-1]):
        cost, start, _ = min(path for path in paths if path[2] == end)
        assert abs(costs[end] - cost) < 1e-5
        assert starts[end] == start


@seeded
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5), st.integers(1, 5)), min_size=1, max_size=6))
def test_pairs_are_every_two_people_of_a_frame_and_those_of_shots_without_any(spans):
    rows = [(shot, first + n, run) for run, (shot, first, count) in enumerate(spans) for n in range(count)]
    found = Pairs.among(*np.array(rows).T, everybody=True)
    pairs = {(a, b) for b, later in enumerate(rows) for a in range(b) if rows[a][:2] == later[:2]}
    alone = {(a, NOBODY) for a, row in enumerate(rows) if all(rows[b][0] != row[0] for _, b in pairs)}
    assert sorted(zip(found.one, found.other, strict=True)) == sorted(pairs | alone)
    runs = {(rows[a][2], b != NOBODY and rows[b][2]) for a, b in pairs | alone}
    assert found.starts_run.sum() == len(runs)


@seeded
@given(st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(1, 5), st.integers(0, 1000))
def test_smoothing_averages_within_a_run_and_never_across_its_ends(lengths, reach, seed):
    runs = np.arange(len(lengths)).repeat(lengths)
    rows, values = np.arange(len(runs)), np.random.default_rng(seed).random(len(runs))
    samples = Samples(Poses.empty(), rows, np.diff(runs, prepend=-1) > 0, np.zeros(0), rows, rows >= 0)
    expected = [values[(runs == runs[row]) & (abs(rows - row) <= reach)].mean() for row in rows]
    assert np.allclose(samples.smoothed(values, reach), expected, atol=1e-6)
