import gzip
import sys

import numpy as np
import pandas as pd
import pytest

from kmeans_lab.datasets import grid, read_points
from kmeans_lab.errors import UserError

CLEAN = "town,größe,y\nKöln,1.5,20\nZürich,-2.25,30.5\nMalmö,3,41\nÉvry,1000.75,52\n"
POINTS = [[1.5, 20], [-2.25, 30.5], [3, 41], [1000.75, 52]]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FILE_VARIANTS = {
    "clean.csv": CLEAN.encode(),
    "semicolons.csv": CLEAN.replace(",", ";").encode(),
    "decimal commas.csv": EUROPEAN.encode(),
    "thousands.csv": EUROPEAN.replace("1000", "1.000").encode(),
    "tabs.tsv": CLEAN.replace(",", "\t").encode(),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "unicode text.txt": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac.csv": CLEAN.replace("\n", "\r").encode(),
    "title.csv": f"Survey of 2024\n\n{CLEAN}".encode(),
    "padded title.csv": f"Survey;;\n;;\n{EUROPEAN};;\n".encode(),
    "empty rows.csv": CLEAN.replace("\n", "\n\n").encode(),
    "headers.csv": CLEAN.replace("größe,y", " Größe , Y ").encode(),
    "minus sign.csv": CLEAN.replace("-", "−").encode(),
    "full width.csv": CLEAN.replace("-2.25", "－２．２５").encode(),
    "spaces.csv": CLEAN.replace(",", ", ").encode(),
    "compressed.csv.gz": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", FILE_VARIANTS)
def test_read_points_is_independent_of_file_format(name, tmp_path):
    (path := tmp_path / name).write_bytes(FILE_VARIANTS[name])
    assert read_points(path).to_numpy().tolist() == POINTS
    assert read_points(path, ["y", "größe"]).to_numpy()[:, ::-1].tolist() == POINTS


def test_read_points_skips_workbook_title(tmp_path):
    rows = [["Survey", None], [None, None], ["a", "b"], *POINTS]
    pd.DataFrame(rows).to_excel(path := tmp_path / "book.xlsx", header=False, index=False)
    assert read_points(path).to_numpy().tolist() == POINTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\nx,y\n", "no column of numbers"),
        ("a;b\n1,234;2,345\n3,456;4,567\n", "decimal mark or group thousands"),
        ("a,b\n1,2\n3,4O\n5,6\n7,8\n", "Line 3 has '4O'"),
        ("n,a\nx,1\ny,2\nTotal,3\n", "looks like a total"),
        ("n,a,b\nx,1,5\ny,2,6\nTotal sales,3,11\n", "Line 4 looks like a total"),
        ("a,b\n" + "1,2\n" * 6 + "6,12\n", "Line 8 looks like a total"),
        ("n,a\nAsh,1,5\nElm,2,25\n", "decimal commas"),
        ("a\n1,5\n2,25\n3,5\n", "decimal commas"),
        ("Leaf size Stem size\n1.5 2\n3.5 4\n5 6\n", "more words"),
        ("28,61 38,89\n56,3 55,8\n", "decimal commas"),
        ("a,b\n", "no column of numbers"),
        ("a,A\n1,2\n", "More than one column"),
        ("% ponds\n@RELATION ponds\n@ATTRIBUTE a REAL\n@DATA\n1.5\n", "ARFF"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "decimal commas"),
    ],
)
def test_read_points_rejects_ambiguous_or_invalid_file(text, message, tmp_path):
    (path := tmp_path / "points.csv").write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        read_points(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("heading", ["Temp °C", "µg/l", "Año", "£", "Hélène’s", "García", "m² €"])
def test_read_points_decodes_single_non_ascii_heading(encoding, heading, tmp_path):
    (path := tmp_path / "points.csv").write_bytes(f"{heading};y\r\n1;2\r\n3;4".encode(encoding))
    assert list(read_points(path, encoding=encoding)) == [heading, "y"]
    points = read_points(path)
    assert list(points) == [heading, "y"]
    assert len(points.attrs["remarks"]) == (encoding == "cp1252")


def test_read_points_reports_detected_legacy_encoding(tmp_path):
    text = "Высота дерева,Длина листа\n1.5,20\n2.5,31\n"
    (path := tmp_path / "points.csv").write_bytes(text.encode("cp1251"))
    points = read_points(path)
    assert list(points) == ["Высота дерева", "Длина листа"]
    assert "cp1251" in points.attrs["remarks"][0]
    assert read_points(path, encoding="cp1251").attrs == {"remarks": []}


@pytest.mark.parametrize("encoding", ["utf-8", "no-such-codec"])
def test_read_points_rejects_mismatched_encoding(encoding, tmp_path):
    (path := tmp_path / "points.csv").write_bytes("Año,y\n1,2\n".encode("cp1252"))
    with pytest.raises(UserError, match=encoding):
        read_points(path, encoding=encoding)


def test_read_points_decodes_utf8_after_long_ascii_prefix(tmp_path):
    text = "town,a,b\n" + "Ely,1.5,2.5\n" * 20_000 + "Évry,−3,4\n"
    (path := tmp_path / "points.csv").write_bytes(text.encode())
    assert read_points(path).iloc[-1].tolist() == [-3, 4]


@pytest.mark.parametrize("heading", ["序号", "Номер", "Lfd. Nr.", "מספר"])
@pytest.mark.parametrize(("start", "row_count"), [(1, 12), (0, 6)])
def test_read_points_excludes_row_numbers_in_any_language(heading, start, row_count, tmp_path):
    rows = "".join(f"{start + i},{i % 3}.5,{i % 2}.25\n" for i in range(row_count))
    (path := tmp_path / "points.csv").write_bytes(f"{heading},a,b\n{rows}".encode())
    points = read_points(path)
    assert points.shape == (row_count, 2) and heading in points.attrs["remarks"][0]
    assert read_points(path, [heading, "a", "b"]).shape == (row_count, 3)


@pytest.mark.parametrize("columns", [None, ["rain", "sun"]])
def test_read_points_ignores_duplicate_heading_of_unused_column(columns, tmp_path):
    (path := tmp_path / "points.csv").write_text("rain,note,sun,note\n1.5,x,7,y\n2.5,x,8,y\n")
    assert read_points(path, columns).to_dict("list") == {"rain": [1.5, 2.5], "sun": [7, 8]}
    with pytest.raises(UserError, match="More than one column"):
        read_points(path, ["rain", "note"])


def test_read_points_reports_missing_workbook_dependency(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    (path := tmp_path / "book.xlsx").touch()
    with pytest.raises(ImportError, match="pip install python-calamine"):
        read_points(path)


def test_read_points_limits_decompressed_size(tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "MAX_BYTES", 10_000)
    (path := tmp_path / "big.csv.gz").write_bytes(gzip.compress(b"1,2\n" * 10_000))
    with pytest.raises(ValueError, match="limit"):
        read_points(path)


def test_read_points_requires_sheet_option_only_for_multiple_numeric_sheets(tmp_path):
    def write_workbook(*sheets):
        with pd.ExcelWriter(tmp_path / "book.xlsx") as workbook:
            pd.DataFrame({"Notes": ["Measured in May 2024"]}).to_excel(workbook, index=False)
            for sheet in sheets:
                pd.DataFrame(POINTS, columns=["a", "b"]).to_excel(workbook, sheet_name=sheet)
        return tmp_path / "book.xlsx"

    assert read_points(write_workbook("May")).to_numpy().tolist() == POINTS
    assert read_points(write_workbook("May", "June"), sheet="June").to_numpy().tolist() == POINTS
    with pytest.raises(ValueError, match="'May', 'June'.*sheet="):
        read_points(write_workbook("May", "June"))


@pytest.mark.parametrize(
    ("headings", "encoding"),
    [
        (["szerokość", "długość"], "cp1250"),
        (["Jiří Dvořák", "Tomáš Černý"], "cp1250"),
        (["ชื่อสมชาย", "อายุ"], "cp874"),
        (["price £", "£ saved"], "cp1252"),
    ],
)
def test_read_points_detects_regional_encoding(tmp_path, headings, encoding):
    path = tmp_path / "points.csv"
    path.write_text(",".join(headings) + "\n1.5,2\n3,4.5\n", encoding=encoding)
    assert list(read_points(path)) == headings


@pytest.mark.parametrize(
    ("header", "is_sorted", "column_count"),
    [("Class,x,y", False, 2), ("", True, 2), ("", False, 3), ("rooms,x,y", True, 3)],
)
def test_read_points_excludes_class_numbers(tmp_path, header, is_sorted, column_count):
    rng = np.random.default_rng(0)
    classes = np.repeat([1, 2, 3], 12)
    rows = np.column_stack(
        [classes if is_sorted else rng.permutation(classes), rng.random((36, 2))]
    )
    np.savetxt(tmp_path / "points.csv", rows, "%g", ",", header=header, comments="")
    points = read_points(tmp_path / "points.csv")
    assert points.shape == (36, column_count)
    assert len(points.attrs["remarks"]) >= 3 - column_count
