import functools
import hashlib
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import bayeszoo as bz
from bayeszoo.cli import main
from bayeszoo.data import datasets

CONTENT = b"x,y\n1.5,2\n3.5,7\n"
SHAPES = {
    "usps": (7291, 257),
    "golub": (72, 3572),
    "prostate": (97, 9),
    "football": (2240, 9),
    "coal": (191, 1),
    "faithful": (272, 2),
    "galaxies": (82, 1),
    "iris": (150, 5),
    "penguins": (344, 8),
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serve the data set "toy" on loopback."""
    (directory := tmp_path / "served").mkdir()
    (directory / "toy.csv").write_bytes(CONTENT)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=directory)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), handler) as http_server:
        threading.Thread(target=http_server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{http_server.server_port}/toy.csv"
        file = datasets.RemoteFile("toy.csv", url, hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.setitem(datasets.DATASETS, "toy", datasets.Dataset("a test", [file]))
        yield http_server
        http_server.shutdown()


def stop_server(server):
    server.shutdown()
    server.server_close()


def test_load_downloads_once(server):
    assert bz.data.load("toy")["y"].tolist() == [2, 7]
    stop_server(server)
    assert bz.data.load("Toy")["y"].tolist() == [2, 7]


def test_load_names_url_and_cache_path_when_offline(server, tmp_path):
    stop_server(server)
    with pytest.raises(
        bz.InputError, match=r"Fetch http://127.*/toy.csv and save it as"
    ) as error_info:
        bz.data.load("toy")
    cache_path = tmp_path / "cache/toy.csv"
    assert str(cache_path) in str(error_info.value)
    cache_path.write_bytes(CONTENT)
    assert len(bz.data.load("toy")) == 2


def test_load_discards_download_with_wrong_checksum(server, tmp_path):
    (tmp_path / "served/toy.csv").write_bytes(CONTENT[:-3])
    with pytest.raises(bz.InputError, match="wrong checksum"):
        bz.data.load("toy")
    assert not list((tmp_path / "cache").iterdir())


def test_load_raises_and_keeps_modified_user_file(server, tmp_path, monkeypatch):
    (user_directory := tmp_path / "own/deep").mkdir(parents=True)
    (user_directory / "toy.csv").write_bytes(b"edited")
    monkeypatch.setenv("BAYESZOO_DATA", str(user_directory.parent))
    with pytest.raises(bz.InputError, match="checksum differs"):
        bz.data.load("toy")
    assert (user_directory / "toy.csv").read_bytes() == b"edited"


def test_data_command_writes_csv(server, tmp_path):
    assert main(["data", "toy", "--out", str(tmp_path / "toy.csv")]) == 0
    assert bz.data.read_table(tmp_path / "toy.csv")["x"].tolist() == [1.5, 3.5]


@pytest.mark.slow
@pytest.mark.parametrize("name", datasets.DATASETS)
def test_datasets_have_published_url_checksum_and_shape(name, real_data, named_data):
    assert bz.data.load(name, download=False).shape == SHAPES[name]
    listing = (real_data / "README.md").read_text(encoding="utf-8")
    assert all(
        f"<{file.url}> | `{file.sha256}`" in listing for file in datasets.DATASETS[name].files
    )


def test_football_data_have_published_mean_square(named_data):
    d = bz.data.load("football", download=False)["d"].head(672)
    assert bz.NormalVariance(d).mle() == pytest.approx(191.818452, abs=1e-6)
