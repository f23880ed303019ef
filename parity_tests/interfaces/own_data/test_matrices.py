"""MATLAB, NumPy, LIBSVM and ARFF files: read, labelled, and read back by their own libraries."""

import pickle
from pathlib import Path

import matio
import numpy as np
import pandas as pd
import pytest
import scipy
from libsvm.svmutil import svm_read_problem
from scipy import sparse
from scipy.io import arff, loadmat, savemat
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from support import need
from transduct.datasets import locate
from transduct.files import Options, read_problem

LABEL = "label --method SVM"


@pytest.mark.parametrize("form", [np.array, np.transpose, sparse.csc_array])
@pytest.mark.parametrize("names", [("fts", "labels"), ("fea", "gnd"), ("anything", "Y")])
def test_mat(run, clusters, form, names):
    X, y, labeled = clusters
    savemat("a.mat", {names[0]: form(X), names[1]: np.where(labeled, y, np.nan), "note": "mine"})
    run(f"{LABEL} a.mat -o out.mat")
    before, after = (loadmat(name, spmatrix=False) for name in ("a.mat", "out.mat"))
    assert after[names[1]].tolist() == [y.tolist()]
    assert after[f"{names[1]}_predicted"].tolist() == [(~labeled).tolist()]
    assert np.isnan(after[f"{names[1]}_confidence"][0]).tolist() == labeled.tolist()
    assert not (after[names[0]] != before[names[0]]).sum()
    assert after["note"] == "mine"


def test_mat_with_a_source_and_a_target(run, refused, clusters):
    X, y, _ = clusters
    source = {"X_src": X[:12].T, "Y_src": y[:12, None], "X_tar": X[12:].T}
    savemat("a.mat", source)
    run(f"{LABEL} a.mat -o out.mat")
    assert loadmat("out.mat")["Y_tar"].ravel().tolist() == y[12:].tolist()

    savemat("b.mat", source | {"Y_tar": 3 - y[12:, None]})  # wrong labels, which must not be seen
    assert "--hide-target-labels" in refused(f"{LABEL} b.mat -o out.mat")
    assert "0.0% of the 28 hidden" in run(f"{LABEL} b.mat -o out.mat --hide-target-labels")
    assert loadmat("out.mat")["Y_tar"].ravel().tolist() == y[12:].tolist()


def test_mat_with_a_cell_array_of_labels(run, clusters):
    X, y, labeled = clusters
    names = np.array(["", "cat", "mouse"], dtype=object)
    savemat("a.mat", {"X": X, "species": names[y * labeled]})
    run(f"{LABEL} a.mat --label-column species -o out.mat")
    assert loadmat("out.mat", simplify_cells=True)["species"].tolist() == names[y].tolist()


def test_a_square_matrix_needs_its_orientation():
    X = np.arange(16.0).reshape(4, 4)
    savemat("a.mat", {"X": X, "y": [1, 2, 1, np.nan]})
    with pytest.raises(ValueError, match="--samples-in"):
        read_problem("a.mat")
    problem = read_problem("a.mat", options=Options(samples_in="columns", scale="none"))
    assert problem.X.tolist() == X.T.tolist()


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"X": np.ones((4, 3)), "y": [1, 2]}, "does not fit its 2 labels"),
        ({"X": np.ones((4, 3)), "y": np.eye(4, 2)}, "not a vector of labels"),
        ({"X": np.ones((4, 3)) * 1j, "y": [1, 2, 1, 2]}, "complex"),
        ({"X": np.full((4, 3), np.inf), "y": [1, 2, 1, 2]}, "infinity"),
        ({"A": np.ones((4, 3)), "B": np.ones((4, 3)), "y": [1, 2, 1, 2]}, "--features"),
        ({"X": np.ones((4, 3)), "z": [1, 2, 1, 2]}, "'z' (1 x 4)"),
    ],
)
def test_a_faulty_mat_file_is_named(refused, variables, message):
    savemat("a.mat", variables)
    assert message in refused(f"{LABEL} a.mat -o out.mat")


@pytest.mark.parametrize("version", ["v7", "v7.3"])
@pytest.mark.parametrize("form", [np.array, np.transpose, sparse.csc_array])
def test_mat_keeps_its_version_and_its_objects(run, clusters, version, form):
    X, y, labeled = clusters
    others = {"table": pd.DataFrame({"a": [1.0, 2.0]}), "z": np.array([[1 + 2j, 3j]])}
    content = {"X": form(X), "y": np.where(labeled, y, np.nan)[:, None]}
    matio.save_to_mat("a.mat", others | content, version=version)
    run(f"{LABEL} a.mat -o out.mat")
    after = matio.load_from_mat("out.mat")
    assert after["y"].ravel().tolist() == y.tolist()
    assert (after["table"]["a"].tolist(), after["z"].tolist()) == ([1, 2], [[1 + 2j, 3j]])
    assert Path("out.mat").read_bytes()[124:128] == Path("a.mat").read_bytes()[124:128]
    assert read_problem("out.mat").wanted.tolist() == list(range(12, 40))


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_a_matlab_categorical_declares_its_classes(run, version):
    labels = pd.Categorical(["NA", "na", None])
    matio.save_to_mat("a.mat", {"X": np.array([[1.0], [9], [8]]), "y": labels}, version=version)
    run(f"{LABEL} a.mat -o out.mat")
    assert [cell.item() for cell in matio.load_from_mat("out.mat")["y"].flat] == ["NA", "na", "na"]


@pytest.mark.parametrize(
    "name", ["testfunc_7.4_GLNX86", "test_empty_struct", "testobject_7.4_GLNX86"]
)
def test_a_variable_that_is_not_used_is_copied_unread(run, clusters, name):
    X, y, labeled = clusters
    by_matlab = (Path(scipy.__file__).parent / f"io/matlab/tests/data/{name}.mat").read_bytes()
    savemat("ours.mat", {"X": X, "y": np.where(labeled, y, np.nan)})
    Path("a.mat").write_bytes(Path("ours.mat").read_bytes() + by_matlab[128:])
    run(f"{LABEL} a.mat -o out.mat")
    assert by_matlab[128:] in Path("out.mat").read_bytes()
    assert loadmat("out.mat", variable_names="y")["y"].tolist() == [y.tolist()]


def test_the_oldest_mat_format(run, clusters):
    X, y, labeled = clusters
    savemat("a.mat", {"X": X, "y": np.where(labeled, y, np.nan)}, format="4")
    run(f"{LABEL} a.mat -o out.mat")
    assert loadmat("out.mat")["y"].tolist() == [y.tolist()]


@pytest.mark.parametrize(
    ("name", "file", "n_source", "n_target"),
    [("reuters", "org_vs_people_1", 1237, 1208), ("msrc_voc", "MSRC_vs_VOC", 1269, 1530)],
)
def test_the_papers_own_files(name, file, n_source, n_target):
    need(name)
    problem = read_problem(next(path for path in locate(name) if path.stem == file))
    assert problem.sample_domain.tolist() == [1] * n_source + [-1] * n_target
    assert problem.X.shape[0] == len(problem.y)


def test_npz_keeps_the_labels_type(run, refused, clusters):
    X, y, labeled = clusters
    np.savez("a.npz", X=X, y=np.where(labeled, y, -1).astype(np.int8))
    assert "--unlabeled" in refused(f"{LABEL} a.npz -o out.npz")
    run(f"{LABEL} a.npz -o out.npz --unlabeled -1")
    with np.load("out.npz") as out:
        assert (out["y"].dtype, out["y"].tolist()) == (np.int8, y.tolist())


def test_a_sparse_npz_as_the_target(run, clusters):
    X, y, _ = clusters
    np.savez("a.npz", X=X[:12], y=np.array(["", "a", "longer"])[y[:12]])
    sparse.save_npz("b.npz", sparse.csr_array(X[12:]))
    run(f"{LABEL} a.npz --target b.npz -o out.npz")
    assert sparse.load_npz("out.npz").toarray().tolist() == X[12:].tolist()
    with np.load("out.npz") as out:
        assert out["labels"].tolist() == ["a", "longer"] * 14


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_objects_that_are_not_used_stay_pickled(run):
    np.savez("a.npz", X=np.eye(3, 2), y=[1, 2, np.nan], more=np.array([Trap()]))
    run(f"{LABEL} a.npz -o out.npz")
    assert sorted(np.load("out.npz")) == ["X", "more", "y", "y_confidence", "y_predicted"]
    assert not Path("unpickled").exists()


def test_nothing_is_unpickled(refused):
    np.savez("a.npz", X=np.eye(2), y=np.array([Trap(), Trap()]))
    assert "never unpickled" in refused(f"{LABEL} a.npz -o out.csv")
    for name in ("b.npz", "b.pkl", "b.mat", "b.xlsx", "b.arff", "b.libsvm", "b.csv"):
        Path(name).write_bytes(pickle.dumps(Trap()))
        refused(f"{LABEL} {name} --label-column y -o out.csv")  # which checks for new files


@pytest.mark.parametrize("name", ["a.libsvm", "a.txt", "a"])
def test_libsvm(run, clusters, name):
    X, y, labeled = clusters
    signs = 2 * y - 3
    dump_svmlight_file(X, signs * labeled, name, zero_based=False, comment="mine")
    run(f"{LABEL} {name} --unlabeled 0 -o out.svm")
    X_out, y_out = load_svmlight_file("out.svm")
    np.testing.assert_allclose(X_out.toarray(), X)
    assert y_out.tolist() == signs.tolist()
    lines = Path("out.svm").read_text().splitlines()
    assert lines[:-28] == Path(name).read_text().splitlines()[:-28]
    assert read_problem("out.svm").wanted.tolist() == list(range(12, 40))


def test_libsvm_itself_reads_the_output(run, save):
    save("a.svm", "1 1:1\n2 1:9\n? 1:8\n")
    run(f"{LABEL} a.svm -o out.svm")
    assert svm_read_problem("out.svm") == ([1, 2, 2], [{1: 1}, {1: 9}, {1: 8}])


@pytest.mark.parametrize("name", ["a.svm", "a.txt"])
def test_a_weight_is_not_part_of_a_label(refused, save, name):
    save(name, "1;10.0 1:0.5\n2;3.0 1:0.1\n")
    assert "a label and a weight" in refused(f"{LABEL} {name} -o out.csv")


def test_libsvm_files_share_their_indices(save):
    save("a.svm", "+1 0:1 2:2\r\n-1 2000000000:3\r\n")
    save("b.svm", "? 2:4\n2:5 # no label\n")
    problem = read_problem("a.svm", "b.svm", Options(scale="none"))
    assert problem.X.toarray().tolist() == [[1, 2, 0], [0, 0, 3], [0, 4, 0], [0, 5, 0]]
    assert problem.y.tolist() == ["+1", "-1", None, None]


def test_counts_stay_sparse_unless_asked():
    X = sparse.random_array((30, 50), density=0.1, rng=0)
    savemat("a.mat", {"X": X, "y": np.arange(30) % 2})
    assert np.array_equal(np.sort(read_problem("a.mat").X_scaled.data), np.sort(X.data))
    spread = read_problem("a.mat", options=Options(scale="standard")).X.std(axis=0)
    np.testing.assert_allclose(spread, 1)


def test_a_sparse_column_in_other_units_is_brought_to_size():
    X = np.eye(8, 6) * [1, 1, 2, 2, 3, -500]
    np.savez("a.npz", X=X, y=np.arange(8) % 2)
    problem = read_problem("a.npz")
    assert problem.X.tolist() == X.tolist()
    assert problem.X_scaled.toarray().tolist() == np.sign(X).tolist()


ARFF = """\
% Animals
@RELATION zoo
@ATTRIBUTE 'body mass' INTEGER
@ATTRIBUTE legs {2,4}
@ATTRIBUTE kind {bird,'big cat'}
@DATA
1.50,2,bird
% a comment
90,4,'big cat'
{0 2}
?,4,'big cat'
85,4,?
"""


def test_arff(run, save):
    problem = read_problem(save("a.arff", ARFF), options=Options("kind", scale="none"))
    assert problem.X[:, 0].tolist() == [1.5, 90, 2, 43.5, 85]
    assert problem.X[:, 1:].tolist() == [[0, 1, 0], [0, 0, 1], [0, 1, 0], [1, 0, 1], [0, 0, 1]]
    run(f"{LABEL} a.arff --label-column kind -o out.arff")
    written = Path("out.arff").read_text()
    assert "1.50,2,bird,?,no\n" in written
    assert "85,4,'big cat',1,yes" in written
    rows, _ = arff.loadarff(save("b.arff", written.replace("'big cat'", "cat").replace('"', "'")))
    assert rows["kind_predicted"].tolist() == [b"no"] * 4 + [b"yes"]


@pytest.mark.parametrize("comma", [",", " ", "\t", " , "])
def test_what_an_arff_file_declares_is_kept(run, save, comma):
    head = "@relation r\n@attribute x integer [0,9]\n@attribute gene {?,NA,Red,red}\n"
    rest = "@attribute kind {hid,hId,NA,'?'}\n@data\n"
    rest += "01,NA,hid\n3,Red,hId % why\n6,red,NA\n9,?,'?'\n9,?,?\n"
    save("a.arff", head + rest.replace(",", comma))
    run(f"{LABEL} a.arff --label-column kind -o out.arff")
    assert "9,?,'?',1,yes" in Path("out.arff").read_text()
    for name in ("a.arff", "out.arff"):
        problem = read_problem(name, options=Options("kind"))
        assert problem.y.tolist() == ["hid", "hId", "NA", "?", None]
        assert problem.features["gene"].tolist()[:3] == ["NA", "Red", "red"]
        assert problem.features["x"].tolist() == [1, 3, 6, 9, 9]


@pytest.mark.parametrize(
    ("fault", "message"),
    [("heavy,4", "'heavy' in row 12"), ("85,3", "line 12"), ("85,4,4", "line 12")],
)
def test_a_faulty_arff_file_is_named(refused, save, fault, message):
    save("a.arff", ARFF.replace("85,4", fault))
    assert message in refused(f"{LABEL} a.arff --label-column kind -o out.arff")


def test_a_matrix_and_a_table_of_the_same_numbers_give_the_same_file(run, save, load, clusters):
    X, y, labeled = clusters
    np.savez("a.npz", X=X, y=np.where(labeled, y, np.nan))
    rows = [[*x, label if known else ""] for x, label, known in zip(X, y, labeled, strict=True)]
    save("a.csv", [[1, 2, 3, "y"], *rows])
    for kind in ("npz", "csv"):
        run(f"{LABEL} a.{kind} --label-column y -o {kind}.csv")
    assert [row[3:] for row in load("npz.csv")] == [row[3:] for row in load("csv.csv")]
