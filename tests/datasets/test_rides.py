import gzip
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from kmeans_lab import datasets, trace_kmeans
from kmeans_lab.datasets import download
from kmeans_lab.datasets.new_york import is_on_land


def test_simulated_rides_are_deterministic_and_on_land():
    rides = datasets.taxi_rides()
    assert rides.shape == (100_000, 2) and rides.attrs["simulated"]
    assert is_on_land(rides.to_numpy()).all() and not is_on_land(np.array([[583.3, 4512.5]])).any()
    assert rides.equals(datasets.taxi_rides())


def test_is_on_land_accepts_real_rides(real_rides):
    assert is_on_land(real_rides).mean() > 0.99


def test_taxi_rides_projects_degrees_and_counts_dropped_rows(tmp_path, caplog):
    rows = [
        "-73.9857,40.7484",
        "-73.9680,40.7851",
        "-74.0,40.72",
        "-73.99,40.73",
        "0,0",
        ",",
        "-740,40",
    ]
    text = "fare, Dropoff_longitude, Dropoff_latitude\n" + "".join(f"9,{row}\n" for row in rows)
    (path := tmp_path / "trips.csv").write_text(text)
    rides = datasets.taxi_rides(path)
    assert rides.iloc[0].tolist() == pytest.approx([585.63, 4511.32], abs=0.02)
    assert rides.attrs["dropped"] == 3 and "Dropped 3 of 7" in caplog.text


def test_taxi_rides_rejects_zone_ids(tmp_path):
    (path := tmp_path / "trips.csv").write_text("PULocationID,DOLocationID\n1,2\n")
    with pytest.raises(ValueError, match="zone ids and no coordinates"):
        datasets.taxi_rides(path)


def test_example_datasets_produce_expected_kmeans_results():
    traces = {
        name: trace_kmeans((e := datasets.example(name)).points, init=e.start)
        for name in datasets.EXAMPLES
    }
    local_minimum = traces["local-minimum"]
    assert local_minimum.inertia > 3 * trace_kmeans(local_minimum.points, 3, "farthest").inertia
    steps = traces["empty-cluster"].steps
    assert steps[1].sizes[1] > 0 and steps[-1].sizes[1] == 0
    assert traces["tie"].steps[1].labels[3] == 0
    for name, first_group in (
        ("rings", 150),
        ("moons", 150),
        ("unscaled", 150),
        ("unequal-sizes", 450),
    ):
        assert np.bincount(traces[name].labels[:first_group]).max() < 0.9 * first_group


@pytest.fixture
def rides_server(real_rides_file, tmp_path, monkeypatch):
    """Serve the real rides from a local HTTP server."""
    content = gzip.decompress(real_rides_file.read_bytes())
    state = {"status": 200, "body": content, "length": len(content), "requests": 0}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state["requests"] += 1
            self.send_response(state["status"])
            self.send_header("Content-Length", str(state["length"]))
            self.end_headers()
            self.wfile.write(state["body"])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "URL", f"http://127.0.0.1:{server.server_port}/rides.csv")
        monkeypatch.setattr(download, "BLOB_ID", download.compute_blob_id(content))
        monkeypatch.setattr(download, "get_cache_directory", lambda: tmp_path / "cache")
        yield state
        server.shutdown()


def test_taxi_rides_caches_download(rides_server, real_rides):
    for _ in range(2):
        rides = datasets.taxi_rides("download")
        assert np.array_equal(rides, real_rides) and not rides.attrs["simulated"]
    assert rides_server["requests"] == 1


@pytest.mark.parametrize(
    "response",
    [
        {"status": 404, "body": b"", "length": 0},
        {"body": b"cut"},
        {"body": b"a,b\n1,2\n", "length": 8},
    ],
)
def test_failed_download_leaves_cache_empty(rides_server, response, tmp_path):
    rides_server.update(response)
    with pytest.raises(OSError, match="could not be downloaded"):
        datasets.taxi_rides("download")
    assert not list(tmp_path.glob("cache/*"))


def test_compute_blob_id_matches_git():
    assert download.compute_blob_id(b"hello\n") == "ce013625030ba8dba906f756967f9e9ca394464a"


def test_basemap_for_returns_basemap_only_for_new_york_coordinates():
    rides = datasets.taxi_rides()
    assert datasets.basemap_for(rides) is datasets.NEW_YORK
    assert datasets.basemap_for(rides + 50) is None
    rides.attrs["zone"] = 32630
    assert datasets.basemap_for(rides) is None


def test_taxi_rides_is_independent_of_csv_dialect(tmp_path):
    rides = datasets.taxi_rides().head(50)
    path = tmp_path / "rides.csv"
    for options in ({}, {"encoding": "utf-8-sig"}, {"sep": ";", "decimal": ","}):
        rides.to_csv(path, index=False, **options)
        assert datasets.taxi_rides(path).equals(rides)
    path.write_bytes(f"{rides.to_csv(index=False)}NA,NA\n0,0\n".encode())
    assert datasets.taxi_rides(path).attrs["dropped"] == 2
    path.write_bytes(rides.to_csv(index=False).replace(".", ",").encode())
    with pytest.raises(ValueError, match="decimal commas"):
        datasets.taxi_rides(path)


def test_taxi_rides_detects_simulated_data_by_content(tmp_path):
    rides = datasets.taxi_rides().head(50)
    rides.to_csv(tmp_path / "mine.csv", index=False)
    (rides + 1).to_csv(tmp_path / "simulated_rides.csv", index=False)
    assert datasets.taxi_rides(tmp_path / "mine.csv").attrs["simulated"]
    assert not datasets.taxi_rides(tmp_path / "simulated_rides.csv").attrs["simulated"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_taxi_rides_reads_handout_file_without_optional_dependencies(
    newline, tmp_path, monkeypatch
):
    for module in ("chardet", "clevercsv", "pyproj", "python_calamine"):
        monkeypatch.setitem(sys.modules, module, None)
    rides = datasets.taxi_rides().head(50)
    rides.to_csv(path := tmp_path / "rides.csv", index=False, lineterminator=newline)
    assert datasets.taxi_rides(path).equals(rides)
