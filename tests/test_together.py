import json

import pytest

from posesearch import Error, Library, estimate
from posesearch.demo import Actor, Shot, moves, write_film, write_picture

SIZE = (480, 270)
REACH = moves({0.2: "rest", 0.8: "pointing", 1.2: "pointing"})
WITHDRAW = moves({0.2: "pointing", 0.8: "rest"})
STARTLE = moves({0.6: "rest", 1.1: "arms-up"})


def two(left, right, apart=0.3, look=0, flipped=False):
    """The left one points, if at all, at the right one."""
    offset = apart / 2 * (-1 if flipped else 1)
    return [
        Actor(left, 0.5 - offset, 0.36, 0.22, look, mirrored=not flipped),
        Actor(right, 0.5 + offset, 0.36, 0.22, look + 1, mirrored=flipped),
    ]


STILLS = {
    "same": two("pointing", "hips", look=2),
    "flipped": two("pointing", "hips", look=3, flipped=True),
    "far": two("pointing", "hips", apart=0.7),
    "behind": [Actor("pointing", 0.65, 0.36, 0.22, mirrored=True), Actor("hips", 0.35, 0.36, 0.22, 1)],
    "one-differs": two("pointing", "arms-up"),
    "alone": two("pointing", "hips")[:1],
    "three": [Actor("arms-up", 0.12, 0.4, 0.18, 6), *two("pointing", "hips", look=3)],
}
CLIPS = {
    "startle": two(REACH, STARTLE, 0.26),
    "startle-flipped": two(REACH, STARTLE, 0.26, look=2, flipped=True),
    "unmoved": two(REACH, "rest", 0.26),
    "withdraw": two(WITHDRAW, STARTLE, 0.26),
    "distant": two(REACH, STARTLE, 0.7),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    for kind in ("stills", "clips"):
        (folder / kind).mkdir()
    write_picture(folder / "query.png", *two("pointing", "hips"), size=SIZE)
    for name, actors in STILLS.items():
        write_picture(folder / "stills" / f"{name}.png", *actors, size=SIZE)
    for name, actors in CLIPS.items():
        write_film(folder / "clips" / f"{name}.mp4", [Shot(actors, 1.6)], SIZE)
    return folder


@pytest.fixture(scope="module")
def library(folder):
    with Library(folder / "pairs.db") as library:
        library.index([folder / "stills", folder / "clips"], jobs=1)
        yield library


def by_name(hits):
    return {hit.path.stem: hit for hit in reversed(hits)}


def test_both_must_be_posed_and_placed_as_in_the_query_on_either_side(library, folder):
    hits = by_name(library.query_together(folder / "query.png", films=folder / "stills"))
    right, wrong = ("same", "flipped", "three"), ("far", "behind", "one-differs")
    assert hits.keys() == {*right, *wrong}
    assert min(hits[name].score for name in right) > max(hits[name].score for name in wrong) + 0.05
    assert [(hits[name].ref[-4:], hits[name].mirrored) for name in right] == [
        ("#1+2", False),
        ("#2+1", True),
        ("#2+3", False),
    ]


def test_sides_are_kept_without_mirroring(library, folder):
    hits = by_name(library.query_together(estimate(folder / "query.png"), mirror=False))
    assert hits["flipped"].score < hits["same"].score - 0.2


def test_ranking_everything_puts_somebody_alone_last(library, folder):
    hits = library.query_together(folder / "query.png", top=None, films=folder / "stills")
    assert [hit.partner is None for hit in hits] == [False] * (len(STILLS) - 1) + [True]


@pytest.mark.parametrize("descriptor", ["limbs", "B", "hog"])
def test_a_pair_in_a_video_is_found_while_both_hold_their_poses(library, folder, descriptor):
    first = library.query_together(
        folder / "stills" / "one-differs.png", films=folder / "clips", descriptor=descriptor
    )[0]
    assert first.path.stem.startswith("startle")
    assert first.start > 0.7
    assert first.end == pytest.approx(1.6, abs=0.1)


def test_a_pairs_ref_pasted_back_names_the_same_two(library, folder, cli):
    hit = by_name(library.query_together(folder / "query.png"))["three"]
    code, out, _ = cli("query", hit.ref, "--db", library.path, "--format", "json")
    first = json.loads(out)[0]
    assert (code, first["ref"], first["partner_box"]) == (0, hit.ref, hit.partner.record()["box"])


def test_two_who_interact_are_followed_together_and_distant_ones_are_not(library, folder):
    hits = library.query_motion(folder / "clips" / "startle.mp4", per="shot")
    assert [hit.path.stem for hit in hits[:2]] == ["startle", "startle-flipped"]
    assert hits[1].mirrored
    assert (hits[1].person.number, hits[1].partner.number) == (hits[0].partner.number, hits[0].person.number)
    assert hits[1].score > hits[2].score + 0.05
    assert len(library.movement(folder / "clips" / "distant.mp4").people) == 1


def test_the_command_combines_a_pair_with_a_movement(library, folder, cli):
    clip = folder / "clips" / "distant.mp4"
    code, out, _ = cli(
        "query", f"{clip}@0.16-1.2#2+1", "--motion", "--together", "--db", library.path, "--format", "json"
    )
    assert (code, json.loads(out)[0]["ref"]) == (0, f"{clip}@0:00.16-0:01.2#2+1")


def test_a_query_without_two_people_is_refused(library, folder):
    people = estimate(folder / "query.png")
    mistakes = {
        "only one person was found": folder / "stills" / "alone.png",
        "names one person": f"{folder / 'query.png'}#1",
        "takes two people": people[:1],
    }
    for cause, query in mistakes.items():
        with pytest.raises(Error, match=cause):
            library.query_together(query)


def test_an_embrace_is_one_movement_although_it_hides_a_person(data):
    clips = [data / "interactions" / f"{name}.avi" for name in ("10_2_1", "58_10_1", "17_3_0")]
    with Library() as library:
        library.index(clips, jobs=1)
        hits = library.query_motion(clips[0], other_shots=True)
    assert hits[0].path == clips[1]
    assert hits[0].partner
    assert hits[0].end - hits[0].start > 3.5
