"""Text, images, rare classes, long files and wrong labels, through the commands."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image
from scipy.io import loadmat, savemat
from sklearn.datasets import load_sample_images

from transduct import AutoClassifier
from transduct.cli import main
from transduct.files import Options, methods, read_problem, records

WORDS = [["awful", "dull", "broken"], ["lovely", "superb", "great"]]
TEXTS = [f"#day{i} it was {WORDS[i % 2][i % 3]}, I said" for i in range(40)]
MOODS = ["bad", "good"] * 20


def labelled(X, y, labeled):
    return [["a", "b", "c", "kind"], *zip(*X.T, np.where(labeled, y, ""), strict=True)]


def test_a_file_of_only_text_gets_what_python_gets(run, save):
    y = MOODS[:18] + [None] * 22
    save("a.csv", [["review", "kind"], *zip(TEXTS, y, strict=True)])
    assert "Read as free text: 'review'." in run("label a.csv --label-column kind -o b.csv")
    out, model = pd.read_csv("b.csv"), AutoClassifier().fit(pd.DataFrame({"review": TEXTS}), y)
    assert (out["review"].tolist(), out["kind"].tolist()) == (TEXTS, MOODS)
    expected = model.label_distributions_.max(axis=1)
    np.testing.assert_allclose(out["kind_confidence"][18:], expected[18:], atol=5e-4)


@pytest.mark.parametrize("method", ["SVM", "RandomForest"])
def test_a_target_may_be_one_column_of_text(run, save, load, method):
    save("a.csv", [["review", "kind"], *zip(TEXTS, MOODS, strict=True), ["Average", "bad"]])
    save("b.csv", 'review\nit was superb\n"dull, I said"\n')
    summary = run(f"label a.csv --target b.csv --label-column kind --method {method} -o c.csv")
    assert "41 labelled" in summary
    assert [row[:2] for row in load("c.csv")[1:]] == [
        ["it was superb", "good"],
        ["dull, I said", "bad"],
    ]


def test_a_pretrained_encoder_knows_words_that_no_labelled_row_holds(save, load):
    pytest.importorskip("sentence_transformers")
    new = [["it was terrible", ""], ["it was wonderful", ""]]
    save("a.csv", [["review", "kind"], *zip(TEXTS, MOODS, strict=True), *new])
    command = (
        "label a.csv --label-column kind -o b.csv --embed sentence-transformers/all-MiniLM-L6-v2"
    )
    assert main(command.split()) == 0
    assert [row[1] for row in load("b.csv")[-2:]] == ["bad", "good"]


def test_options_that_cannot_apply_are_refused(refused, save, clusters):
    command = f"label {save('a.csv', labelled(*clusters))} --label-column kind -o b.csv"
    assert "needs free text" in refused(f"{command} --embed any")
    assert "no probabilities" in refused(f"{command} --method SVM --probabilities")
    assert "class_weight" in refused(f"{command} --method NearestNeighbor --class-weight balanced")


def test_balanced_weights_find_more_of_a_rare_class(run, save):
    y = (np.arange(400) % 10 == 0).astype(int)
    X = np.random.default_rng(0).normal(size=(400, 3)) + 0.8 * y[:, None]
    save("a.csv", labelled(X, y, np.arange(400) < 150))
    found, told = [], []
    for option in ("", "--class-weight balanced"):
        summary = run(f"label a.csv --label-column kind -o b.csv {option}")
        found.append(pd.read_csv("b.csv")["kind"][150::10].mean())
        told.append(int(re.search(r"Recall.*'1' (\d+)%", summary)[1]))
        assert "95% interval" in summary
    assert found[1] > found[0] + 0.2
    assert told[1] > told[0]


def read_arff_as_table(name):
    import arff

    content = arff.loads(Path(name).read_text())
    return pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])


FOREST = "--method RandomForest --set n_estimators=7"


@pytest.mark.parametrize("end", ["csv", "xlsx", "arff", "mat", "npz", "svm", "data"])
def test_probabilities_are_written_in_every_format_and_never_read_back(run, save, clusters, end):
    X, y, labeled = clusters
    save("a.csv", labelled(*clusters))
    pd.read_csv("a.csv").to_excel("a.xlsx", index=False)
    rows = [[*map(str, x), str(c) if k else "?"] for x, c, k in zip(*clusters, strict=True)]
    head = "".join(f"@attribute {name} real\n" for name in "abc") + "@attribute kind {1,2}\n"
    save("a.arff", f"@relation r\n{head}@data\n" + "\n".join(map(",".join, rows)))
    save("a.data", "\n".join(map(" ".join, rows)))
    save("a.svm", "".join("{3} 1:{0} 2:{1} 3:{2}\n".format(*row) for row in rows))
    variables = {"M": X, "kind": np.where(labeled, y, np.nan)}
    savemat("a.mat", variables), np.savez("a.npz", **variables)
    options = Options("4", no_header=True) if end == "data" else Options("kind")
    flags = f"{FOREST} --label-column {options.label_column}" + " --no-header" * options.no_header

    def probabilities(name):
        if end in ("mat", "npz"):
            return (loadmat if end == "mat" else np.load)(name)["kind_probabilities"][12:]
        if end == "data":
            return np.genfromtxt(name)[12:, 4:6]
        readers = {
            "csv": pd.read_csv,
            "xlsx": partial(pd.read_excel, engine="openpyxl"),
            "arff": read_arff_as_table,
        }
        table = pd.read_csv(f"{name}.predicted.csv") if end == "svm" else readers[end](name)[12:]
        return table.filter(regex="probability_[12]$").to_numpy(float)

    run(f"label a.{end} -o b.{end} --probabilities {flags}")
    run(f"label b.{end} -o c.{end} --probabilities {flags}")
    for name in (f"b.{end}", f"c.{end}"):
        np.testing.assert_allclose(probabilities(name), np.eye(2)[y[12:] - 1], atol=0.3)
        assert read_problem(name, options=options).X.shape == (40, 3)
    run(f"label b.{end} -o d.{end} {flags}")
    assert np.isnan(probabilities(f"d.{end}")).all()


def test_a_long_file_is_labelled_from_disk_and_copied_as_it_is(run, save, monkeypatch):
    monkeypatch.setattr(records, "KEPT_BYTES", 0)
    monkeypatch.setattr(methods, "MOST_UNLABELED", 100)
    monkeypatch.setattr(methods, "_ROWS_IN_A_BATCH", 500)
    x = np.random.default_rng(0).normal(size=1500) + 20 * (np.arange(1500) % 2)
    notes = ['"plain"', '"two\nlines, ""quoted"""', " spaced"]
    lines = [f"{v:.4f},{notes[i % 3]},{MOODS[i % 2] * (i < 20)}" for i, v in enumerate(x)]
    save("a.csv", "\n".join(["x,note,kind", *lines]))
    run("label a.csv --label-column kind -o b.csv")
    before, after = pd.read_csv("a.csv", dtype=str), pd.read_csv("b.csv", dtype=str)
    assert after[["x", "note"]].equals(before[["x", "note"]])
    assert after["kind"].tolist() == ["bad", "good"] * 750
    assert Path("b.csv").read_text().count('"plain"') == 500

    problem = read_problem("a.csv", options=Options("kind"))
    assert problem.features["x"].tolist() == list(map(float, before["x"]))
    save("a.csv", "\n".join(["x,note,kind", *lines[::-1], ""]))
    with pytest.raises(ValueError, match="has changed"):
        problem.write("c.csv", after["kind"][20:], np.ones(1480))


def test_check_gives_the_users_own_row_numbers(run, refused, save, clusters):
    X, y, _ = clusters
    header, *rows = labelled(X, np.where(np.arange(40) == 7, 1, y), np.ones(40, bool))
    save("a.csv", [["A title"], header, [], *rows, [0, 0, 0, "=odd"]])
    summary = run("check a.csv --label-column kind --top 2 -o b.xlsx")
    assert re.search(r"doubt\n +11 +'1' +'2' .*\n.*\n\n", summary)
    assert "never overwritten" in refused("check a.csv --label-column kind -o a.csv")
    assert "For 1 of 40 labels" in summary
    ranking = list(openpyxl.load_workbook("b.xlsx").active.values)
    assert ranking[0] == ("row", "given", "suggested", "doubt")
    assert (ranking[1][:3], ranking[-1]) == ((11, 1, 2), (44, "=odd", "=odd", None))
    assert ranking[1][3] > 0.5 > ranking[2][3]


def test_check_reads_a_matrix_and_never_writes_over_it(run, refused, clusters):
    X, y, _ = clusters
    np.savez("a.npz", X=X, y=np.where(np.arange(40) == 7, 1, y))
    assert re.search(r"sample.*\n +8 ", run("check a.npz"))
    assert "end it in .csv" in refused("check a.npz -o a.npz")


@pytest.fixture
def photos():
    """Crops of two photographs, three of each in a class's folder, among the usual clutter."""
    for name, photo in zip(("temple", "flower"), load_sample_images().images, strict=True):
        for i, place in enumerate([name, name, f"{name}/2024", "unlabeled", "."]):
            Path("photos", place).mkdir(parents=True, exist_ok=True)
            crop = Image.fromarray(photo[80 : 380 - 20 * i, 100 + 20 * i : 420])
            crop.save(Path("photos", place, f"{name}{i}.jpg"))
    Path("photos/temple/cut.jpg").write_bytes(Path("photos/temple4.jpg").read_bytes()[:900])
    Path("photos/flower/notes.txt").write_text("mine")
    return {path: path.read_bytes() for path in Path("photos").rglob("*.*")}


def test_a_folder_is_labelled_with_real_weights_and_left_as_it_was(photos, capsys):
    pytest.importorskip("transformers")
    assert main(["label", "photos", "-o", "out.csv"]) == 0
    out, summary = pd.read_csv("out.csv"), capsys.readouterr().out
    assert out["label"].tolist() == [Path(name).stem[:-1] for name in out["file"]]
    assert out["label_predicted"].value_counts().to_dict() == {"no": 6, "yes": 4}
    for note in ("unreadable: 'temple/cut.jpg'", "no images: 'flower/notes.txt'", "'flower/2024'"):
        assert note in summary
    assert photos == {path: path.read_bytes() for path in Path("photos").rglob("*.*")}


def test_a_bad_folder_is_refused_before_any_network_is_loaded(photos, refused):
    command = "label photos --embed ./absent -o"
    assert "end it in .csv" in refused(f"{command} photos/temple4.jpg")
    assert "only the class" in refused(f"{command} out.csv --unlabeled temple")
    Path("photos/temple").rename("photos/train"), Path("photos/flower").rename("photos/test")
    assert "parts of a data set" in refused(f"{command} out.csv")
