"""Download and cache the rides of the Technion's course 046195."""

import hashlib
from pathlib import Path

from kmeans_lab.resources import get_cache_directory, write_file_atomically

URL = (
    "https://raw.githubusercontent.com/technion046195/semester_2019_spring/"
    "c57fff4dfb9044cba51d3097da592c709920d96e/datasets/nyc_taxi_rides.csv"
)
BLOB_ID = "dc4a5534be59882392769ef43531ccf6c15dd885"


def compute_blob_id(content: bytes) -> str:
    """Return the git blob id of `content`."""
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def download_rides() -> Path:
    """Return the path of the cached file, downloading it if it is missing or corrupt."""
    from http.client import HTTPException
    from urllib.request import urlopen

    path = get_cache_directory() / URL.rsplit("/", 1)[1]
    if path.exists() and compute_blob_id(path.read_bytes()) == BLOB_ID:
        return path
    print(f"Downloading the rides to {path}")
    try:
        with urlopen(URL, timeout=30) as response:
            content = response.read()
        if compute_blob_id(content) != BLOB_ID:
            raise OSError("the response is truncated or altered (wrong checksum)")
    except (OSError, HTTPException) as error:
        raise OSError(
            f"The rides could not be downloaded: {error}. Try again, or fetch {URL} "
            "yourself and give that file's path."
        ) from None
    write_file_atomically(path, content)
    return path
