import errno
import hashlib
import os
import socket
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lmtl import InputError
from lmtl.data_loaders import downloading, fetching
from lmtl.data_loaders.catalog import DATASETS, Dataset
from lmtl.data_loaders.fetching import DataUnavailable, fetch
from lmtl.data_loaders.remote_files import RemoteFile

CONTENT = bytes(range(256)) * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()
REPACK = b"the same data, packed another way"
REPACK_SHA256 = hashlib.sha256(REPACK).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """Answers each path from its script, whose last step repeats."""

    def do_GET(self):
        self.server.requests.append(self.path)
        script = self.server.scripts[self.path]
        step = script.pop(0) if len(script) > 1 else script[0]
        if isinstance(step, int):
            self.send_error(step)
        elif isinstance(step, bytes):
            self.answer(step, len(step))
        elif step == "cut":
            self.answer(CONTENT[:1000], len(CONTENT))
        elif step == "cut, no length":
            self.answer(CONTENT[:1000], None)
        elif step == "no length":
            self.answer(CONTENT, None)
        elif step == "slow":
            time.sleep(0.3)
            self.answer(CONTENT, len(CONTENT))
        else:
            if step == "stall midway":
                self.answer(CONTENT[:1000], len(CONTENT))
            self.server.closing.wait(30)

    def answer(self, body, length):
        self.send_response(200)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(own_folders, monkeypatch):
    """Serves the dataset "tiny", whose one file has the URLs /first and /second."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.scripts = defaultdict(lambda: [404])
        server.requests = []
        server.closing = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        list_tiny(monkeypatch, f"{server.url}/first", f"{server.url}/second")
        monkeypatch.delenv("LMTL_MIRROR")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(fetching, "PAUSES", (0, 0, 0))
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def path(own_folders):
    return own_folders / "data" / "tiny" / "file.bin"


def list_tiny(monkeypatch, *urls):
    remote = RemoteFile("tiny/file.bin", SHA256, urls)
    monkeypatch.setitem(DATASETS, "tiny", Dataset("", "", "", (remote,)))


def files_beside(path):
    return {each.name for each in path.parent.iterdir()} - {".lock"}


def test_downloads_once_reports_progress_and_prints_nothing(server, path, capfd):
    server.scripts["/first"] = [CONTENT]
    calls = []
    (record,) = fetch("tiny", lambda *call: calls.append(call))
    assert record == fetching.FetchedFile("tiny/file.bin", path, SHA256, False)
    assert path.read_bytes() == CONTENT
    assert len(calls) > 1
    assert calls[-1] == ("tiny/file.bin", len(CONTENT), len(CONTENT))
    assert fetch("tiny") == [record]
    assert server.requests == ["/first"]
    assert capfd.readouterr() == ("", "")


def test_progress_has_no_total_if_the_server_gives_none(server):
    server.scripts["/first"] = ["no length"]
    calls = []
    fetch("tiny", lambda *call: calls.append(call))
    assert calls[-1] == ("tiny/file.bin", len(CONTENT), None)


def test_a_dead_first_url_is_passed_over(server, path, monkeypatch):
    server.scripts["/second"] = [CONTENT]
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{not_listening.getsockname()[1]}/first"
        list_tiny(monkeypatch, dead, f"{server.url}/second")
        fetch("tiny")
    assert path.read_bytes() == CONTENT


FAILURES = [
    (403, "HTTP 403", 1),
    (404, "HTTP 404", 1),
    (429, "HTTP 429", 3),
    (503, "HTTP 503", 3),
    ("cut", "the transfer was cut", 3),
    ("cut, no length", "wrong checksum", 3),
    (b"<html>Please sign in</html>", "wrong checksum", 3),
    ("stall", "no answer for 0.2 s", 3),
    ("stall midway", "no answer for 0.2 s", 3),
]


@pytest.mark.parametrize(("step", "reason", "n_attempts"), FAILURES)
def test_a_failure_is_named_and_leaves_nothing(server, path, monkeypatch, step, reason, n_attempts):
    if "stall" in str(step):
        monkeypatch.setattr(downloading, "TIMEOUT", 0.2)
    server.scripts["/first"] = [step]
    with pytest.raises(DataUnavailable) as caught:
        fetch("tiny")
    message = str(caught.value)
    assert isinstance(caught.value, InputError)
    assert "\n" not in message
    for part in (reason, "/first (", "/second (HTTP 404)", "by hand", SHA256, str(path)):
        assert part in message
    assert server.requests.count("/first") == n_attempts
    assert files_beside(path) == set()


@pytest.mark.parametrize("step", [403, 500, "cut", b"<html></html>"])
def test_the_second_url_is_tried_before_the_first_again(server, path, step):
    server.scripts.update({"/first": [step], "/second": [CONTENT]})
    fetch("tiny")
    assert server.requests == ["/first", "/second"]
    assert path.read_bytes() == CONTENT


def test_passing_failures_are_retried(server, path):
    server.scripts["/first"] = [502, "cut", CONTENT]
    fetch("tiny")
    assert path.read_bytes() == CONTENT


def test_two_fetches_at_once_download_once(server, path):
    server.scripts["/first"] = ["slow"]
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(fetch, ["tiny", "tiny"])
    assert first == second
    assert server.requests == ["/first"]
    assert path.read_bytes() == CONTENT


def test_a_damaged_file_is_kept_until_a_sound_one_replaces_it(server, path):
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT[:-1] + b"?")
    with pytest.raises(DataUnavailable, match="the copy here has the wrong checksum"):
        fetch("tiny")
    assert path.read_bytes() == CONTENT[:-1] + b"?"
    server.scripts["/first"] = [CONTENT]
    fetch("tiny")
    assert path.read_bytes() == CONTENT


def test_what_a_killed_download_left_is_cleared(server, path):
    path.parent.mkdir(parents=True)
    for name in ("tmpa1b2c3d4", "notes.txt"):
        path.with_name(name).touch()
    server.scripts["/first"] = [CONTENT]
    fetch("tiny")
    assert files_beside(path) == {"file.bin", "notes.txt"}


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (ValueError("a fault in the caller's bar"), ValueError),
        (OSError(errno.ENOSPC, "No space left on device"), DataUnavailable),
    ],
)
def test_an_interrupted_download_leaves_nothing_and_is_not_retried(server, path, error, raised):
    def interrupt(*_):
        raise error

    server.scripts["/first"] = [CONTENT]
    with pytest.raises(raised) as caught:
        fetch("tiny", interrupt)
    assert type(caught.value) is raised
    assert files_beside(path) == set()
    assert server.requests == ["/first"]


def test_colleagues_can_read_a_download(server, path):
    server.scripts["/first"] = [CONTENT]
    umask = os.umask(0o022)
    try:
        fetch("tiny")
    finally:
        os.umask(umask)
    assert path.stat().st_mode & 0o777 == 0o644
    assert path.parent.stat().st_mode & 0o777 == 0o755


def test_a_file_supplied_by_hand_needs_no_request_and_no_write(server, path):
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    before = [folder.stat().st_mtime_ns for folder in path.parents[:2]]
    assert fetch("tiny")[0].sha256 == SHA256
    assert server.requests == []
    assert [folder.stat().st_mtime_ns for folder in path.parents[:2]] == before


def test_an_unusable_data_folder_is_named(server, own_folders):
    (own_folders / "data").touch()
    with pytest.raises(DataUnavailable, match=r"cannot keep tiny/file\.bin .* set LMTL_DATA"):
        fetch("tiny")


def test_a_mirror_is_the_only_source(server, own_folders, monkeypatch):
    server.scripts["/first"] = [CONTENT]
    monkeypatch.setenv("LMTL_MIRROR", str(own_folders / "nowhere"))
    with pytest.raises(DataUnavailable, match=r"nowhere.*no such file.*LMTL_MIRROR is set"):
        fetch("tiny")
    assert server.requests == []


def test_a_mirror_url_needs_no_listing_for_the_publishers_bytes(server, monkeypatch):
    server.scripts["/mirror/tiny/file.bin"] = [CONTENT]
    monkeypatch.setenv("LMTL_MIRROR", f"{server.url}/mirror/")
    assert not fetch("tiny")[0].differs_from_publisher


@pytest.mark.parametrize("line", ["{}  tiny/file.bin\n", "{} *./tiny/file.bin\r\n"])
def test_a_repack_passes_only_if_vouched_for(server, monkeypatch, line):
    server.scripts["/tiny/file.bin"] = [REPACK]
    monkeypatch.setenv("LMTL_MIRROR", server.url)
    with pytest.raises(DataUnavailable, match="wrong checksum"):
        fetch("tiny")
    server.scripts["/SHA256SUMS"] = [line.format(REPACK_SHA256).encode()]
    (record,) = fetch("tiny")
    assert (record.sha256, record.differs_from_publisher) == (REPACK_SHA256, True)
    monkeypatch.delenv("LMTL_MIRROR")
    assert fetch("tiny") == [record]


def test_a_data_folder_serves_as_a_mirror_and_is_not_written_to(
    server, publish, own_folders, monkeypatch
):
    publish("tiny/file.bin", REPACK)
    monkeypatch.setenv("LMTL_MIRROR", str(own_folders / "mirror"))
    fetch("tiny")
    before = sorted((own_folders / "data").rglob("*"))
    monkeypatch.setenv("LMTL_MIRROR", str(own_folders / "data"))
    monkeypatch.setenv("LMTL_DATA", str(own_folders / "colleague"))
    assert fetch("tiny")[0].path.read_bytes() == REPACK
    assert sorted((own_folders / "data").rglob("*")) == before


def test_a_mirrors_password_stays_out_of_the_message(server, monkeypatch):
    monkeypatch.setenv("LMTL_MIRROR", server.url.replace("//", "//ann:hunter2@"))
    with pytest.raises(DataUnavailable) as caught:
        fetch("tiny")
    assert f"{server.url}/tiny/file.bin" in str(caught.value)
    assert "hunter2" not in str(caught.value)
