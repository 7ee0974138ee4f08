"""Downloads, against a server on loopback."""

from functools import partial
from hashlib import sha256
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from equipoise import InputError
from equipoise.study.datasets import DATASETS, UnavailableError, obtain

CONTENT = b"1,2,3\n"
DATASET = DATASETS["twins"]._replace(file="table.csv", sha256=sha256(CONTENT).hexdigest())


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The path at which the server looks for the data set."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.setenv("EQUIPOISE_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("EQUIPOISE_DATA", raising=False)
    yield tmp_path / DATASET.file
    server.shutdown()
    server.server_close()


def test_a_download_is_cached(served):
    served.write_bytes(CONTENT)
    assert obtain(DATASET).read_bytes() == CONTENT
    served.unlink()
    assert obtain(DATASET).read_bytes() == CONTENT


def test_a_wrong_hash_is_an_error_wherever_the_file_comes_from(served, monkeypatch):
    served.write_bytes(b"other")
    with pytest.raises(InputError, match="wrong hash"):
        obtain(DATASET)
    monkeypatch.setenv("EQUIPOISE_DATA", str(served.parent))
    with pytest.raises(InputError, match="wrong hash"):
        obtain(DATASET)


def test_a_failed_download_says_how_to_supply_the_file(served):
    with pytest.raises(UnavailableError, match=r"Twins was not run.*EQUIPOISE_DATA"):
        obtain(DATASET)
