"""Nothing is lost, whatever happens to an indexer or to the library's file."""

import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from posesearch import Error, Library, load_pose, media
from posesearch.demo import Actor, Shot, write_film, write_picture
from posesearch.indexer.workers import Processes

FORMAT_1 = Path(__file__).with_name("format-1.db")


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """A film of several chunks, with a shot across a seam, and some pictures."""
    folder = tmp_path_factory.mktemp("footage")
    shots = [
        Shot([Actor(pose, x=0.3 + n / 9, look=n)], 12) for n, pose in enumerate(("hips", "rest", "folded"))
    ]
    assert len(media.probe_media(write_film(folder / "film.mp4", shots, size=(320, 180)).path).seams) > 2
    for pose in ("t-pose", "waving"):
        write_picture(folder / f"{pose}.png", pose, size=(320, 180))
    return folder


def content(path):
    with Library(path) as library:
        table = library.arrays()
        order = np.lexsort((table["time"], table["paths"][table["film"]]))
        return (
            library.store.counts(),
            table["points"][order].tobytes(),
            {file.state for file in library.files()},
        )


@pytest.fixture(scope="module")
def clean(footage, tmp_path_factory):
    with Library(tmp_path_factory.mktemp("clean") / "clean.db") as library:
        library.index([footage], jobs=1)
    return content(library.path)


def start_indexer(footage, *options):
    command = [sys.executable, "-m", "posesearch", "index", footage, "--jobs", "2", *options]
    return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def answers(path):
    """How many poses the library holds, after checking that it can be searched."""
    with Library(path) as library:
        poses = library.info()["poses"]
        assert not poses or library.query(load_pose("hips"))
        return poses


def gone(processes):
    return all(not process.is_running() or process.status() == psutil.STATUS_ZOMBIE for process in processes)


DIE_AT_A_WRITE = """
import os, sys, posesearch
library, writes = posesearch.Library(), iter(range(int(sys.argv[2]), -1, -1))
library.store.rows("PRAGMA cache_size = 1")  # so that half-done transactions reach the file
library.store.db.conn.set_trace_callback(
    lambda sql: sql.startswith(("INSERT", "UPDATE", "DELETE", "COMMIT")) and not next(writes) and os._exit(9)
)
library.index([sys.argv[1]], jobs=1)
"""


def test_dying_at_many_points_inside_transactions_ends_in_a_clean_library(footage, clean, own_library):
    held = []
    for writes in np.random.default_rng(0).integers(4, 26, 40):
        code = subprocess.run([sys.executable, "-c", DIE_AT_A_WRITE, footage, str(writes)]).returncode
        held.append(answers(own_library))
        if code != 9:
            break
    assert code == 0 and len(held) > 4
    assert held == sorted(held) and len(set(held)) > 2
    assert content(own_library) == clean


@pytest.mark.parametrize("stop", ["kill", "interrupt"])
def test_a_stopped_indexer_leaves_no_worker_and_the_next_goes_on(footage, clean, own_library, stop):
    if stop == "interrupt" and sys.platform == "win32":
        pytest.skip("Windows cannot send Ctrl-C to one process")
    indexer = start_indexer(footage)
    wait_for(lambda: answers(own_library))
    workers = indexer.children(recursive=True)
    indexer.kill() if stop == "kill" else indexer.send_signal(signal.SIGINT)
    assert "Traceback" not in indexer.communicate()[1]
    wait_for(lambda: gone(workers))
    with Library(own_library) as library:
        assert library.index([footage], jobs=1).seconds < 36
    assert len(workers) >= 2 and content(own_library) == clean


def test_a_crashed_worker_and_a_second_indexer_change_nothing(footage, clean, own_library):
    first = start_indexer(footage)
    wait_for(lambda: own_library.exists() and not Library(own_library).empty)
    max(first.children(), key=lambda child: child.memory_info().rss).kill()
    second = start_indexer(footage)
    remarks = first.communicate()[1] + second.communicate()[1]
    assert (first.returncode, second.returncode) == (0, 0), remarks
    assert content(own_library) == clean


def test_a_file_that_always_crashes_its_worker_fails_alone():
    with Processes(2) as workers:
        results = dict(workers.in_order([("bad", ("os:_exit", 3)), ("good", ("builtins:abs", -4))]))
    assert "crashed" in str(results["bad"]) and results["good"] == 4


def test_a_full_disk_is_named_and_loses_nothing(footage, clean, own_library):
    with Library(own_library) as library:
        library.store.rows(f"PRAGMA max_page_count = {library.store.value('PRAGMA page_count') + 4}")
        with pytest.raises(Error, match="disk is full"):
            library.index([footage], jobs=1)
    assert answers(own_library) < clean[0]["poses"]
    with Library(own_library) as library:
        library.index([footage], jobs=1)
    assert content(own_library) == clean


def test_a_cluster_stores_what_a_local_run_does_though_a_worker_is_killed(footage, clean, own_library):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        indexer = start_indexer(footage, "--scheduler", cluster.scheduler_address)
        wait_for(lambda: own_library.exists() and not Library(own_library).empty)
        psutil.Process(cluster.workers[0].pid).kill()
        assert indexer.wait() == 0, indexer.communicate()[1]
    assert content(own_library) == clean


def test_a_lost_scheduler_is_named_and_the_next_run_goes_on(footage, clean, own_library):
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster:
        indexer = start_indexer(footage, "--scheduler", cluster.scheduler_address)
        wait_for(lambda: own_library.exists() and not Library(own_library).empty)
    remarks = indexer.communicate(timeout=120)[1]
    assert indexer.returncode == 1 and "was lost" in remarks and "Traceback" not in remarks, remarks
    with Library(own_library) as library:
        library.index([footage], jobs=1)
    assert content(own_library) == clean


def newer(path):
    shutil.copy(FORMAT_1, path)
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")


def foreign(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE files (name)")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (newer, "newer posesearch"),
        (foreign, "another program"),
        (lambda path: path.write_text("notes " * 100), "not a posesearch library"),
        (lambda path: path.write_text("x"), "not a posesearch library"),
        (lambda path: path.write_bytes(FORMAT_1.read_bytes()[:30_000]), "damaged"),
    ],
)
def test_a_file_that_is_no_usable_library_is_refused_and_left_untouched(
    make, cause, own_library, cli, demo_query
):
    make(own_library)
    before = own_library.read_bytes()
    for command in (["info"], ["index", demo_query], ["query", demo_query]):
        code, _, err = cli(*command)
        assert code == 1 and cause in err and own_library.name in err
    assert own_library.read_bytes() == before
