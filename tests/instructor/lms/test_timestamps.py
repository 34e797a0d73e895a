import random
from datetime import datetime, timedelta, timezone

import pytest

from kmeans_lab.instructor.lms.files import get_timestamp_error, list_files, read_timestamp
from kmeans_lab.instructor.lms.timestamps import parse_timestamp


def write_timestamp(directory, text):
    (directory / "timestamp.txt").write_bytes(text.encode())
    return list_files(directory)


@pytest.mark.parametrize(
    "text",
    [
        "2026-10-05 21:30:00.000000 UTC",
        "\ufeff2026-10-05 21:30:00 GMT\r\n",
        "2026-10-05 21:30:00",
        "2026-10-05T21:30:00Z",
        "2026-10-05 23:30:00 +0200",
        "2026-10-05 23:30:00 +02",
        "2026-10-05T23:30+02:00",
        "2026-10-05 23:30:00 UTC+2",
        "2026-10-06 03:00:00 +530",
        "2026-10-05 14:30:00.000000000 -07:00",
        "2026-10-05 23:30:00 Europe/Berlin",
        "Oct 5, 2026 9:30 PM UTC",
        "Mon Oct  5 21:30:00 UTC 2026",
    ],
)
def test_read_timestamp_converts_unambiguous_time_to_utc(tmp_path, text):
    files = write_timestamp(tmp_path, text)
    assert read_timestamp(files) == datetime(2026, 10, 5, 21, 30)
    assert get_timestamp_error(files) == ""


@pytest.mark.parametrize(
    "text",
    [
        *(f"2026-10-05 23:30:00 {zone}" for zone in ("CEST", "PDT", "EST", "CET", "IST", "A/B")),
        "2026-10-25 02:30:00 Europe/Berlin",
        "2026-03-29 02:30:00 Europe/Berlin",
        "2026-10-05 23:30:00 +9900",
        "05/10/2026 23:30 UTC",
        "26-10-26 23:30 UTC",
        "2026-10-05",
        "23:30:00 UTC",
        "yesterday",
    ],
)
def test_read_timestamp_rejects_ambiguous_time(tmp_path, text):
    files = write_timestamp(tmp_path, text)
    assert read_timestamp(files) is None
    assert text in get_timestamp_error(files)


def test_get_timestamp_error_accepts_missing_or_empty_file(tmp_path):
    assert get_timestamp_error([]) == get_timestamp_error(write_timestamp(tmp_path, "\n")) == ""


def test_parse_timestamp_round_trips_any_offset():
    rng = random.Random(0)
    for _ in range(200):
        expected = datetime(2026, 1, 1) + timedelta(seconds=rng.uniform(0, 1e8))
        offset = timedelta(minutes=15 * rng.randint(-48, 56))
        local_time = (expected + offset).replace(tzinfo=timezone(offset))
        for text in (local_time.isoformat(), f"{local_time:%Y-%m-%d %H:%M:%S.%f %z}"):
            assert parse_timestamp(text) == expected
