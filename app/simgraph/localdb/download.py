"""The download of jars from a Maven repository. A file gets its name only once its checksum is right."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from http import HTTPStatus
from pathlib import Path

import requests
from jgo.constants import MAVEN_CENTRAL_URL

from simgraph import progress
from simgraph.errors import InvalidInputError, SimGraphError
from simgraph.localdb.jars import Jar

THREADS = 8
TIMEOUT_SECONDS = 20
RETRY_PAUSES = (0.5, 2.0, 5.0)


class _FetchError(Exception):
    def __init__(self, cause: str, *, is_transient: bool = True) -> None:
        super().__init__(cause)
        self.is_transient = is_transient


def download(jars: list[Jar], folder: Path, mirror: str | None) -> None:
    """Fetch the jars into the folder in parallel, retrying failures that may be temporary."""
    repository = _Repository(mirror or MAVEN_CENTRAL_URL)
    largest_first = sorted(jars, key=lambda jar: -jar.size)
    total = sum(jar.size for jar in jars)
    with (
        repository.session,
        ThreadPoolExecutor(THREADS) as pool,
        progress.task("Downloading", total) as advance,
    ):
        try:
            fetches = {pool.submit(repository.fetch, jar, folder / jar.place): jar for jar in largest_first}
            for fetch in as_completed(fetches):
                fetch.result()
                advance(fetches[fetch].size)
        finally:
            repository.abandoned.set()


class _Repository:
    def __init__(self, url: str) -> None:
        self.url = url.strip().rstrip("/")
        self.name = re.sub(r"(^|(?<=//))[^/]*@", "", self.url)  # messages leave out a mirror's password
        if not re.match(r"https?://[^/]", self.url, re.IGNORECASE):
            raise InvalidInputError(f"SIMGRAPH_MIRROR is {self.name!r}. Give an http:// or https:// URL.")
        self.session = requests.Session()
        self.abandoned = threading.Event()

    def fetch(self, jar: Jar, target: Path) -> None:
        pauses = list(RETRY_PAUSES)
        while not self.abandoned.is_set():
            try:
                return self._fetch_once(jar, target)
            except _FetchError as error:
                if not (error.is_transient and pauses):
                    raise SimGraphError(
                        f"Cannot download {self.name}/{jar.source}: {error}. Run the command again to go on "
                        "from here, or set SIMGRAPH_MIRROR to a Maven repository that you can reach."
                    ) from None
                self.abandoned.wait(pauses.pop(0))
        return None

    def _fetch_once(self, jar: Jar, target: Path) -> None:
        target.parent.mkdir(exist_ok=True)
        partial = target.with_suffix(".part")
        try:
            self._save(jar, partial)
            if not jar.is_intact(partial):
                raise _FetchError("the file differs from its pinned SHA-256 checksum")
            partial.replace(target)
        except requests.RequestException as error:
            raise _FetchError(_describe(error)) from None
        finally:
            partial.unlink(missing_ok=True)

    def _save(self, jar: Jar, file: Path) -> None:
        with self.session.get(f"{self.url}/{jar.source}", stream=True, timeout=TIMEOUT_SECONDS) as response:
            if (status := response.status_code) != HTTPStatus.OK:
                is_transient = (
                    status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS
                )
                raise _FetchError(
                    f"the server answered {status} {response.reason}", is_transient=is_transient
                )
            with file.open("wb") as output:
                for chunk in response.iter_content(1 << 16):
                    output.write(chunk)
                    if output.tell() > jar.size or self.abandoned.is_set():
                        return


def _describe(error: requests.RequestException) -> str:
    """Describe a failed request without the library's message, which can quote the URL's password."""
    if isinstance(error, requests.exceptions.SSLError):
        return "its certificate is not trusted (REQUESTS_CA_BUNDLE names your own authorities)"
    if isinstance(error, requests.Timeout):
        return f"no answer within {TIMEOUT_SECONDS} s"
    return f"the connection failed ({type(error).__name__})"
