import csv
import io
import json
import shutil
import socket
import subprocess
import sys
import zipfile

import av
import httpx
import numpy as np
import PIL.Image
import pytest
from served import serving

from posesearch import Error, Library
from posesearch.demo.scenes import write_picture
from posesearch.export import SUFFIXES
from posesearch.pose.named import load_pose
from posesearch.query.resolve import shot_of
from posesearch.web.server import Server


@pytest.fixture(scope="module")
def site(demo_db, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("site") / "library.db", demo_db) as served:
        yield served


@pytest.fixture(scope="module")
def hits(site):
    return site.call("search", address="pose=hips", top=4)["hits"]


def test_the_command_prints_its_address_and_makes_an_empty_library(own_library):
    command = [sys.executable, "-m", "posesearch", "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            status = httpx.post(f"{url}api/status", timeout=60, trust_env=False).json()
        finally:
            process.terminate()
    assert url.startswith("http://127.0.0.1:")
    assert (status["path"], status["files"]) == (str(own_library), 0)


def test_a_port_in_use_is_explained(own_library):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(Error, match=r"in use.*--port"):
        Server(own_library, taken.getsockname()[1])


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "films.example"},
        {"Host": "127.0.0.1.films.example"},
        {"Origin": "http://films.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_requests_from_other_sites_are_refused(site, hits, headers):
    frame = f"frames/{hits[0]['film']['key']}/1.000"
    assert site.get(frame).status_code == 200
    assert site.get(frame, headers=headers).status_code == 403
    assert httpx.post(f"{site.url}api/status", headers=headers, trust_env=False).status_code == 403


def test_a_link_from_elsewhere_opens_the_page_which_may_load_only_its_own_files(site):
    page = site.get("", headers={"Sec-Fetch-Site": "cross-site", "Host": "localhost:8000"})
    assert page.status_code == 200
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_only_indexed_files_are_served(site, hits, demo_query):
    key = hits[0]["film"]["key"]
    assert site.get("frames/1-00000000/1.000").content == b""
    for moment in (f"{demo_query}@0", f"{key}@/{demo_query}#1", "1-00000000@1#1"):
        assert site.post("playback", moment=moment, start=0, end=1).status_code == 400
        assert site.post("search", address=f"moment={moment}", top=1).status_code == 400
    assert site.get("%2e%2e/app.py").status_code == 404


def test_uploads_are_capped_whether_or_not_their_length_is_announced(site):
    for content in (b" " * (3 << 20), iter([b" " * (1 << 20)] * 3)):
        response = httpx.post(f"{site.url}api/status", content=content, trust_env=False)
        assert response.status_code == 413
    response = httpx.post(f"{site.url}api/picture", content=b" " * (65 << 20), trust_env=False, timeout=60)
    assert response.status_code == 413
    assert "64 MB" in response.json()["error"]


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("", "names no pose"),
        ("pose=nonsense", "no pose named"),
        ("points=AAAA", "cut off"),
        ("classifier=nobody", "no classifier named"),
        ("pose=hips&per-film=some", "per-film cannot be used"),
        ("pose=hips&parts=tail", "no parts named"),
        ("moment=9-12345678@1", "no longer in the library"),
        ("pose=hips&min-score=nan", "min-score cannot be used"),
    ],
)
def test_a_damaged_address_is_explained(site, address, words):
    response = site.post("search", address=address, top=5)
    assert response.status_code == 400
    assert words in response.json()["error"]


def test_a_call_with_wrong_fields_is_refused(site):
    assert site.post("search", address="pose=hips").status_code == 400
    assert site.post("search", address="pose=hips", top="some").status_code == 400
    assert site.post("export", address="pose=hips", hits=[7], suffix=".csv").status_code == 400


def test_the_page_lists_what_the_python_interface_finds(site):
    found = site.call("search", address="pose=salute&mirror=on&per-film=3", top=9)["hits"]
    with Library(site.db) as library:
        expected = library.query(load_pose("salute"), top=9, mirror=True, per_film=3)
    assert [(hit["ref"], hit["score"]) for hit in found] == [(h.ref, round(h.score, 4)) for h in expected]


def test_the_own_shot_stays_out_after_marking(site, hits):
    address = f"moment={hits[0]['moment']}&other-shots=on&right={hits[1]['moment']}"
    with Library(site.db) as library:
        own = shot_of(library.catalog, library.person(hits[0]["ref"]))
        found = site.call("search", address=address, top=5)["hits"]
        assert len(found) == 5
        assert own not in {shot_of(library.catalog, library.person(hit["ref"])) for hit in found}


@pytest.mark.parametrize("suffix", [suffix for suffix in SUFFIXES if suffix not in (".jpg", ".jpeg")])
def test_every_export_of_chosen_hits_downloads(site, hits, suffix):
    chosen = hits[1:3]
    response = site.post("export", address="pose=hips", hits=chosen, suffix=suffix)
    assert f'filename="hips{suffix or ".zip"}"' in response.headers["Content-Disposition"]
    content = io.BytesIO(response.content)
    if suffix == ".json":
        assert [hit["ref"] for hit in json.load(content)] == [hit["ref"] for hit in chosen]
    elif suffix == ".csv":
        assert [row["ref"] for row in csv.DictReader(io.StringIO(response.text))] == [
            h["ref"] for h in chosen
        ]
    elif suffix == ".mp4":
        with av.open(content) as film:
            assert film.duration / 1e6 == pytest.approx(sum(h["end"] - h["start"] for h in chosen), abs=0.1)
    elif suffix == ".png":
        assert PIL.Image.open(content).format == "PNG"
    elif suffix:
        assert "film.mp4" in response.text
    else:
        assert len(zipfile.ZipFile(content).namelist()) == 2


def test_a_cached_frame_outlasts_its_drive_and_goes_with_its_file(tmp_path, own_library):
    pictures = [write_picture(tmp_path / f"{pose}.png", pose) for pose in ("hips", "folded")]
    with Library(own_library) as library:
        library.index(pictures, jobs=1)
    with serving(own_library) as site:
        seen, unseen = (
            film["key"] for film in site.call("films", text="", videos_only=False, top=9)["films"]
        )
        before = site.get(f"frames/{seen}/0.000")
        for picture in pictures:
            shutil.move(picture, picture.with_suffix(".away"))
        assert np.array(PIL.Image.open(io.BytesIO(before.content))).std() > 10
        assert site.get(f"frames/{seen}/0.000").content == before.content
        assert site.get(f"frames/{unseen}/0.000").status_code == 204
        site.call("remove", films=[seen])
        assert not list(tmp_path.glob("**/*.jpg"))


@pytest.mark.parametrize("call", ["folder", "add"])
def test_a_path_with_a_nul_is_refused(site, call):
    response = site.post(call, path="films\0")
    assert (response.status_code, "is not a path" in response.json()["error"]) == (400, True)


def test_a_folder_whose_name_is_not_unicode_can_be_opened(site, tmp_path):
    try:
        (folder := tmp_path / "caf\udce9").mkdir()
    except OSError:
        pytest.skip("this file system takes only Unicode names")
    response = httpx.post(f"{site.url}api/folder", content=json.dumps({"path": str(folder)}), trust_env=False)
    assert response.json()["path"] == str(folder)


def test_the_revision_changes_with_classifiers_and_verdicts_and_with_nothing_else(demo_library):
    with serving(demo_library.path) as site:
        first, second = site.call("search", address="pose=hips", top=2)["hits"]
        revisions = [site.call("status")["revision"] for _ in range(2)]
        site.call("save_classifier", address=f"pose=hips&right={first['moment']}", name="mine")
        revisions.append(site.call("status")["revision"])
        demo_library.mark("mine", wrong=[second["ref"]])
        revisions.append(site.call("status")["revision"])
    assert revisions[0] == revisions[1]
    assert len(set(revisions)) == 3
