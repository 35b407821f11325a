"""One attempt to copy one file from a URL or a folder, and why it failed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from pathlib import Path

import pooch
import requests

#: Called with the bytes done, and the total if it is known.
type Report = Callable[[int, int | None], object]

#: Seconds of silence after which a server counts as stalled.
TIMEOUT = 30.0
_CHUNK = 1 << 16
_WORTH_RETRYING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class SourceFailed(Exception):
    """A source did not give the file. Failures to write are OSErrors instead."""

    def __init__(self, reason: str, *, may_recover: bool) -> None:
        super().__init__(reason)
        self.may_recover = may_recover


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def download(source: str, sha256: str, path: Path, report: Report) -> None:
    """Put the file at `path`, whole and with this digest, or leave `path` as it was.

    The caller holds the folder's lock, so any temporary file there is from a killed download.
    """

    def copy(source: str, temporary: str, _: object) -> None:
        # Made anew, it gets the permissions of any new file in its folder, not pooch's 0600.
        Path(temporary).unlink()
        with Path(temporary).open("xb") as output:
            for chunk, total in _chunks(source):
                output.write(chunk)
                report(output.tell(), total)

    for leftover in path.parent.glob("tmp????????"):
        leftover.unlink()
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(source, f"sha256:{sha256}", path.name, path.parent, downloader=copy)
    except ValueError as error:
        if sha256 not in str(error):
            raise
        # A server that gives no length can be cut off with no other sign.
        raise SourceFailed("wrong checksum", may_recover=is_url(source)) from None


def read_bytes(source: str) -> bytes:
    return b"".join(chunk for chunk, _ in _chunks(source))


def _chunks(source: str) -> Iterator[tuple[bytes, int | None]]:
    """The source's bytes in pieces, each with the size of the whole."""
    with _explained():
        if not is_url(source):
            size = Path(source).stat().st_size
            with Path(source).open("rb") as file:
                yield from ((chunk, size) for chunk in iter(partial(file.read, _CHUNK), b""))
            return
        # With no compression in transit, the length is that of the file.
        headers = {"Accept-Encoding": "identity"}
        with requests.get(source, headers=headers, stream=True, timeout=TIMEOUT) as response:
            if not response.ok:
                status = response.status_code
                may_recover = status >= 500 or status in _WORTH_RETRYING
                raise SourceFailed(f"HTTP {status}", may_recover=may_recover)
            total = response.raw.length_remaining
            yield from ((chunk, total) for chunk in response.iter_content(_CHUNK))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except requests.exceptions.SSLError:
        raise SourceFailed("no trusted secure connection", may_recover=False) from None
    except requests.exceptions.ChunkedEncodingError:
        raise SourceFailed("the transfer was cut", may_recover=True) from None
    except requests.ConnectionError, requests.Timeout:
        reason = f"no connection, or no answer for {TIMEOUT:g} s"
        raise SourceFailed(reason, may_recover=True) from None
    except (requests.RequestException, ValueError) as error:
        raise SourceFailed(type(error).__name__, may_recover=False) from None
    except OSError as error:
        raise SourceFailed(str(error.strerror).lower(), may_recover=False) from None
