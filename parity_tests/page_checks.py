"""What can be found wrong with a built page in Chromium."""

import shutil
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

DESKTOP, PHONE = 1280, 390

CONTENT = """async () => {
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;
  const all = (selector) => [...document.querySelectorAll(selector)];
  all("article details").forEach((box) => (box.open = true));
  const prose = document.querySelector("article").cloneNode(true);
  prose.querySelectorAll("pre, code, .math, mjx-container").forEach((node) => node.remove());
  const figures = all("article img");
  return {
    "TeX error": [
      ...all("mjx-merror, mjx-mtext[style*=red]"),
      ...all(".math").filter((node) => !node.querySelector("mjx-container")),
    ].map((node) => node.outerHTML.slice(0, 200))
      .concat(prose.textContent.match(/\\$[^$\\n]*[\\\\^_][^$\\n]*\\$|\\\\begin\\{/g) ?? []),
    "broken image": all("img").filter((image) => !image.naturalWidth).map((image) => image.src),
    "no alt text": figures.flatMap(({alt}, i) => (alt.includes(" ") ? [] : `figure ${i + 1}`)),
    "cannot be enlarged": figures.filter((image) => !image.closest("button")).map((i) => i.alt),
    links: all("a[href]").map((link) => link.href),
  };
}"""

LAYOUT = """async (mayScroll) => {
  for (let i = 0; i < 4; i++) await new Promise(requestAnimationFrame);
  const excess = (node) => node.scrollWidth - node.clientWidth;
  const words = (node) => node.textContent.trim().replace(/\\s+/g, " ").slice(0, 60);
  const name = (node) => `${excess(node)} px of "${words(node)}"`;
  const wide = [...document.querySelectorAll("article :is(div, table, div.math > *)")].filter(
    (node) => excess(node) > 2 && getComputedStyle(node).overflowX !== "visible" &&
      (node.matches(".math, .math > *, table") || node.querySelector("table")),
  );
  const announced = (node) => node.previousElementSibling?.matches(".scroll-hint:not([hidden])");
  const first = (node) => node.querySelector("tbody tr > *");
  return {
    cut: wide.filter((node) => !(mayScroll && announced(node))).map(name),
    "first column scrolls away": wide
      .filter((node) => first(node) && getComputedStyle(first(node)).position !== "sticky")
      .map(name),
    "wider than the screen": [document.documentElement, document.querySelector("article")]
      .filter((node) => excess(node) > 2).map((node) => `${excess(node)} px`),
  };
}"""


def launch(playwright):
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, "Put Chromium on the PATH."
    options = ["--disable-quic", "--disable-background-networking"]
    return playwright.chromium.launch(executable_path=path, args=options)


@cache
def _text(file):
    return file.read_text("utf-8")


def _is_broken(address):
    link = urlsplit(address)
    target = Path(url2pathname(link.path))
    return link.scheme == "file" and not (
        target.is_file()
        and (not link.fragment or f'id="{unquote(link.fragment)}"' in _text(target))
    )


def survey(browser, file):
    """Load a page, open all that is folded, and list its faults on a desktop and on a phone."""
    page, faults = browser.new_page(viewport={"width": DESKTOP, "height": 800}), []

    def refuse(route):
        faults.append(f"remote request: {route.request.url}")
        route.abort()

    def note_error(message):
        if message.type == "error":
            faults.append(f"console error: {message.text}")

    page.route(lambda url: not url.startswith(("file:", "data:")), refuse)
    page.on("requestfailed", lambda request: faults.append(f"failed request: {request.url}"))
    page.on("console", note_error)
    page.on("pageerror", lambda error: faults.append(f"console error: {error.message}"))
    page.goto(file.as_uri())
    found = page.evaluate(CONTENT)
    found["broken link"] = filter(_is_broken, set(found.pop("links")))
    faults += [f"{kind}: {case}" for kind, cases in found.items() for case in cases]
    for width in (DESKTOP, PHONE):
        page.set_viewport_size({"width": width, "height": 800})
        found = page.evaluate(LAYOUT, width == PHONE)
        faults += [f"{kind}: at {width} px, {case}" for kind in found for case in found[kind]]
    page.close()
    return faults
