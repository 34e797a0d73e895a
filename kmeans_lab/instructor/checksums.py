"""SHA-256 checksums. Courses store them, so the same input must always give the same value."""

import hashlib
import json


def compute_checksum(*chunks: bytes | str) -> str:
    """Return the hexadecimal SHA-256 of the concatenated `chunks`, with text encoded as UTF-8."""
    checksum = hashlib.sha256()
    for chunk in chunks:
        checksum.update(chunk.encode() if isinstance(chunk, str) else chunk)
    return checksum.hexdigest()


def compute_json_checksum(value: object) -> str:
    """Return the checksum of `value` serialized as JSON, with keys in their own order."""
    return compute_checksum(json.dumps(value))
