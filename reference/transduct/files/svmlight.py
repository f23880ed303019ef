"""The text format of LIBSVM and SVMlight, through scikit-learn."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from transduct.files.cells import quote, read_text, text
from transduct.files.contents import Answers, Samples
from transduct.files.options import Options

#: A line's label, which may be absent, and the rest of it.
_LINE = re.compile(r"\s*([^\s:#]+(?=[\s#]|$))?(.*)", re.DOTALL)
_SIGNATURE = re.compile(
    rb"^([^\s:#,;]*|[-+.,;\d]+(?=[ \t]))[ \t]*(qid:\d+ +)?(\b\d+:[-+.\deE]+[ \t]*)++(#.*)?\r?$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Lines:
    """The file's lines, and which of them are samples."""

    lines: list[str]
    body: list[int]
    encoding: str


def looks_like_libsvm(path: Path) -> bool:
    """Say whether one of the first lines is a label and ``index:value`` pairs."""
    with path.open("rb") as file:
        return bool(_SIGNATURE.search(file.read(2**16)))


def read_libsvm(path: Path, options: Options) -> Samples:
    """Read the features with scikit-learn, and the labels as text, so that ``?`` can be one."""
    lines = io.StringIO(read_text(path, options.encoding), newline="").readlines()
    body = [i for i, line in enumerate(lines) if line.strip()[:1] not in ("", "#")]
    if not body:
        raise ValueError(f"{path.name} is empty.")
    labels, rests = zip(*(_LINE.findall(lines[i])[0] for i in body), strict=True)
    for i, label in zip(body, labels, strict=True):
        if re.search(r"[,;|]", label):
            raise ValueError(
                f"Line {i + 1} of {path.name} starts {quote(label)}, which is several labels, or "
                "a label and a weight. Keep one label, with a space after it."
            )
    features = "\n".join("0 " + rest.strip() for rest in rests).encode()
    try:
        X = load_svmlight_file(io.BytesIO(features), zero_based=True)[0]
    except (ValueError, OverflowError) as error:
        raise ValueError(f"Cannot read {path.name} as LIBSVM text: {error}") from None
    marked = set()
    if marks_file(path).is_file():
        marked = {
            tuple(row[:2]) for row in csv.reader(read_text(marks_file(path), "utf-8").split())
        }
    predicted = [(str(i + 1), label) in marked for i, label in zip(body, labels, strict=True)]
    layout = Lines(lines, body, options.encoding)
    return Samples(path, sparse.csr_array(X), list(labels), np.array(predicted), layout)


def write_libsvm(samples: Samples, answers: Answers, out: Path) -> list[str]:
    """Replace each predicted line's label."""
    lines = list(samples.layout.lines)
    for sample, label in zip(answers.samples, answers.labels, strict=True):
        i = samples.layout.body[sample]
        rest = _LINE.findall(lines[i])[0][1]
        if not re.fullmatch(r"[^\s:#,;|]+", text(label)):
            raise ValueError(
                f"LIBSVM text cannot hold the label {quote(label)}. Write a .csv file."
            )
        line_end = rest[len(rest.rstrip("\r\n")) :]
        lines[i] = f"{text(label)} {rest.strip()}{line_end}"
    out.write_text("".join(lines), encoding=samples.layout.encoding, newline="")
    return []


def marks_file(path: Path) -> Path:
    """Name the file that lists the predicted lines, since LIBSVM itself reads no comments."""
    return path.with_name(f"{path.name}.predicted.csv")


def write_marks(samples: Samples, answers: Answers, out: Path) -> None:
    """Write the number, label, confidence and any probabilities of each predicted line."""
    numbers = np.array(samples.layout.body)[answers.samples] + 1
    columns: dict[str, Any] = {
        "line": numbers,
        "label": map(text, answers.labels),
        "confidence": answers.confidence,
    }
    columns |= {f"probability_{name}": values for name, values in answers.probabilities.items()}
    with out.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
