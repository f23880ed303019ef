"""A table as people save it gives the clean table's numbers, or a message that names the cause."""

import datetime
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from transduct.files import Options, read_problem, records
from transduct.files.numerals import MISSING, read_numbers

CLEAN = """\
id,mass,price,colour,kind
1,1.5,1200.5,red,cat
2,2.25,30.25,blue,dog
3,-3.125,2500,red,
4,4.5,12.5,red,cat
5,0.5,7.75,blue,dog
6,6.75,99.5,red,
"""
X = [
    [1.5, 1200.5, 0, 1],
    [2.25, 30.25, 1, 0],
    [-3.125, 2500, 0, 1],
    [4.5, 12.5, 0, 1],
    [0.5, 7.75, 1, 0],
    [6.75, 99.5, 0, 1],
]
Y = ["cat", "dog", None, "cat", "dog", None]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
ROWS = [line.split(",") for line in CLEAN.splitlines()]


@pytest.fixture(params=["short", "long"])
def any_length(request, monkeypatch):
    """Also read as a long file is read: from disk, through pandas, two rows at a time."""
    if request.param == "long":
        for name, value in {
            "KEPT_BYTES": 0,
            "FIRST_ROWS": 1,
            "TOP": 1,
            "_CELLS_IN_A_BLOCK": 10,
        }.items():
            monkeypatch.setattr(records, name, value)


def read(path, target=None, **options):
    return read_problem(
        path, target, Options(**{"label_column": "kind", "scale": "none"} | options)
    )


def with_column(name, cells):
    return [[*row, cell] for row, cell in zip(ROWS, [name, *cells], strict=True)]


SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", ").replace("red", '"red"'),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200").replace("2500", "2.500"),
    "thousands spaces": EUROPEAN.replace("1200", "1\xa0200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"').replace("2500", '"2,500"'),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "Excel's hint": "sep=;\n" + EUROPEAN,
    "title": "Animals by kind, 2024\nkind,all\n\n" + CLEAN,
    "padded title": "kind;;;;\n;;;;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n3", "\n\n,,,,\n  \n3") + ",,,,\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "comment": CLEAN.replace("\n3", "\n# second day\n3"),
    "two files joined": CLEAN.replace("\n4", "\n" + CLEAN.splitlines()[0] + "\n4"),
    "totals": CLEAN + "Total,12.375,3850.5,,\n",
    "statistics": CLEAN + "n,6,6,,\nMean,2,641,,\nStd. Dev.,3,1,,\nSource: the zoo,,,,\n",
    "statistics set apart": CLEAN + "\nMin,-3,7,,\nMax,6,2500,,\n",
    "spaces alone": CLEAN.replace(",", "  "),
    "header's case": CLEAN.replace("kind", " KIND ").replace("id,", "ID,"),
    "values' case": CLEAN.replace("12.5,red,cat", "12.5, Red,CAT ").replace("75,blue", "75,blue."),
    "? and NA": CLEAN.replace("2500,red,", "2500,red,?").replace("99.5,red,", "99.5,red, NA"),
    "no comma before no label": CLEAN.replace(",\n", "\n"),
    "units": re.sub(r"(?m)^(\d,[^,]+),", r"\1 kg,$", CLEAN),
    "typographic minus": CLEAN.replace("-", "−"),
    "pandas' index": CLEAN.replace("id,", ","),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_variant_gives_the_clean_result(any_length, save, content):
    problem = read(save("a.csv", content))
    assert (problem.X.tolist(), problem.y.tolist()) == (X, Y)
    assert problem.wanted.tolist() == [2, 5]


REFUSED = {
    "stray word": (CLEAN.replace("2.25", "heavy"), "'mass' holds numbers.*'heavy' in row 3"),
    "infinity": (CLEAN.replace("2.25", "inf"), "'inf' in row 3"),
    "underscore": (CLEAN.replace("2500", "25_00"), "'25_00' in row 4"),
    "two decimal marks": (EUROPEAN.replace("2,25", "2.25"), "'2.25' in row 3"),
    "two units": (CLEAN.replace("2.25", "225 g"), "different units.*'225 g' in row 3"),
    "row of units": (CLEAN.replace("kind\n", "kind\n,kg,EUR,,\n"), "row 2.*second header"),
    "names under a span": ("id,size,,kind\n,450,600,\n1,2,3,a\n", "row 2.*second header"),
    "names under a repeat": ("size,size,kind\n450,600,\n2,3,a\n", "row 2.*second header"),
    "names under a wide span": ("size,,,,kind\na,b,c,d,\n1,2,3,4,a\n", "row 2.*second header"),
    "NA beside blanks": (CLEAN.replace("dog", "NA"), "--exact-labels.*--unlabeled NA"),
    "case that may count": ("x,kind\n1,hid\n2,hId\n3,had\n", "--exact-labels.*--ignore-case"),
    "genotypes as labels": ("x,kind\n1,AA\n2,Aa\n3,aa\n", "differ only in case"),
    "bare decimal comma": (CLEAN.replace("2.25", "2,25"), "row 3 of a.csv has 6 cell"),
    "lost cell": (CLEAN.replace("2.25,", ""), "missing from row 3"),
    "cut short": (CLEAN + "7,1.5", "row 8 of a.csv has 2 cell"),
    "open quotation": (CLEAN.replace("25,blue", '25,"blue'), "row 3.*unclosed"),
    "no such column": (CLEAN.replace("kind", "type"), "no column 'kind'.*'colour', 'type'"),
    "no header": (CLEAN.partition("\n")[2], "--no-header"),
    "two label columns": (CLEAN.replace("colour", "kind"), "2 columns called 'kind'"),
    "colons": (CLEAN.replace(",", ":"), "only one column"),
    "header alone": (CLEAN.partition("\n")[0], "no rows"),
    "blank": ("\n\n", "is empty"),
    "one class": (CLEAN.replace("dog", "Cat"), "only the class 'cat'"),
    "no features": ("id,kind\n1,cat\n2,dog\n3,\n", "no column to learn from"),
    "measured labels": ("x,kind\n" + "".join(f"1,{i}.5\n" for i in range(30)), "a measurement"),
    "counts as labels": (
        "x,kind\n" + "".join(f"1,{i % 150 * 3}\n" for i in range(900)),
        "a measurement",
    ),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_fault_is_named(any_length, save, content, message):
    with pytest.raises(ValueError, match=message):
        read(save("a.csv", content))


@pytest.mark.parametrize("number", ["1,234", "1.234"])
def test_a_number_that_can_be_read_two_ways_needs_the_option(any_length, save, number):
    save("a.csv", f"x;kind\n{number};cat\n950;dog\n")
    with pytest.raises(ValueError, match=r"row 2.*--decimal"):
        read("a.csv")
    values = [read("a.csv", decimal=mark).X[0, 0] for mark in ("point", "comma")]
    assert values == ([1234, 1.234] if "," in number else [1.234, 1234])


def test_another_column_settles_the_decimal_mark(save):
    assert read(save("a.csv", "x;z;kind\n1.234;0,5;cat\n950;2;dog\n")).X[0, 0] == 1234


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_grouped_numbers_are_read_back(cents, marks):
    cells = [f"{c / 100:,.2f}".translate(str.maketrans(",.", marks)) for c in cents]
    [(mark, reading)] = read_numbers(cells, MISSING).items()
    assert (mark, reading.values.tolist()) == (marks[1], [c / 100 for c in cents])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_not_guessed(save, encoding):
    save("a.csv", CLEAN.replace("cat", "bête"), encoding)
    with pytest.raises(ValueError, match=f"--encoding {encoding}"):
        read("a.csv")
    assert read("a.csv", encoding=encoding).y[0] == "bête"


def test_without_a_header_columns_are_numbered(save):
    problem = read(save("a.data", EUROPEAN.partition("\n")[2]), no_header=True, label_column="5")
    assert (problem.X.tolist(), problem.y.tolist()) == (X, Y)


def test_a_row_of_data_is_not_taken_for_a_header_of_numbers(save):
    with pytest.raises(ValueError, match="--no-header"):
        read(save("a.csv", "5,1,a\n3,4,b\n2,2,a\n"), label_column="3")
    assert read(save("a.csv", "0,1,2\n3,4,b\n2,2,a\n"), label_column="2").y.tolist() == ["b", "a"]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("owner", ["Ann", "Bo", "Cy", "Di", "Ed", "Fa"], "identifiers or names"),
        ("rownames", [170, 3, 99, 45, 8, 21], "identifiers"),
        ("ownerId", [7, 7, 9, 9, 12, 12], "identifiers"),
        ("Sample no.", [17, 3, 99, 45, 8, 21], "identifiers"),
        ("line", [14, 10, 12, 11, 13, 15], "identifiers"),
        ("tag", ["000", "037", "074", "111", "148", "185"], "identifiers or names"),
        ("remark", [""] * 6, "empty"),
        ("site", ["Oslo"] * 6, "constant"),
        ("kind_confidence", [0.5, 0.7] * 3, "added by an earlier run"),
    ],
)
def test_a_useless_column_is_left_out_and_reported(any_length, save, name, cells, reason):
    problem = read(save("a.csv", with_column(name, cells)))
    assert problem.X.tolist() == X
    assert any(n.startswith(f"Left out as {reason}:") and repr(name) in n for n in problem.notes)


@pytest.mark.parametrize("name", ["lipid", "body mass index", "Id"])
def test_a_measurement_is_not_taken_for_an_identifier(save, name):
    values = [17.5, 3, 99, 45, 8, 21]
    assert read(save("a.csv", with_column(name, values))).X[:, 2].tolist() == values


def test_options_overrule_the_choice_of_columns(save):
    save("a.csv", with_column("doors", [2, 2, 4, 4, 4, "5+"]))
    problem = read("a.csv", keep=["ID"], drop=["mass", "price", "colour"], categorical=["doors"])
    assert problem.X.T.tolist() == [
        [1, 2, 3, 4, 5, 6],
        [1, 1, 0, 0, 0, 0],
        [0, 0, 1, 1, 1, 0],
        [0, 0, 0, 0, 0, 1],
    ]
    with pytest.raises(ValueError, match="no column 'door'"):
        read("a.csv", drop=["door"])


@pytest.mark.parametrize("word", ["pending", "({}.5)", "{}.5-"])
def test_numbers_among_mostly_words_are_not_turned_into_categories(save, word):
    rows = [[i / 2 if i < 12 else word.format(i), "ab"[i % 2]] for i in range(30)]
    with pytest.raises(ValueError, match=re.escape(repr(word.format(12)))):
        read(save("a.csv", [["x", "kind"], *rows]))


@pytest.mark.parametrize("gap", ["", "NA", "?", "#DIV/0!", "-999.0", "unknown"])
def test_a_gap_gets_the_median_and_is_reported(any_length, save, gap):
    problem = read(save("a.csv", CLEAN.replace("2.25", gap)), missing=["-999", "Unknown"])
    assert problem.X[1, 0] == 1.5
    assert "median: 'mass' (1)" in "".join(problem.notes)


@pytest.mark.parametrize("cells", ["AA Aa aa", "AaBb aaBb AaCc", "mW MW kW"])
def test_categories_in_which_case_may_count_are_kept_apart(save, cells):
    save("a.csv", with_column("gene", cells.split() * 2))
    assert read("a.csv").features["gene"].tolist() == cells.split() * 2
    assert read("a.csv", ignore_case=True).features.get("gene", pd.Series()).nunique() < 3


def test_joined_categories_are_reported_and_can_be_kept_apart(save):
    save("a.csv", CLEAN.replace("12.5,red", "12.5,Red"))
    assert "same word in 'colour'" in "".join(read("a.csv").notes)
    assert read("a.csv", categorical=["colour"]).features["colour"].nunique() == 3


@pytest.mark.parametrize(
    ("cells", "expected"),
    [("<0.5|2|8|<0.5|3|9", 0.25), ("< 0,5|2,5|8|<0,5|3|9", 0.25), (">100|2|2|4|4|", 101)],
)
def test_a_value_beyond_a_limit_stays_beyond_it(any_length, save, cells, expected):
    problem = read(save("a.csv", with_column("lead", cells.split("|"))))
    assert problem.features["lead"][0] == expected
    assert "'lead' as values beyond a limit" in "".join(problem.notes)


def test_a_last_sample_called_max_is_no_statistic(save):
    assert read(save("a.csv", "name,x,kind\nAl,1,a\nBo,2,b\nCy,2,b\nMax,3,\n")).wanted == [3]


def test_a_tab_before_a_name_does_not_hide_the_spaces(save):
    save("a.data", '18.0   8   307.0\t"ford a"\n15.0   4   350.0\t"fiat b"\n')
    problem = read("a.data", no_header=True, label_column="2", drop=["4"])
    assert problem.X.tolist() == [[18, 307], [15, 350]]


def test_a_footnote_gets_no_label(save):
    assert read(save("a.csv", CLEAN + "Source: the zoo,,,,\n")).wanted.tolist() == [2, 5]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ("-1|1|+1|1.0|0|N/A", {}, ["-1", "1", "1", "1", "0", None]),
        ("-1|1|-1.0|2|?|", {"unlabeled": ["-1"]}, [None, "1", None, "2", None, None]),
        ("None|Na|K|NA|na|nan", {}, ["None", "Na", "K", None, None, None]),
        ("AA|Aa|aa|NA|?|", {"exact_labels": True}, ["AA", "Aa", "aa", "NA", "?", None]),
        ("NA|EU|?|AS|NA|", {"unlabeled": ["NA"]}, [None, "EU", None, "AS", None, None]),
        ("M|M|M|m|F|", {}, ["M", "M", "M", "M", "F", None]),
        ("M|M|m|m|F|", {"ignore_case": True}, ["M", "M", "M", "M", "F", None]),
        ("é|e\u0301|e|1.1|1.10|", {}, ["é", "é", "e", "1.1", "1.10", None]),
    ],
)
def test_which_labels_are_classes(any_length, save, cells, options, expected):
    save("a.csv", with_column("y", cells.split("|")))
    assert read("a.csv", label_column="y", **options).y.tolist() == expected


def test_a_target_is_matched_by_name_whatever_its_order_and_habits(save):
    target = "New\nColour;note;PRICE;Mass\nBLUE;x;1.000,5;2,5\nred;y;3;4\n"
    problem = read(save("a.csv", CLEAN), save("b.csv", target))
    assert problem.X.tolist() == [*X, [2.5, 1000.5, 1, 0], [4, 3, 0, 1]]
    assert problem.sample_domain.tolist() == [1] * 6 + [-1] * 2
    assert problem.wanted.tolist() == [6, 7]
    with pytest.raises(ValueError, match=r"b\.csv has no column 'mass'"):
        read("a.csv", save("b.csv", target.replace("Mass", "weight")))


def test_categories_that_the_target_does_not_share_are_left_out(save):
    problem = read(save("a.csv", CLEAN), save("b.csv", "mass,price,colour\n1,2,rot\n3,4,blau\n"))
    assert problem.X.shape == (8, 2)
    assert "Left out as having no value in both files: 'colour'." in problem.notes


def test_numbers_are_standardised_and_categories_are_not(save):
    numbers = np.array(X)[:, :2]
    expected = np.hstack([(numbers - numbers.mean(0)) / numbers.std(0), np.array(X)[:, 2:]])
    problem = read(save("a.csv", CLEAN), scale="auto")
    assert problem.X.tolist() == X
    np.testing.assert_allclose(problem.X_scaled, expected)
    np.testing.assert_allclose(read("a.csv", scale="standard").X, expected)


@pytest.mark.parametrize(
    ("cells", "remark"),
    [
        ("2024-01-31|2024-02-01 12:00|NA", "."),
        ("31.01.2024|01.02.2024|", " (day first)."),
        ("01/31/2024|02/01/2024|?", " (month first)."),
        ("31 Jan 2024|1 Feb 2024|", " (day first)."),
    ],
)
def test_dates_are_read_and_their_order_is_reported(save, cells, remark):
    problem = read(save("a.csv", with_column("seen", cells.split("|") * 2)))
    assert problem.features["seen"].dt.day_of_year.fillna(0).tolist() == [31, 32, 0] * 2
    assert f"Read as dates: 'seen'{remark}" in problem.notes


def test_a_target_may_write_its_dates_another_way(save):
    save("a.csv", with_column("seen", ["2024-01-31"] * 6))
    problem = read("a.csv", save("b.csv", "seen\n31/01/2024\n"), drop=["mass", "price", "colour"])
    assert problem.features["seen"].nunique() == 1


def test_what_is_declared_or_asked_for_beats_the_look_of_a_column(save):
    save("a.csv", with_column("seen", ["2024-01-31", "2024-02-01"] * 3))
    kinds = read("a.csv", categorical=["seen"], text=["colour"]).encoder.kinds
    assert kinds == {"mass": "number", "price": "number", "colour": "text", "seen": "category"}
    head = "@relation r\n@attribute d {2024-01-31,2024-02-01}\n@attribute kind {a,b}\n@data\n"
    assert read(save("a.arff", head + "2024-01-31,a\n2024-02-01,b\n")).encoder.kinds == {
        "d": "category"
    }


def test_two_columns_of_one_name_are_both_used(save):
    problem = read(save("a.csv", "x,x,kind\n1,2.5,a\n3,4.5,b\n"))
    assert problem.X.tolist() == [[1, 2.5], [3, 4.5]]


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the data"])
    for name in sheets:
        sheet = book.create_sheet(name)
        sheet.append(["A title"])
        sheet.append([])
        sheet.append([None, *ROWS[0], "seen"])
        for i, (x, row) in enumerate(zip(X, ROWS[1:], strict=True)):
            sheet.append([None, i, x[0], str(x[1]), *row[3:], datetime.date(2024, 1, 1 + i % 2)])
    return book


def test_a_workbook_gives_the_clean_result():
    workbook("data").save("a.xlsx")
    problem = read("a.xlsx", drop=["seen"])
    assert (problem.X.tolist(), problem.y.tolist()) == (X, Y)
    assert read("a.xlsx").features["seen"].dt.day.tolist() == [1, 2] * 3


def test_a_header_merged_over_two_rows_is_one_header():
    book = openpyxl.Workbook()
    for row in [["Absorbance", None, "kind"], [450, 600], [1, 2, "cat"], [3, 4, "dog"]]:
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.active.merge_cells("C1:C2")
    book.save("a.xlsx")
    assert read("a.xlsx").features.to_dict("list") == {"450": [1, 3], "600": [2, 4]}


def test_two_sheets_need_a_choice():
    book = workbook("May", "June")
    book["June"]["C4"] = 9
    book.save("a.xlsx")
    with pytest.raises(ValueError, match=r"'May', 'June'.*--sheet"):
        read("a.xlsx")
    assert read("a.xlsx", sheet="june").X[0, 0] == 9


def test_a_merged_label_covers_its_rows_and_a_date_among_numbers_is_reported():
    book = workbook("data")
    book["data"].merge_cells("F5:F6")
    book.save("a.xlsx")
    assert read("a.xlsx").y[2] == "dog"
    book["data"]["C4"] = datetime.date(2024, 5, 1)  # what a German Excel makes of 1.5
    book.save("a.xlsx")
    with pytest.raises(ValueError, match="'2024-05-01' in row 4"):
        read("a.xlsx")
