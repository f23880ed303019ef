"""Choose the reader and the writer by a file's name, and write a file whole or not at all."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from transduct.files.arrays import Variables, read_arrays, write_arrays
from transduct.files.contents import Answers, Samples, Table
from transduct.files.delimited import read_delimited, write_delimited
from transduct.files.grids import as_table
from transduct.files.options import Options
from transduct.files.records import Dialect
from transduct.files.svmlight import (
    Lines,
    looks_like_libsvm,
    marks_file,
    read_libsvm,
    write_libsvm,
    write_marks,
)
from transduct.files.weka import Declarations, read_arff, write_arff
from transduct.files.workbooks import read_workbook, write_workbook
from transduct.scale.memory import require_memory

_DELIMITED = (".csv", ".tsv", ".tab")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ARRAYS = (".mat", ".npz")
_LIBSVM = (".libsvm", ".svm", ".svmlight")
_UNREAD = (".pkl", ".pickle", ".joblib", ".npy", ".parquet", ".json", ".h5", ".gz", ".bz2", ".zip")
_OWN_WRITERS: dict[type, Callable[..., list[str]]] = {
    Dialect: write_delimited,
    Declarations: write_arff,
    Lines: write_libsvm,
    Variables: write_arrays,
}


def read_file(path: Path, options: Options, source: Table | Samples | None = None) -> list[Any]:
    """Return the file's table or samples, and then its target's if it holds one too."""
    if not path.is_file():
        raise ValueError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    suffix, size = path.suffix.lower(), path.stat().st_size
    if not size:
        raise ValueError(f"{path.name} is empty.")
    if suffix in _UNREAD:
        raise ValueError(
            f"Cannot read a {suffix} file. Save it as CSV, TSV, Excel, ARFF, LIBSVM text, "
            ".mat or .npz."
        )
    table_suffix = suffix in (*_DELIMITED, *_WORKBOOKS, ".arff")
    matrix = suffix in (*_ARRAYS, *_LIBSVM) or (not table_suffix and looks_like_libsvm(path))
    if matrix or suffix in (*_WORKBOOKS, ".arff"):  # delimited text is not held in memory
        floats_per_byte = 0.5 if suffix in _ARRAYS else 3  # a short cell of text takes 60 bytes
        require_memory(floats_per_byte * size, f"Reading {path.name}", "Use fewer rows or columns.")
    if source is not None and matrix != isinstance(source, Samples):
        raise ValueError(
            f"One of {source.path.name} and {path.name} has named columns and the other is a "
            "matrix, so their features cannot be matched. Save both in the same format."
        )
    if suffix in _ARRAYS:
        return read_arrays(path, options, source if isinstance(source, Samples) else None)
    if matrix:
        return [read_libsvm(path, options)]
    reader = read_workbook if suffix in _WORKBOOKS else read_delimited
    reader = read_arff if suffix == ".arff" else reader
    return [reader(path, options, source if isinstance(source, Table) else None)]


def choose_writer(content: Table | Samples, out: Path) -> Callable[..., list[str]]:
    """Return the writer for ``out``: of CSV, TSV or Excel, or of the input's own format."""
    suffix, own = out.suffix.lower(), _OWN_WRITERS.get(type(content.layout))
    if suffix in (*_DELIMITED, ".xlsx") or own is None:
        return table_writer(out)
    alike = {content.path.suffix.lower()}
    if isinstance(content.layout, Dialect | Lines):
        alike |= {".txt", *(_LIBSVM if isinstance(content.layout, Lines) else ())}
    if suffix in alike:
        return own
    ends = dict.fromkeys(filter(None, [".csv", ".tsv", ".xlsx", content.path.suffix.lower()]))
    raise ValueError(
        f"Cannot write {out.name} from {content.path.name}: end it in {', '.join(ends)}."
    )


def write_file(content: Table | Samples, answers: Answers, out: Path) -> list[str]:
    """Write the user's file with the answers to ``out``, and return any notes on that."""
    writer = choose_writer(content, out)
    if isinstance(content, Samples) and writer in (write_delimited, write_workbook):
        if isinstance(content.layout, Lines) and content.X.indices.all():  # counted from 1
            content = replace(content, X=content.X[:, 1:])
        content = as_table(content, answers.label_name)
    with whole_file(out) as draft:
        try:
            notes = writer(content, answers, draft)
        except UnicodeEncodeError as error:
            raise ValueError(
                f"A label does not fit {error.encoding}. Write an .xlsx file."
            ) from None
        if writer is write_libsvm and isinstance(content, Samples):
            with whole_file(marks_file(out)) as marks:
                write_marks(content, answers, marks)
            notes.append(f"{marks_file(out)} lists the predicted lines, with their confidence.")
    return notes


def table_writer(out: Path) -> Callable[..., list[str]]:
    """Return the writer of a table that comes from no file."""
    if out.suffix.lower() not in (*_DELIMITED, ".xlsx"):
        raise ValueError(f"Cannot write {out.name}: end it in .csv, .tsv or .xlsx.")
    return write_workbook if out.suffix.lower() == ".xlsx" else write_delimited


def check_output(out: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, an output that is an input or that cannot be written."""
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise ValueError(f"{out} is an input, which is never overwritten. Give -o another name.")
    if out.exists() and not out.is_file():
        raise ValueError(f"{out} is not a file. Give -o a file's name.")
    folder = out.resolve().parent
    if not folder.is_dir():
        raise ValueError(f"The folder {out.parent} does not exist.")
    if not all(os.access(path, os.W_OK) for path in (folder, out) if path.exists()):
        raise ValueError(f"You have no permission to write {out}.")


@contextmanager
def whole_file(out: Path) -> Iterator[Path]:
    """Give a place to write, and move what is there to ``out`` only if all went well."""
    final = out.resolve()
    # Made beside the output, it gets that folder's permissions, as one in a private folder won't.
    draft = final.with_name(f".transduct-{uuid4().hex}{out.suffix}")
    try:
        draft.touch(exist_ok=False)
        if final.exists():
            shutil.copymode(final, draft)
        yield draft
        with draft.open("ab") as file:
            os.fsync(file.fileno())
        draft.replace(final)
    except OSError as error:
        raise OSError(f"Cannot write {out}: {error.strerror or error}") from error
    finally:
        draft.unlink(missing_ok=True)
