"""How the built-in estimators' models arrive: through pip, from a stand-in for the hub, or from a folder."""

import hashlib
import io
import os
import select
import socket
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import networks
import platformdirs
import psutil
import pytest

import posesearch
from posesearch.demo import write_picture
from posesearch.estimators import fingerprint, models


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """An empty cache, and a pip that knows only one local folder, which is empty too."""
    contents = {name: models.model_bytes(name) for name in models.SHA256}
    (tmp_path / "index").mkdir()
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.delenv("POSESEARCH_MODELS", raising=False)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "index"))
    return contents


def publish(folder, contents):
    with zipfile.ZipFile(folder / "mediapipe-0.10.21-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            "mediapipe-0.10.21.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\n",
        )
        wheel.writestr("mediapipe-0.10.21.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        for name, content in contents.items():
            wheel.writestr(f"mediapipe/modules/some/{name}", content)


def test_without_a_network_one_message_says_how_to_supply_the_models(offline, cli, tmp_path):
    code, _, err = cli("index", *(write_picture(tmp_path / f"{n}.png", "hips", set=n) for n in range(3)))
    assert code == 1
    assert err.count("Error:") == 1 and "POSESEARCH_MODELS" in err and "pip download" in err
    assert "Could not find a version that satisfies the requirement mediapipe" in err  # pip's own words


def test_a_damaged_model_is_fetched_again_also_by_two_first_runs_at_once(offline, tmp_path):
    publish(tmp_path / "index", offline)
    (tmp_path / "cache/models").mkdir(parents=True)
    (tmp_path / "cache/models" / models.FACE).write_bytes(offline[models.FACE][:1000])
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(models.model_bytes, [models.FACE] * 2)) == [offline[models.FACE]] * 2
    assert {path.name for path in (tmp_path / "cache/models").iterdir()} == set(offline)


def test_a_model_with_another_checksum_is_refused(offline, tmp_path):
    publish(tmp_path / "index", dict.fromkeys(offline, b"something else"))
    with pytest.raises(posesearch.Error, match="checksum"):
        models.model_bytes(models.FACE)


def test_a_named_folder_supplies_the_models_and_nothing_is_fetched(offline, tmp_path, monkeypatch):
    (tmp_path / models.FACE).write_bytes(offline[models.FACE])
    monkeypatch.setenv("POSESEARCH_MODELS", str(tmp_path))
    assert models.model_bytes(models.FACE) == offline[models.FACE]
    with pytest.raises(posesearch.Error, match=f"{models.BODY} is missing"):
        models.model_bytes(models.BODY)
    assert not (tmp_path / "cache").exists()


@pytest.fixture
def port(tmp_path, monkeypatch):
    """A loopback socket that is bound but not listening. It is pip's only index, and the hub."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        point_at(bound.getsockname()[1], tmp_path, monkeypatch)
        yield bound


def point_at(port, tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    for name in list(os.environ):
        if name.startswith(("PIP_", "HF_")) or name.lower().endswith("_proxy") or name == "POSESEARCH_MODELS":
            monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{port}/simple")
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))


@pytest.mark.parametrize("estimator", ["neural", "rtmpose"])
def test_a_server_that_cannot_be_reached_gives_one_line_with_the_reason_and_the_way_out(port, estimator):
    with pytest.raises(posesearch.Error, match=r"refused.*POSESEARCH_MODELS$") as caught:
        models.provide(estimator)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("estimator", ["neural", "rtmpose"])
def test_a_download_that_hangs_is_stopped_at_once_and_leaves_nothing(port, tmp_path, estimator):
    port.listen()
    before, stopped = psutil.Process().children(), []

    def stop_once_connected(report):
        if select.select([port], [], [], 0)[0]:
            stopped.append(time.monotonic())
            raise KeyboardInterrupt

    with posesearch.Library(estimator=estimator) as library, pytest.raises(KeyboardInterrupt):
        library.index(write_picture(tmp_path / "a.png", "hips"), progress=stop_once_connected)
    assert time.monotonic() - stopped[0] < 3
    assert set(psutil.Process().children()) <= set(before)
    assert not list((tmp_path / "cache/models").iterdir())


class Hub(BaseHTTPRequestHandler):
    """Answers as the hub does for `server.files`, and refuses everything else."""

    def do_HEAD(self):
        content = self.server.files.get(self.path)
        self.send_response(403 if content is None else 200)
        self.send_header("X-Repo-Commit", models.HUB_REVISION)
        self.send_header("ETag", f'"{hashlib.sha256(content or b"").hexdigest()}"')
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.files.get(self.path, b""))

    def log_message(self, *arguments):
        pass


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr("20230928/rtmpose_onnx/some_name/end2end.onnx", content)
        members.writestr("20230928/rtmpose_onnx/some_name/pipeline.json", "{}")
    return archive.getvalue()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The files by their paths, at the pinned revision. Their checksums stand in for the published ones."""
    simcc = {"simcc_x": ((17, 384), 1, 0.01), "simcc_y": ((17, 512), 1, 0.01)}
    contents = {
        models.YOLOX: networks.random_network((416, 416), 1, dets=((1, 5), [60, 20, 200, 220, 0.9], 0)),
        models.RTMPOSE: networks.random_network((192, 256), 2, **simcc),
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {}
        for name, content in contents.items():
            monkeypatch.setitem(models.HUB.sha256, name, hashlib.sha256(content).hexdigest())
            folder = "/Tau-J/RTMPose/resolve/cd4d7095f5cfc9cfc4f46289bee91ea4a1e1d9fd/rtmposev1/onnx_sdk"
            server.files[f"{folder}/{Path(name).stem}.zip"] = zipped(content)
        point_at(server.server_port, tmp_path, monkeypatch)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server.files
        server.shutdown()


def test_rtmpose_is_fetched_from_the_hub_once_and_then_indexes(hub, cli, tmp_path):
    code, _, err = cli("index", write_picture(tmp_path / "a.png", "hips"), "--estimator", "RTMPose")
    assert code == 0, err
    assert {path.name for path in (tmp_path / "cache/models").iterdir()} == {models.YOLOX, models.RTMPOSE}
    hub.clear()
    models.provide("rtmpose")
    with posesearch.Library() as library:
        assert library.estimator == "rtmpose" and len(library.people(tmp_path / "a.png")) == 1


def test_a_hub_that_refuses_gives_its_status_and_the_files_to_supply(hub):
    hub.clear()
    with pytest.raises(posesearch.Error, match=r"403.*yolox_tiny.*zip.*rtmpose-s.*zip.*POSESEARCH_MODELS"):
        models.provide("rtmpose")


@pytest.mark.parametrize(
    "content", [zipped(b"other weights"), b"<html>Sign in to this network</html>"], ids=len
)
def test_other_files_from_the_hub_are_refused_and_not_kept(hub, tmp_path, content):
    hub.update(dict.fromkeys(hub, content))
    with pytest.raises(posesearch.Error, match="checksum"):
        models.provide("rtmpose")
    assert not list((tmp_path / "cache/models").iterdir())


def test_the_downloaded_zips_in_a_named_folder_supply_rtmpose(hub, tmp_path, monkeypatch):
    for path, content in hub.items():
        (tmp_path / Path(path).name).write_bytes(content)
    hub.clear()
    monkeypatch.setenv("POSESEARCH_MODELS", str(tmp_path))
    assert hashlib.sha256(models.model_bytes(models.YOLOX)).hexdigest() == models.checksum(models.YOLOX)


def test_a_fingerprint_needs_no_download_and_follows_fitted_weights(port, tmp_path, monkeypatch):
    names = ("neural", "rtmpose", "pictorial", "poselet")
    shipped = list(map(fingerprint, names))
    assert len({each.weights for each in shipped}) == 4 and not (tmp_path / "cache").exists()
    (tmp_path / "pictorial.npz").write_bytes(b"refitted")
    monkeypatch.setenv("POSESEARCH_WEIGHTS", str(tmp_path))
    assert [fingerprint(name) == old for name, old in zip(names, shipped, strict=True)] == [1, 1, 0, 0]
