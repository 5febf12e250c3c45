"""The command line, as a user types it."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import click
import PIL.Image
import PIL.ImageOps
import pytest

from posesearch import Library, media
from posesearch.cli import commands
from posesearch.demo import write_picture
from posesearch.demo.script import HELD


@pytest.fixture
def ask(cli):
    def run(*arguments):
        code, out, err = cli(*arguments, "--format", "json")
        assert code == 0, err
        return json.loads(out)

    return run


def shows(hit, pose):
    return any(start - 0.1 <= hit["time"] <= end + 0.1 for start, end in HELD[pose])


def test_a_picture_finds_every_moment_of_its_pose_first(demo_library, demo_query, ask):
    hits = ask("query", demo_query)
    assert list(hits[0]) == ["ref", "path", "start", "end", "time", "score", "mirrored", "box"]
    assert [shows(hit, "hips") for hit in hits[:4]] == [True] * 4
    assert 1 >= hits[3]["score"] > hits[4]["score"] + 0.2 > 0.2


@pytest.mark.parametrize("descriptor", ["limbs", "a", "B", "C", "HOG"])
def test_a_mirrored_and_rescaled_frame_finds_its_own_moment(
    demo_library, demo_film, ask, tmp_path, descriptor
):
    frame = PIL.Image.fromarray(media.read_frame(demo_film.path, 7.6).image)
    PIL.ImageOps.mirror(frame).resize((800, 450)).save(tmp_path / "frame.jpg")
    best = ask("query", tmp_path / "frame.jpg", "--descriptor", descriptor)[0]
    assert shows(best, "salute") and best["mirrored"]


def test_a_moment_of_a_video_that_is_not_indexed_is_a_query(demo_library, demo_film, ask, tmp_path):
    (tmp_path / "other.mp4").write_bytes(demo_film.path.read_bytes())
    assert shows(ask("query", f"{tmp_path / 'other.mp4'}@0:08.5#2")[0], "warrior")


def test_every_printed_ref_names_the_same_person_when_pasted(demo_library, ask):
    hits = ask("query", "--pose", "hips", "--per", "person", "--top", "all")
    assert {hit["ref"][-2:] for hit in hits} == {"#1", "#2", "#3"}
    for hit in hits:
        assert [person["box"] for person in ask("pose", hit["ref"])] == [hit["box"]]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems take only names that are text")
def test_a_file_name_is_printed_as_its_own_bytes_in_any_locale(demo_query, cli, tmp_path):
    path = tmp_path / os.fsdecode("映画".encode() + b"\xe9.png")
    path.write_bytes(demo_query.read_bytes())
    cli("index", path)
    command = [sys.executable, "-m", "posesearch", "query", "--pose", "hips"]
    strict = os.environ | {"PYTHONIOENCODING": "cp1252:strict"}
    assert bytes(path) + b"#1" in subprocess.run(command, env=strict, capture_output=True, check=True).stdout


def test_what_pose_prints_is_a_query(demo_library, demo_film, cli, ask, tmp_path):
    (tmp_path / "my.json").write_text(cli("pose", f"{demo_film.path}@2.5", "--format", "json").out)
    assert shows(ask("query", "--pose", tmp_path / "my.json")[0], "folded")


def test_a_range_is_numbered_at_its_middle(demo_library, demo_film, ask):
    middle = demo_library.people_in(f"{demo_film.path}@2-6")
    assert [person.record() for person in middle] == ask("pose", f"{demo_film.path}@4")


def test_stderr_says_whom_it_took_and_when_top_cut_hits_off(demo_library, demo_film, cli):
    assert "Took #" in cli("query", f"{demo_film.path}@4").err
    assert cli("query", f"{demo_film.path}@4#2").err == ""
    assert "--top all" in cli("query", "--pose", "hips", "--min-score", 0.8, "--top", 3).err
    assert cli("query", "--pose", "hips", "--min-score", 0.8, "--top", 4).err == ""


def test_hits_come_as_csv_and_in_time_order(demo_library, cli):
    out = cli("query", "--pose", "hips", "--top", 4, "--order", "time", "--format", "csv").out
    assert [round(float(row["end"])) for row in csv.DictReader(io.StringIO(out))] == [2, 5, 7, 10]


def test_pose_needs_no_library_and_makes_none(demo_query, own_library, ask):
    assert [list(person) for person in ask("pose", demo_query)] == [["number", "box", "stickman", "joints"]]
    assert not own_library.exists()


def test_pose_does_not_draw_over_a_picture_that_is_in_the_library(demo_query, cli, tmp_path):
    cli("pose", demo_query, "-o", tmp_path / "people.png")
    assert cli("index", tmp_path / "people.png").code == 0
    code, _, err = cli("pose", demo_query, "-o", tmp_path / "people.png")
    assert code == 1 and "will not be overwritten" in err


def test_index_builds_the_asked_descriptors_skips_known_files_and_remove_forgets(
    demo_query, own_library, ask
):
    assert ask("index", demo_query, "--descriptors", "all")["indexed"] == 1
    assert len(list(own_library.parent.glob("library.db.cache/*/*.faiss"))) == 5
    assert ask("index", demo_query)["skipped"] == 1
    ask("remove", demo_query)
    assert ask("info").items() >= {"files": 0, "shots": 0, "tracks": 0, "poses": 0, "seconds": 0}.items()


def test_remove_with_one_wrong_name_removes_nothing(demo_library, demo_film, cli):
    demo_library.train("hips", [f"{demo_film.path}@6.5#1"])
    assert cli("remove", demo_film.path, "--classifier", "hips", "--classifier", "hops").code == 1
    assert cli("remove", "other.mp4", "--classifier", "hips").code == 1
    assert demo_library.classifiers() == ["hips"] and len(demo_library.files()) == 1


def test_index_says_when_a_folder_holds_no_media(cli, tmp_path):
    assert "no video or picture" in cli("index", tmp_path).err


def test_one_bad_file_among_many_exits_with_1(demo_query, cli, tmp_path):
    (tmp_path / "notes.mp4").write_text("no video")
    code, out, err = cli("index", tmp_path / "notes.mp4", demo_query, "--format", "json")
    assert (code, json.loads(out)["indexed"], err.count("notes.mp4")) == (1, 1, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["query", "{room}"], "nobody was found"),
        (["query", "{film}@1:00"], "0:10"),
        (["query", "{film}@2.5#2"], "only 1 person"),
        (["query", "{film}"], "name a moment"),
        (["query", "{room}@3"], "is a picture"),
        (["query", "{notes}@1"], "notes.mp4"),
        (["query", "{folder}/gone.png"], "does not exist"),
        (["query", "--pose", "hops"], "hips"),
        (["query", "--classifier", "hips"], "posesearch train"),
        (["query", "--pose", "hips", "--db", "{folder}/none.db"], "posesearch index"),
        (["query", "--pose", "hips", "--db", "{folder}/empty.db"], "is empty"),
        (["pose", "{folder}"], "is a folder"),
        (["remove", "{room}"], "not in the library"),
        (["index", "{notes}"], "notes.mp4"),
    ],
)
def test_a_mistake_gets_one_line_with_its_cause(arguments, cause, demo_library, demo_film, cli, tmp_path):
    Library(tmp_path / "empty.db").close()
    (tmp_path / "notes.mp4").write_text("no video")
    names = {"room": write_picture(tmp_path / "room.png"), "notes": tmp_path / "notes.mp4"}
    code, _, err = cli(*(word.format(film=demo_film.path, folder=tmp_path, **names) for word in arguments))
    assert code == 1 and cause in err and err.count("\n") == 1
    assert not (tmp_path / "none.db").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        "query",
        "query a.png --pose hips",
        "query a.png --top 0",
        "query a.png --descriptor Z",
        "query a.png#0",
        "query a.png --count --other-shots",
        "index",
        "index a.mp4 --estimator x",
        "index a.mp4 --descriptors A,Z",
        "train hips",
        "remove",
    ],
)
def test_a_wrong_call_exits_with_2(arguments, cli):
    assert cli(*arguments.split()).code == 2


def test_help_loads_no_heavy_library():
    script = "import sys, posesearch.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "cv2", "av", "faiss", "rich", "sqlite_utils"} & set(loaded.split())


def test_a_query_does_not_load_pandas_and_leaves_it_importable(demo_db):
    pytest.importorskip("pandas")
    script = (
        "import atexit, sys, posesearch.cli, importlib.util as util\n"
        "atexit.register(lambda: print('pandas' in sys.modules, bool(util.find_spec('pandas'))))\n"
        "posesearch.cli.main()"
    )
    command = [sys.executable, "-c", script, "query", "--pose", "hips", "--db", demo_db]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.endswith("False True\n")


def test_the_list_of_commands_cuts_off_no_summary(cli):
    assert "..." not in cli("--help").out.partition("Commands:")[2]


def test_every_link_in_the_docs_leads_to_a_file_and_heading():
    root = Path(__file__).parents[1]
    for page in [*root.glob("*.md"), *root.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
                assert anchor in anchors, f"{page.name} links to {name}#{anchor}"


@pytest.mark.parametrize("name", commands.commands)
def test_the_docs_cover_every_command_and_option(name):
    docs = "".join(
        page.read_text(encoding="utf-8") for page in (Path(__file__).parents[1] / "docs").glob("*.md")
    )
    options = [param for param in commands.commands[name].params if isinstance(param, click.Option)]
    shown = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", docs))
    assert f"posesearch {name}" in docs
    assert [o.opts for o in options if not shown & {*o.opts, *o.secondary_opts}] == []
