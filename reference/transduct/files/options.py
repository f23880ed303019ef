"""What a user can say about a file. Each field is the command-line option of the same name."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    """How to read a file and its target.

    Parameters
    ----------
    label_column : str, optional
        The column of labels, which a table needs, or their variable in a ``.mat`` or ``.npz`` file.
    unlabeled : sequence of str
        Further labels that mark an unlabelled row.
    exact_labels : bool
        Take labels as they are written: case counts, and ``?`` and ``NA`` are classes.
    ignore_case : bool
        Join labels, and categories, that differ only in case, even where case may count.
    hide_target_labels : bool
        Treat every target row as unlabelled.
    drop, keep, categorical : sequence of str
        Columns to leave out, to use although they look like identifiers, and to read as categories.
    text : sequence of str
        Columns to read as free text.
    embed : str, optional
        The name or folder of a pretrained model that encodes the free text, or the images.
    missing : sequence of str
        Further words that stand for a missing feature value.
    scale : {"auto", "standard", "none"}
        ``"auto"`` standardises the numbers, unless three quarters of them are zeros or the
        method is ``AutoClassifier``.
    decimal : {"point", "comma"}, optional
        The decimal mark, where the file does not show it.
    encoding : str
        The encoding of a text file.
    no_header : bool
        The table has no header; its columns are called 1, 2 and so on.
    sheet : str, optional
        The workbook's sheet, if several hold the label column.
    features : str, optional
        The variable of features in a ``.mat`` or ``.npz`` file.
    samples_in : {"rows", "columns"}, optional
        Where the samples of a square matrix are.
    """

    label_column: str | None = None
    unlabeled: Sequence[str] = ()
    exact_labels: bool = False
    hide_target_labels: bool = False
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing: Sequence[str] = ()
    scale: str = "auto"
    decimal: str | None = None
    encoding: str = "utf-8"
    no_header: bool = False
    sheet: str | None = None
    features: str | None = None
    samples_in: str | None = None
    ignore_case: bool = False
    text: Sequence[str] = ()
    embed: str | None = None
