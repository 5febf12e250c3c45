"""Libraries of every released format open whole, and keep the poses of different weights apart."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from posesearch import Error, Library, load_pose
from posesearch.db import store
from posesearch.db.migrations import FORMAT
from posesearch.demo import write_picture
from posesearch.estimators import fingerprints, pictorial
from posesearch.indexer import tasks
from posesearch.media.content import stamp_of
from posesearch.media.files import digest_of

FORMAT_1, FORMAT_2 = (Path(__file__).with_name(f"format-{number}.db") for number in (1, 2))


def sql(path, statement, *parameters):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, parameters).fetchall()


def users_data(path):
    return [sql(path, f"SELECT * FROM {table}") for table in ("shots", "tracks", "pieces", "classifiers")]


def check_answers(library, **counts):
    assert library.info().items() >= (counts | {"classifiers": ["hips"]}).items()
    for query in (load_pose("hips"), library.classifier("hips")):
        found = {(hit.path.name, hit.start, hit.end) for hit in library.query(query, top=2)}
        assert found == {("film.mp4", 0, 1), ("still.png", 0, 0)}


def test_format_1_opens_whole_from_its_one_file_with_the_schema_of_a_new_library(tmp_path):
    path = shutil.copy(FORMAT_1, tmp_path / "it's 100% ?#é.db")
    before = users_data(path)
    for each in (path, tmp_path / "new.db"):
        Library(each).close()
    assert users_data(path) == before and sql(path, "PRAGMA user_version") == [(FORMAT,)]
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert sql(path, schema) == sql(tmp_path / "new.db", schema)
    with Library(path) as library:
        check_answers(library, files=2, shots=3, tracks=4, poses=76)


def test_format_2_opens_whole_from_its_one_file(own_library):
    with Library(shutil.copy(FORMAT_2, own_library)) as library:
        check_answers(library, files=3, shots=4, tracks=5, poses=77)
        film, displaced, _ = library.files()
        assert len(film.paths) == 2 and displaced.path.name.startswith("still (other disc")
        assert {hit.path for hit in library.query(load_pose("hips"), where=["year=1984"])} == {film.path}
        marks = [(row["ref"], row["verdict"]) for row in library.verdicts("hips") if "film.mp4" in row["ref"]]
        assert marks == [(f"{film.path}@0:00.48#1", "right"), (f"{film.path}@0:01.48#2", "wrong")]


DIE_AT_A_STATEMENT = """
import os, sys
from posesearch.db import store
from pathlib import Path

connect = store._connect
for deadline in range(1000):
    if not os.fork():
        def dying(path, left=iter(range(deadline, -1, -1))):
            db = connect(path)
            db.execute("PRAGMA cache_size = 1")  # so that half-done work reaches the file
            writes = "CREATE", "ALTER", "INSERT", "DROP", "COMMIT", "PRAGMA user_version ="
            die = lambda sql: sql.lstrip().startswith(writes) and not next(left) and os._exit(9)
            db.conn.set_trace_callback(die)
            return db
        store._connect = dying
        store.Store(Path(sys.argv[1]))
        os._exit(0)
    if not os.wait()[1]:
        print(deadline)
        break
    with connect(sys.argv[1]) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,) and db["locations"].count == 2
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_write_of_a_migration_loses_nothing(own_library):
    before = users_data(shutil.copy(FORMAT_1, own_library))
    command = [sys.executable, "-c", DIE_AT_A_STATEMENT, own_library]
    assert int(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout) > 8
    assert users_data(own_library) == before
    with Library(own_library) as library:
        check_answers(library, files=2, poses=76)


def test_a_read_only_library_of_format_1_answers_and_stays_as_it_is(tmp_path, monkeypatch):
    def read_only(path, *arguments, real=sqlite3.connect, **options):  # permissions do not stop root
        name = path if path == ":memory:" else f"{path.as_uri()}?mode=ro"
        return real(name, *arguments, uri=True, **options)

    path = shutil.copy(FORMAT_1, tmp_path / "it's 100% ?#é.db")
    monkeypatch.setattr(store.sqlite3, "connect", read_only)
    with Library(path) as library:
        check_answers(library, files=2, shots=3, tracks=4, poses=76)
        with pytest.raises(Error, match="read-only"):
            library.remove("/films")
    assert path.read_bytes() == FORMAT_1.read_bytes()


def test_format_1_keeps_a_file_that_a_stopped_run_left_without_a_place(own_library):
    sql(shutil.copy(FORMAT_1, own_library), "DELETE FROM locations WHERE file = 1")
    with Library(own_library) as library:
        assert [file.state for file in library.files()] == ["offline"] * 2 and library.common_poses()


def test_format_1_finds_the_disc_that_it_had_set_aside(own_library, tmp_path):
    path = write_picture(tmp_path / "a.png", "hips")
    digest = digest_of(path)
    alias = path.with_stem(f"a (other disc {digest[:6]})")
    sql(shutil.copy(FORMAT_1, own_library), "UPDATE files SET digest = ? WHERE id = 2", digest)
    sql(own_library, "UPDATE locations SET path = ?, stamp = ? WHERE file = 2", bytes(alias), stamp_of(path))
    with Library(own_library) as library:
        assert library.files()[1].paths == (path,)
        path.unlink()
        assert library.remove(alias) == [alias]


def test_format_1_can_be_added_to_and_records_the_estimator_from_then_on(own_library, demo_query, cli):
    shutil.copy(FORMAT_1, own_library)
    code, _, err = cli("index", demo_query)
    assert code == 0 and "did not record its weights" in err
    settings = dict(sql(own_library, "SELECT name, value FROM settings"))
    assert (settings["estimator_version"], settings["estimator_weights"]) == fingerprints.of_built_in(
        "neural"
    )


def test_a_newer_version_may_add_to_a_library(demo_library, demo_query, monkeypatch):
    monkeypatch.setitem(fingerprints.VERSIONS, "neural", 99)
    assert demo_library.index(demo_query, jobs=1).indexed == [demo_query]
    assert demo_library.store.setting("estimator_version") == "99"


def test_other_weights_are_refused_and_the_library_still_answers(own_library, tmp_path, monkeypatch):
    with np.load(Path(pictorial.__file__).with_name("pictorial.npz")) as shipped:
        np.savez(tmp_path / "pictorial.npz", **shipped, note=1)
    first, second = (
        write_picture(tmp_path / f"{pose}.png", pose, size=(160, 120)) for pose in ("hips", "rest")
    )
    with Library(own_library, estimator="pictorial") as library:
        library.index(first, jobs=1)
        monkeypatch.setenv("POSESEARCH_WEIGHTS", str(tmp_path))
        with pytest.raises(Error, match="other weights of pictorial"):
            library.index(second, jobs=1)
        assert library.index(first).skipped == [first] and library.info()["files"] == 1


def test_a_worker_with_other_weights_estimates_nothing(demo_query):
    with pytest.raises(Error, match="other weights"):
        tasks.analyse(demo_query, "neural", "0" * 16, 0, np.inf, 0, 0, False)
