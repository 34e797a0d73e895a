"""Read a text file or a workbook into a grid of unparsed text cells."""

import codecs
import csv
import gzip
import io
import re
import unicodedata
import zlib
from itertools import islice
from pathlib import Path

import pandas as pd

from kmeans_lab.datasets.number_parsing import is_number
from kmeans_lab.datasets.optional_imports import import_optional_module
from kmeans_lab.errors import UserError

MAX_BYTES = 500_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
PARSE_ERRORS = (
    csv.Error,
    pd.errors.ParserError,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    UnicodeError,
)
SAMPLE_LINE_COUNT = 200  # The number of lines from which the layout is detected.
# On little evidence, chardet prefers these to the far commoner Windows-1252, and reads £ as Ł.
CONFIDENCE_PENALTIES = {"Windows-1250": 0.01, "CP874": 0.01}
ARFF_HEADER = re.compile(r"^\s*@relation\s", re.IGNORECASE | re.MULTILINE)


def read_grid(
    path: str | Path, sheet: str | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """Return every cell as text, without empty rows and columns, indexed by line number.

    For a text file, `attrs["separator"]` is the delimiter, and `attrs["legacy_encoding"]` names a
    detected encoding other than Unicode, which the caller must report.

    Args:
        path: A text file, optionally gzipped, or a workbook.
        sheet: The worksheet's name. Required only if several contain numbers.
        encoding: The text encoding. By default it is detected.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}. The working directory is {Path.cwd()}.")
    _validate_size(path, path.stat().st_size)
    try:
        if _is_workbook(path):
            grid = _read_workbook(path, sheet)
        else:
            text, legacy_encoding = _read_text(path, encoding)
            grid = _split_into_cells(text)
            grid.attrs["legacy_encoding"] = legacy_encoding
    except PARSE_ERRORS as error:
        raise UserError(f"{path.name} is damaged or is not a table: {error}") from None
    grid.index += 1
    is_filled = grid.to_numpy() != ""
    if not is_filled.any():
        raise UserError(f"{path.name} is empty.")
    return grid.loc[is_filled.any(axis=1), is_filled.any(axis=0)]


def normalize_heading(heading: object) -> str:
    """Return `heading` with its case, whitespace and Unicode form normalized.

    >>> normalize_heading(" Dropoff  Easting")
    'dropoff_easting'
    """
    text = unicodedata.normalize("NFKC", str(heading))
    return "_".join(text.casefold().replace("_", " ").split())


def _validate_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(
            f"{path.name} holds more than the limit of {MAX_BYTES // 10**6} MB. "
            "Save a sample of its rows, or only the columns you need."
        )


def _is_workbook(path: Path) -> bool:
    """Some programs, such as Blackboard, give Unicode text the suffix .xls."""
    with path.open("rb") as file:
        is_text = file.read(3).startswith((codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE))
    return path.suffix.lower() in WORKBOOK_SUFFIXES and not is_text


def _read_workbook(path: Path, sheet: str | None) -> pd.DataFrame:
    calamine = import_optional_module("Reading a workbook", "python_calamine")
    try:
        with calamine.CalamineWorkbook.from_path(str(path)) as workbook:
            sheets = {
                name: workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
                for name in workbook.sheet_names
            }
    except calamine.CalamineError as error:
        raise UserError(f"{path.name} is damaged or is not a workbook: {error}") from None
    if sheet is None:
        # Ignore sheets that contain only text, such as notes.
        names = [name for name in sheets if _has_number(sheets[name])]
        names = names or [name for name in sheets if sheets[name]]
        if not names:
            return pd.DataFrame()
        if len(names) > 1:
            raise UserError(f"{path.name} has data on the sheets {names}. Choose one with sheet=.")
        sheet = names[0]
    if sheet not in sheets:
        raise UserError(f"{path.name} has no sheet {sheet!r}. Its sheets are {list(sheets)}.")
    cells = [[str(cell).removesuffix(".0") for cell in row] for row in sheets[sheet]]
    return pd.DataFrame(cells, dtype=object)


def _has_number(rows: list[list[object]]) -> bool:
    return any(is_number(str(cell)) for row in rows for cell in row)


def _read_text(path: Path, encoding: str | None) -> tuple[str, str | None]:
    """Return the text of `path`, and the name of its encoding if a legacy one was detected."""
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        # Stop just past MAX_BYTES, since a small gzip file can decompress to any size.
        chunks = iter(lambda: file.read(10**6), b"")
        content = b"".join(islice(chunks, MAX_BYTES // 10**6 + 1))
    _validate_size(path, len(content))
    codec = encoding or _detect_encoding(content)
    try:
        text = content.decode(codec) if codec else None
    except (LookupError, UnicodeError) as error:
        raise UserError(f"Cannot decode {path.name} with encoding={codec!r}: {error}") from None
    if not codec or text is None or "\0" in text:
        raise UserError(f"{path.name} is not a text file. Save it as CSV (UTF-8) or as .xlsx.")
    if ARFF_HEADER.search(text[:100_000]):
        raise UserError(
            f"{path.name} is an ARFF file. Save it as CSV, or load it with "
            "pandas.DataFrame(scipy.io.arff.loadarff(path)[0])."
        )
    codec = codecs.lookup(codec).name
    is_legacy = not encoding and not codec.startswith("utf") and text.encode() != content
    return text.removeprefix("\ufeff"), codec if is_legacy else None


def _detect_encoding(content: bytes) -> str | None:
    """Return the encoding of `content`, or None if it is binary."""
    chardet = import_optional_module("Reading a text file", "chardet")
    candidates = chardet.detect_all(
        content,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(content) + 1,
        prefer_superset=True,
    )
    best = max(
        candidates, key=lambda c: c["confidence"] - CONFIDENCE_PENALTIES.get(c["encoding"], 0)
    )
    return best["encoding"]


def _split_into_cells(text: str) -> pd.DataFrame:
    clevercsv = import_optional_module("Reading a text file", "clevercsv")
    lines = (line.strip(" \n") for line in io.StringIO(text, newline=None))
    sample = list(islice(filter(None, lines), SAMPLE_LINE_COUNT))
    if not sample:
        return pd.DataFrame()
    dialect = clevercsv.Detector().detect(
        "\n".join(sample)[:5_000], delimiters=",;\t| ", method="consistency"
    )
    # A single-column file has no delimiter.
    separator = dialect.delimiter if dialect and dialect.delimiter else ","
    if separator == "\t" and "\t\t" in text:
        text = _collapse_padding_tabs(text)
    width = max(len(row) for row in csv.reader(sample, delimiter=separator, skipinitialspace=True))
    grid = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=r"\s+" if separator == " " else separator,
        names=range(width),
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    grid.attrs["separator"] = separator
    return grid


def _collapse_padding_tabs(text: str) -> str:
    r"""Collapse tabs that only align values, and keep those around a missing value.

    Tabs are padding if the lines without missing values differ in their tab counts.

    >>> _collapse_padding_tabs("1\t2\t3\n4\t\t5\t6\n7\t\t9")
    '1\t2\t3\n4\t5\t6\n7\t\t9'
    """
    lines = text.splitlines()
    counts = [len(re.findall(r"[^\t]+", line)) for line in lines]
    max_count = max(counts)
    complete_indices = [i for i, count in enumerate(counts) if count == max_count]
    if len({lines[i].count("\t") for i in complete_indices}) == 1:
        return text
    for i in complete_indices:
        lines[i] = re.sub(r"\t+", "\t", lines[i])
    return "\n".join(lines)
