"""Read what students get, for tests that search it."""

import base64
import gzip
import io
import lzma
import zipfile

import nbformat

from kmeans_lab.instructor.release.standalone import SETUP_CELL_ID


def read_zip(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {path: archive.read(path) for path in archive.namelist()}


def decode_payload(setup_cell):
    return lzma.decompress(base64.b64decode(setup_cell.source.rsplit("'", 2)[1]))


def unpack_archive_recursively(content):
    """Yield `content` and everything in its zips, wheels, gzip streams and one-file payload."""
    yield content
    if content.startswith(b"PK\x03\x04"):
        members = read_zip(content).values()
    elif content.startswith(b"\x1f\x8b"):
        members = [gzip.decompress(content)]
    elif content.startswith(b"{") and SETUP_CELL_ID.encode() in content:
        members = [decode_payload(nbformat.reads(content.decode(), 4).cells[0])]
    else:
        members = []
    for member in members:
        yield from unpack_archive_recursively(member)
