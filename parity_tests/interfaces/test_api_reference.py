"""Every public name has a chapter, an example that runs, and a description of each parameter."""

import doctest
import importlib.util
import sys
from pathlib import Path

import pytest

from transduct.baselines import JDA, TCA, RampTSVM
from transduct.datasets import status

BOOK = Path(__file__).resolve().parents[2] / "book"
sys.path.append(str(BOOK / "_ext"))
api = importlib.import_module("public_names")

NEED_TORCH = ("DDC", "DLID", "cnn_labels")


def test_every_package_with_public_names_is_in_the_reference():
    source = BOOK.parent / "reference"
    for file in source.glob("transduct/**/__init__.py"):
        if "__all__" in file.read_text("utf-8"):
            package = importlib.import_module(".".join(file.parent.relative_to(source).parts))
            for name in package.__all__:
                thing = getattr(package, name)
                assert any(thing is other for other in api.public_names().values()), name


def test_examples_and_public_names_match():
    assert set(api.notes()) - {"shared", "data"} == set(api.public_names()), "See book/_api."


@pytest.mark.parametrize("name", api.public_names())
def test_every_parameter_is_described(name):
    items = api.parameters(api.public_names()[name], name)
    assert [item.names for item in items if not item.text] == []


@pytest.mark.parametrize("name", api.public_names())
def test_example(name, tmp_path, monkeypatch):
    note = api.notes()[name]
    assert (BOOK / f"{note['chapter']}.md").is_file()
    if name.endswith(NEED_TORCH):
        pytest.importorskip("torch")
    if "needs" in note and status(note["needs"]) == "absent":
        pytest.skip(f"The data set {note['needs']} is absent.")
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(api.example(name), {}, name, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


def test_a_deferred_parameter_is_given_in_full():
    assert api.look_up(JDA, "Parameters", "lam").text == api.look_up(TCA, "Parameters", "lam").text
    assert "push" in api.look_up(RampTSVM, "Parameters", "s").text


def test_an_undescribed_parameter_is_noticed():
    def sketch(radius):
        """Draw a circle."""

    assert api.parameters(sketch, "sketch") == [api.Item(("radius",), "", "")]
