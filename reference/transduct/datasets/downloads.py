"""Fetch the catalogue's files into the user's cache."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from transduct.datasets.catalogue import (
    DataUnavailable,
    File,
    cache_folder,
    describe,
    find,
    require,
)

if TYPE_CHECKING:  # importing requests adds warning filters, so it waits for a download
    from requests import Session


def download(name: str) -> None:
    """Fetch a data set's missing files into the cache, trying each pinned address in turn.

    Files that have arrived are kept, so a call that fails can simply be repeated.
    """
    from requests import Session
    from requests.adapters import HTTPAdapter, Retry

    # A host that limits rates is asked again, after the pause that its Retry-After header names.
    busy = Retry(5, connect=0, read=0, backoff_factor=1, status_forcelist=(429, 502, 503, 504))
    with Session() as session:
        session.mount("http://", HTTPAdapter(max_retries=busy))
        session.mount("https://", HTTPAdapter(max_retries=busy))
        for file in describe(name).files:
            if find(file.path) is None:
                _fetch(session, file)
    require(name)


def _fetch(session: "Session", file: File) -> None:
    import pooch

    for url in file.urls:
        store = pooch.Pooch(
            cache_folder(), "", {file.path: None}, {file.path: url}, retry_if_failed=1
        )
        try:
            store.fetch(file.path, downloader=partial(_save, session, file))
            return
        except (OSError, ValueError) as error:
            failure = error
    raise DataUnavailable(f"Could not download {file.path} from {url}: {failure}.")


def _save(session: "Session", file: File, url: str, path: str, _: object) -> None:
    response = session.get(url, timeout=60)
    response.raise_for_status()
    if not file.matches(response.content):
        raise ValueError("its checksum is wrong")
    Path(path).unlink()  # pooch made it for its owner alone; a new file follows the umask
    Path(path).write_bytes(response.content)
