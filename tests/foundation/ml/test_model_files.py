import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from corpus import detectors
from foundation.errors import UserError
from foundation.ml import model_files
from foundation.ml.model_files import ModelFile

WEIGHTS = b"weights" * 1000


class Makers(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path == "/silent":
            self.rfile.read()
            return
        body = {"/sign-in-page": b"<html>", "/cut": WEIGHTS[:99]}.get(self.path, WEIGHTS)
        self.send_response({"/moved": 302, "/gone": 404}.get(self.path, 200))
        self.send_header("Location", "/weights")
        self.send_header("Content-Length", len(WEIGHTS if self.path == "/cut" else body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def makers(settings, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    settings.HOME, settings.MODELS_FOLDER, settings.OFFLINE = tmp_path, "", False
    with ThreadingHTTPServer(("127.0.0.1", 0), Makers) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def model_at(server, path, name="model.onnx"):
    url = f"http://127.0.0.1:{server.server_port}{path}"
    return ModelFile(name, url, hashlib.sha256(WEIGHTS).hexdigest())


@pytest.mark.parametrize("path", ["/weights", "/moved"])
def test_a_download_is_kept_for_next_time(makers, path):
    model = model_at(makers, path)
    assert model_files.find(model) is None
    assert model_files.download(model).read_bytes() == WEIGHTS
    assert model_files.find(model).read_bytes() == WEIGHTS


@pytest.mark.parametrize("path", ["/gone", "/sign-in-page", "/cut", "/silent"])
def test_a_bad_download_leaves_nothing(makers, tmp_path, monkeypatch, path):
    if path == "/silent":
        monkeypatch.setattr(model_files, "CONNECT_SECONDS", 0.2)
    assert model_files.download(model_at(makers, path)) is None
    assert list(tmp_path.iterdir()) == []


def test_offline_asks_nobody(makers, settings):
    settings.OFFLINE = True
    assert model_files.download(model_at(makers, "/weights")) is None
    assert makers.asked == []


def test_a_damaged_copy_in_the_cache_is_not_used(makers):
    model = model_at(makers, "/weights")
    model_files.download(model).write_bytes(b"damaged")
    assert model_files.find(model) is None


def test_the_users_folder_comes_first_and_is_checked(makers, settings, tmp_path):
    model = model_at(makers, "/weights")
    model_files.download(model)
    settings.MODELS_FOLDER = str(tmp_path / "mine")
    with pytest.raises(UserError, match="which is not a folder"):
        model_files.find(model)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/model.onnx").write_bytes(b"a Git LFS pointer")
    with pytest.raises(UserError, match="SHA-256 differs"):
        model_files.find(model)
    (tmp_path / "mine/model.onnx").write_bytes(WEIGHTS)
    assert model_files.find(model) == tmp_path / "mine/model.onnx"


@pytest.mark.parametrize(
    ("paths", "chosen", "asked"),
    [
        (["/first", "/second"], "yunet-n", ["/first"]),
        (["/gone", "/second"], "yunet-2023mar", ["/gone", "/second"]),
        (["/gone", "/cut"], "yuface", ["/gone", "/cut"] * 2),
    ],
)
def test_the_addresses_are_tried_in_order_and_then_the_package(
    makers, monkeypatch, paths, chosen, asked
):
    named = zip(detectors.WEIGHTS, paths, strict=True)
    monkeypatch.setattr(detectors, "WEIGHTS", {n: model_at(makers, path, n) for n, path in named})
    monkeypatch.setattr(detectors, "find_spec", lambda name: True)
    assert [detectors.choose().name for _ in range(2)] == [chosen] * 2
    assert makers.asked == asked
