import pytest

from posesearch import Person
from posesearch.demo.script import HELD
from posesearch.pose.named import load_pose


def holds(pose, hit):
    return any(start - 0.2 <= hit.time <= end + 0.2 for start, end in HELD[pose])


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("pose", ["hips", "salute"])
def test_after_one_wrong_mark_the_pose_scores_above_a_half_and_nothing_else_does(
    demo_library, pose, mirrored
):
    query = Person(load_pose(pose).pose.mirrored()) if mirrored else load_pose(pose)
    wrong = next(hit for hit in demo_library.query(query) if not holds(pose, hit))
    classifier = demo_library.train("marks", [query], [wrong.person], sample=True, save=False)
    hits = demo_library.query(classifier, top=None)
    assert [holds(pose, hit) for hit in hits if hit.score > 0.5] == [True] * len(HELD[pose])
