"""The built book, in Chromium. Run `make book` first, then `make check-book`."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from chapter_checks import rerun_faults, source_faults
from page_checks import launch, survey
from transduct.experiments.ledger import ledger

pytestmark = pytest.mark.book

ROOT = Path(__file__).resolve().parents[2]
SITE = ROOT / "_build" / "html"
CHAPTERS = sorted(path.relative_to(ROOT).with_suffix("") for path in ROOT.glob("book/**/*.md"))
CHAPTERS = [chapter for chapter in CHAPTERS if ".ipynb_checkpoints" not in chapter.parts]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.mark.parametrize("chapter", CHAPTERS, ids=str)
def test_source(chapter):
    assert source_faults(ROOT / f"{chapter}.md") == []


@pytest.mark.parametrize(
    ("cells", "faulty"),
    [
        (["X = 1", "print(X)", "X = 2"], True),
        (["X = 1", "X = 2", "print(X)"], True),
        (["X = 1", "X = X + 1"], True),
        (["X = 1", "X += 1"], True),
        (["X = 1", "def f():\n    return X", "for X in []: pass"], True),
        (["X = 1", "print(X)", "del X"], True),
        (["X = [1]", "print(X)", "X[0] = 2"], True),
        (["folder = 1", "folder.cleanup()"], True),
        (["ax = 1\nprint(ax)", "ax = 2\nprint(ax)"], False),
        (["X = 1", "print([X for X in []])", "print(X)"], False),
        (["import os", "print(os)", "import os"], False),
    ],
)
def test_the_check_of_running_again(cells, faulty):
    text = "".join(f"```{{code-cell}}\n:tags: [a]\n{cell}\n```\n\n" for cell in cells)
    assert bool(rerun_faults(text)) == faulty


@pytest.mark.parametrize("chapter", CHAPTERS, ids=str)
def test_page(browser, chapter):
    assert survey(browser, SITE / f"{chapter}.html") == []


def test_the_survey_notices_each_fault(browser, tmp_path):
    spoiled = tmp_path / "page.html"
    spoiled.write_text(
        '<article><mjx-merror></mjx-merror><a href="gone.html">a</a><img src="gone.png">'
        '<script src="http://127.0.0.1:9/a.js"></script><p style="width: 900px">a</p>'
        '<div style="overflow: auto"><table width="2000"><tr><td>a</td></tr></table></div>'
        "<script>undeclared()</script></article>"
    )
    kinds = {fault.partition(":")[0] for fault in survey(browser, spoiled)}
    assert kinds >= {"TeX error", "broken link", "broken image", "remote request"}
    assert kinds >= {"wider than the screen", "cut", "first column scrolls away", "console error"}
    assert kinds >= {"no alt text", "cannot be enlarged"}


def test_the_pages_of_the_api_that_have_equations(browser):
    files = SITE.glob("book/reference/api/*.html")
    files = [file for file in files if '<div class="math' in file.read_text("utf-8")]
    faults = [f"{file.stem}: {fault}" for file in files for fault in survey(browser, file)]
    assert files and faults == []


def test_every_public_name_has_a_page_with_its_source_chapter_and_example():
    index = (SITE / "book/reference/api.html").read_text("utf-8")
    names = re.findall(r'<span id="(transduct\.[\w.]+)">', index)
    assert len(names) > 100
    for name in names:
        text = (SITE / f"book/reference/api/{name}.html").read_text("utf-8")
        assert f'id="{name}"' in text and 'id="example"' in text and "Chapter: <a" in text
        assert "[source]" in text or name.endswith("MATLAB_FILES"), name


def test_a_link_into_the_index_leads_to_the_page_of_a_method(browser):
    page = browser.new_page()
    page.goto((SITE / "book/reference/api.html").as_uri() + "#transduct.baselines.TCA.transform")
    page.wait_for_url("**/transduct.baselines.TCA.html#transduct.baselines.TCA.transform")
    assert page.locator('[id="transduct.baselines.TCA.transform"]').count() == 1


def test_a_figure_can_be_enlarged_on_a_phone(browser):
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((SITE / "book/foundations/svm_dual.html").as_uri())
    page.locator("button.enlarge").first.click()
    assert page.locator("dialog.enlarged img").bounding_box()["width"] > 2 * 390
    page.keyboard.press("Escape")
    page.locator("dialog.enlarged").wait_for(state="detached")


LEDGER = (SITE / "book/reference/ledger.html").as_uri()
SHOWN = "#ledger-rows tbody tr:not([hidden])"


def test_the_ledgers_filters_live_in_the_address(browser):
    page, rows = browser.new_page(), ledger("yang2025")
    page.goto(LEDGER)
    page.select_option("select[name=paper]", "yang2025")
    page.select_option("select[name=verdict]", "below")
    page.reload()
    assert page.locator(SHOWN).count() == len(rows.query("verdict == 'below'")) > 0
    page.go_back()
    page.wait_for_function(f"document.querySelectorAll('{SHOWN}').length == {len(rows)}")
    assert page.input_value("select[name=verdict]") == ""
    page.select_option("select[name=calibrated]", "yes")
    assert page.locator(SHOWN).count() == len(rows.query("calibrated and runs > 0")) > 0


def test_the_ledger_is_searched_by_the_names_that_chapters_use(browser):
    page, rows = browser.new_page(), ledger()
    page.goto(LEDGER)
    for typed, column, recorded in [
        ("A→C", "task", "A->C"),
        ("A -> C", "task", "A->C"),
        ("PinTSVM", "method", "pin-?TSVM"),
        ("HarmonicFunction", "method", "harmonic"),
    ]:
        page.fill("#ledger-filters input", typed)
        expected = rows[column].str.contains(recorded, case=False).sum()
        assert len(rows) / 2 > page.locator(SHOWN).count() >= expected > 0


def test_the_ledger_prints_whole(browser):
    page = browser.new_page()
    page.goto(LEDGER)
    page.emulate_media(media="print")
    assert page.locator(SHOWN).count() == len(ledger())
    assert page.locator("#ledger-rows").evaluate("box => box.scrollHeight <= box.clientHeight + 1")


def download(chapter):
    return f"_sources/{'_'.join(Path(chapter).parts[1:])}.ipynb"


@pytest.mark.parametrize("chapter", CHAPTERS, ids=str)
def test_a_chapter_with_code_downloads_as_a_notebook_whose_links_work(chapter):
    has_code = "{code-cell}" in (ROOT / f"{chapter}.md").read_text("utf-8")
    assert (download(chapter) in (SITE / f"{chapter}.html").read_text("utf-8")) == has_code
    if has_code:
        prose = ""
        for cell in json.loads((SITE / download(chapter)).read_text("utf-8"))["cells"]:
            prose += "".join(cell["source"]) if cell["cell_type"] == "markdown" else ""
            for output in cell.get("outputs", []):
                prose += "".join(output.get("data", {}).get("text/markdown", ""))
        links = set(re.findall(r"\]\((?!https?:)([^)\s]*[#./][^)\s]*)\)", prose))
        assert links <= {f"#{label}" for label in re.findall(r'<a id="(.+?)">', prose)}
        assert "```{" not in prose


@pytest.mark.parametrize("chapter", ["quickstart", "yang2025/experiments", "azimifar/method"])
def test_a_downloaded_notebook_runs_from_another_folder(chapter, tmp_path):
    copy = Path(shutil.copy(SITE / download(f"book/{chapter}"), tmp_path))
    command = [sys.executable, "-m", "jupyter", "execute", "--output=ran", copy.name]
    subprocess.run(command, cwd=tmp_path, check=True)
    cells = json.loads((tmp_path / "ran.ipynb").read_text("utf-8"))["cells"]
    assert any(cell.get("outputs") for cell in cells)
