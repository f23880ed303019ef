"""``transduct label`` gives back the user's own table, and never harms a file."""

import errno
import os
import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from transduct import AutoClassifier
from transduct.baselines import SVM
from transduct.cli import main
from transduct.files import Options, read_problem
from transduct.files.formats import whole_file

LABEL = "label --method SVM --label-column kind"
SMALL = "name,x,kind\n007,1.0,cat\n=1+1,1.10,cat\nc,9,dog\nd,9.5,dog\ne,1.2,\nf,9.1,?\n"


@pytest.fixture
def table(save, clusters):
    X, y, labeled = clusters
    kinds = np.array(["", "cat", "dog"])
    rows = [[*x, kind] for x, kind in zip(X, kinds[y * labeled], strict=True)]
    return save("a.csv", [["a", "b", "c", "kind"], *rows]), kinds[y].tolist()


def test_the_default_method_fills_in_labels_with_its_probabilities(run, load, table, clusters):
    name, truth = table
    summary = run(f"label {name} --label-column kind -o out.csv")
    header, *rows = load("out.csv")
    assert header == ["a", "b", "c", "kind", "kind_confidence", "kind_predicted"]
    assert [row[:3] for row in rows] == [row[:3] for row in load(name)[1:]]
    assert [row[3] for row in rows] == truth
    assert [row[4:] for row in rows[:12]] == [["", "no"]] * 12
    assert {row[5] for row in rows[12:]} == {"yes"}

    problem = read_problem(name, options=Options("kind"))
    model = AutoClassifier().fit(clusters[0], problem.y)  # in the file's own units
    expected = model.label_distributions_[12:].max(axis=1)
    np.testing.assert_allclose([float(row[4]) for row in rows[12:]], expected, atol=5e-4)
    assert model.explanation_ in summary


def test_another_method_ranks_rows_by_their_margin(run, load, table):
    assert "not a probability" in run(f"{LABEL} a.csv --set C=0.1 --set kernel=linear -o out.csv")
    problem = read_problem("a.csv", options=Options("kind"))
    margins = abs(SVM(0.1, kernel="linear").fit(problem.X_scaled, problem.y).fitted_scores_[12:])
    ranks = [float(row[4]) for row in load("out.csv")[13:]]
    assert np.argsort(ranks).tolist() == np.argsort(margins).tolist()


def test_the_output_keeps_the_files_habits(run, save):
    given = '\ufeffsep=;\r\nMy zoo\r\n\r\n Kind ;x;note\r\ncat;1,50;"a;b"\r\n\r\nDog ;9,0;\r\n'
    save("a.csv", given + "NA;1,6; so\r\n")
    run(f"{LABEL} a.csv --drop note -o out.csv")
    assert Path("out.csv").read_bytes().decode() == (
        "\ufeffsep=;\r\nMy zoo\r\n\r\n Kind ;x;note;Kind_confidence;Kind_predicted\r\n"
        'cat;1,50;"a;b";;no\r\n\r\nDog ;9,0;;;no\r\ncat;1,6; so;1;yes\r\n'
    )


def test_a_target_without_the_label_column_gets_one(run, save, load):
    save("b.tsv", "note\tX\nfirst\t9.20\nsecond\t1\n")
    run(f"{LABEL} {save('a.csv', SMALL)} --target b.tsv -o out.tsv")
    assert [[*row[:3], row[4]] for row in load("out.tsv", "\t")] == [
        ["note", "X", "kind", "kind_predicted"],
        ["first", "9.20", "dog", "yes"],
        ["second", "1", "cat", "yes"],
    ]


@pytest.mark.parametrize("out", ["b.csv", "b.xlsx"])
def test_predicted_labels_are_not_taken_for_given_ones(run, save, out):
    run(f"{LABEL} {save('a.csv', SMALL)} -o {out}")
    again = read_problem(out, options=Options("kind"))
    assert again.written.tolist() == ["cat", "cat", "dog", "dog", None, None]
    assert list(again.features) == ["x"]


def test_a_second_run_keeps_checked_labels_and_reuses_its_columns(run, save, load):
    run(f"{LABEL} {save('a.csv', SMALL)} -o b.csv")
    rows = load("b.csv")
    rows[5][2:] = ["dog", "", "no"]
    run(f"{LABEL} {save('c.csv', [*rows, ['g', 9, '', '', '']])} -o d.csv")
    header, *rows = load("d.csv")
    assert header == ["name", "x", "kind", "kind_confidence", "kind_predicted"]
    assert [row[2::2] for row in rows[4:]] == [["dog", "no"], ["dog", "yes"], ["dog", "yes"]]


def test_the_users_own_predictions_are_not_a_mark(run, save, load):
    save("a.csv", "x,kind,kind_predicted\n1,no,no\n9,yes,yes\n8,,no\n")
    run(f"{LABEL} a.csv -o b.csv")
    assert load("b.csv")[0][3:] == ["kind_confidence_2", "kind_predicted_2"]
    assert read_problem("b.csv", options=Options("kind")).y.tolist() == ["no", "yes", None]


def test_cells_between_spaces_are_written_back_and_read_again(run, save):
    save("a.data", "3\n  1.5   2 cat \n 9.5   3 dog\n 9.0   4 ?\n")
    run("label a.data --method SVM --no-header --label-column 3 -o b.data")
    assert Path("b.data").read_text().splitlines()[2:] == ["9.5 3 dog ? no", "9.0 4 dog 1 yes"]
    again = read_problem("b.data", options=Options("3", no_header=True))
    assert (again.y.tolist(), again.X.shape) == (["cat", "dog", None], (3, 2))


def test_what_was_read_is_printed_before_the_fit(save, monkeypatch, capsys):
    def fit(*arguments, **keywords):
        raise KeyboardInterrupt

    monkeypatch.setattr(SVM, "fit", fit)
    assert main(f"{LABEL} {save('a.csv', SMALL)} -o b.csv".split()) == 130
    assert "6 rows, 4 labelled" in capsys.readouterr().out


@pytest.mark.parametrize(("classes", "mark"), [("-1 0 1", "0"), ("-1 2 3", "-1")])
def test_the_likely_mark_of_unlabelled_rows_is_named(refused, save, classes, mark):
    save("a.csv", [["x", "kind"], *enumerate(classes.split())])
    assert f"pass --unlabeled {mark}." in refused(f"{LABEL} a.csv -o b.csv")


def test_under_a_shift_no_figure_of_the_source_is_given(run):
    rng, y = np.random.default_rng(0), np.arange(100) % 2
    Xs, Xt = rng.normal(size=(2, 100, 2)) + 4 * y[:, None]
    np.savez("a.npz", Xs=Xs, Ys=y, Xt=Xt * [5, 0.2])
    summary = run("label a.npz -o b.npz")
    assert "No estimate of the accuracy can be given" in summary
    assert "Expect about" not in summary


def test_codes_keep_their_spelling_between_csv_and_excel(run, save, load):
    save("a.csv", "x,kind\n1.50,1.1\n9,1.10\n8,\n")
    run(f"{LABEL} a.csv -o b.xlsx")
    book = openpyxl.load_workbook("b.xlsx")
    assert [row[:2] for row in book.active.values][1:] == [(1.5, "1.1"), (9, "1.10"), (8, "1.10")]
    for number, row in enumerate(book.active.iter_rows(min_row=2), 1):
        cell = book.active.cell(row[0].row, 5, 7 * number)
        cell.number_format = "00000"
    book.active["E1"] = "tag"
    book.save("c.xlsx")
    assert "identifiers or names: 'tag'" in run(f"{LABEL} c.xlsx -o d.csv")
    assert [row[4] for row in load("d.csv")] == ["tag", "00007", "00014", "00021"]


def small_workbook():
    book = openpyxl.Workbook()
    for row in [["x", "kind"], [1, "cat"], [9, "dog"], [2, None]]:
        book.active.append(row)
    return book


def test_an_excel_table_and_a_filter_take_in_the_new_columns(run):
    with_table, with_filter = small_workbook(), small_workbook()
    with_table.active.add_table(Table(displayName="T", ref="A1:B4"))
    with_filter.active.auto_filter.ref = "A1:B4"
    with_table.save("a.xlsx"), with_filter.save("b.xlsx")
    run(f"{LABEL} a.xlsx -o c.xlsx"), run(f"{LABEL} b.xlsx -o d.xlsx")
    sheet = openpyxl.load_workbook("c.xlsx").active
    assert sheet.tables["T"].ref == sheet.tables["T"].autoFilter.ref == "A1:D4"
    assert sheet.tables["T"].column_names == [cell.value for cell in sheet[1]]
    assert openpyxl.load_workbook("d.xlsx").active.auto_filter.ref == "A1:D4"


@pytest.mark.parametrize(("value", "is_read"), [("", False), ("0", False), ("4", True)])
def test_a_formula_needs_its_value(run, refused, value, is_read):
    book = small_workbook()
    book.active["A4"] = "=A2*4"
    book.save("script.xlsx")
    with ZipFile("script.xlsx") as old, ZipFile("a.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(
                name, re.sub(rb"<v ?/>|<v></v>", f"<v>{value}</v>".encode(), old.read(name))
            )
    if is_read:
        run(f"{LABEL} a.xlsx -o b.xlsx")
        assert openpyxl.load_workbook("b.xlsx").active["A4"].value == 4
    else:
        assert "never calculated" in refused(f"{LABEL} a.xlsx -o b.xlsx")


def test_the_output_is_drafted_in_its_own_folder_and_a_failure_names_it():
    with pytest.raises(OSError, match=r"Cannot write b\.csv: No space"):  # noqa: SIM117
        with whole_file(Path("b.csv")) as draft:
            assert draft.parent == Path.cwd()
            raise OSError(errno.ENOSPC, "No space left on device")
    assert not list(Path().iterdir())


def test_text_stays_text_in_a_workbook(run, save):
    run(f"{LABEL} {save('a.csv', SMALL.replace('dog', '=A1').replace('d,', '#N/A,'))} -o out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    cells = [(sheet[place].value, sheet[place].data_type) for place in ("A2", "A3", "A5", "C7")]
    assert cells == [("007", "s"), ("=1+1", "s"), ("#N/A", "s"), ("=A1", "s")]
    assert (sheet["B3"].value, sheet["B3"].number_format) == (1.1, "0.00")


@pytest.mark.parametrize("label", ["=A1", "@SUM(A1)", "-2+cmd|' /C x'!A0", "+SUM( A1)", "+Now()"])
def test_no_formula_is_added_to_a_csv_file(run, save, load, label):
    save("b.csv", "x,note\n9,=1+1\n")
    summary = run(f"{LABEL} {save('a.csv', SMALL.replace('dog', label))} --target b.csv -o out.csv")
    assert load("out.csv")[1][:3] == ["9", "=1+1", "'" + label]
    assert "1 of your own cells" in summary
    save("checked.csv", Path("out.csv").read_text().replace("yes", "no"))
    again = read_problem("a.csv", "checked.csv", Options("kind"))
    assert again.y[-1] == label


@pytest.mark.parametrize("label", ["-1", "+ve", "-", "<=50K"])
def test_a_harmless_label_keeps_its_spelling(run, save, load, label):
    run(f"{LABEL} {save('a.csv', SMALL.replace('dog', label))} -o out.csv")
    assert load("out.csv")[-1][2] == label


def test_a_workbook_keeps_its_sheets_and_formats(run, load):
    book = openpyxl.Workbook()
    for row in [["x", "kind", "note"], [1, 0], [1.2, 0], [9, 1], [9.5, None]]:
        book.active.append(row)
    book.active["A2"].number_format = "0.0%"
    book.active["C2"], book.active["E3"] = "=1+1", "aside"
    book.active["C2"].data_type = "s"
    book.create_sheet("Notes")["A1"] = "mine"
    book.save("a.xlsx")
    run(f"{LABEL} a.xlsx --drop note -o out.xlsx")
    out = openpyxl.load_workbook("out.xlsx")
    assert (out["Notes"]["A1"].value, out.active["A2"].number_format) == ("mine", "0.0%")
    assert (out.active["C2"].data_type, out.active["E3"].value) == ("s", "aside")
    assert [cell.value for cell in out.active[5]] == [9.5, 1, None, None, None, 1, "yes"]
    run(f"{LABEL} a.xlsx --drop note -o out.csv")
    assert load("out.csv")[1][:3] == ["1", "0", "'=1+1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.csv -o a.csv", "never overwritten"),
        ("a.csv -o link.csv", "never overwritten"),
        ("full.csv --target a.csv -o a.csv", "never overwritten"),
        ("a.csv -o nowhere/out.csv", "does not exist"),
        ("a.csv -o .", "not a file"),
        ("a.csv -o out.mat", "end it in .csv"),
        ("absent.csv -o out.csv", "does not exist"),
        ("full.csv -o out.csv", "--unlabeled"),
        ("a.csv -o out.csv --method magic", "JTELM"),
        ("a.csv -o out.csv --set D=1", "no parameter 'D'"),
        ("a.csv -o out.csv --set C=-1", "C"),
        ("a.csv -o out.csv --hide-target-labels", "--target"),
        ("a.csv -o out.csv --encoding klingon", "--encoding"),
        ("a.csv --target b.svm -o out.csv", "same format"),
    ],
)
def test_bad_input_gets_one_line(refused, save, arguments, message):
    os.link(save("a.csv", SMALL), "link.csv")
    save("full.csv", SMALL.replace(",\n", ",-1\n").replace("?", "-1"))
    save("b.svm", "1 1:2\n")
    assert message in refused(f"{LABEL} {arguments}")


def test_a_write_that_fails_midway_leaves_the_old_output(refused, save):
    save("out.csv", "earlier work")
    save("b.csv", "x,y\n1,é\n9,é\n", "cp1252")
    book = openpyxl.Workbook()
    for row in [["x", "kind"], [1, "cat"], [9, "犬"]]:
        book.active.append(row)
    book.save("a.xlsx")
    assert "does not fit" in refused(f"{LABEL} a.xlsx --target b.csv --encoding cp1252 -o out.csv")


def test_a_damaged_workbook_gets_one_line(refused):
    small_workbook().save("a.xlsx")
    whole = Path("a.xlsx").read_bytes()
    Path("cut.xlsx").write_bytes(whole[:-200])
    Path("bad.xlsx").write_bytes(whole.replace(b"theme1.xml", b"theme2.xml", 1))
    assert "Cannot read" in refused(f"{LABEL} cut.xlsx -o out.xlsx")
    assert "Cannot copy" in refused(f"{LABEL} bad.xlsx -o out.xlsx")


def test_the_command_prints_any_label_on_any_terminal(save):
    command = f"{LABEL} {save('a.csv', SMALL.replace('dog', '犬'))} -o out.csv".split()
    done = subprocess.run(
        [sys.executable, "-m", "transduct", *command],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert rb"'\u72ac' 1" in done.stdout
