"""Fetch the catalogue's files into the user's cache."""

from functools import partial
from pathlib import Path

import pooch
import requests
from requests.adapters import HTTPAdapter, Retry

from transduct.datasets.catalogue import (
    DataUnavailable,
    File,
    cache_folder,
    describe,
    find,
    require,
)

#: A host that limits rates is asked again, after the pause that its Retry-After header names.
_WHEN_BUSY = Retry(5, connect=0, read=0, backoff_factor=1, status_forcelist=(429, 502, 503, 504))


def download(name: str) -> None:
    """Fetch a data set's missing files into the cache, trying each pinned address in turn.

    Files that have arrived are kept, so a call that fails can simply be repeated.
    """
    with requests.Session() as session:
        session.mount("http://", HTTPAdapter(max_retries=_WHEN_BUSY))
        session.mount("https://", HTTPAdapter(max_retries=_WHEN_BUSY))
        for file in describe(name).files:
            if find(file.path) is None:
                _fetch(session, file)
    require(name)


def _fetch(session: requests.Session, file: File) -> None:
    for url in file.urls:
        store = pooch.Pooch(
            cache_folder(), "", {file.path: None}, {file.path: url}, retry_if_failed=1
        )
        try:
            store.fetch(file.path, downloader=partial(_save, session, file))
            return
        except (requests.RequestException, ValueError) as error:
            failure = error
    raise DataUnavailable(f"Could not download {file.path} from {url}: {failure}.")


def _save(session: requests.Session, file: File, url: str, path: str, _: pooch.Pooch) -> None:
    response = session.get(url, timeout=60)
    response.raise_for_status()
    if not file.matches(response.content):
        raise ValueError("its checksum is wrong")
    Path(path).unlink()  # pooch made it for its owner alone; a new file follows the umask
    Path(path).write_bytes(response.content)
