// Say when an equation or a table scrolls, and let a figure be enlarged.

function markScrolling(box) {
  const hint = Object.assign(document.createElement("div"), {
    className: "scroll-hint",
    textContent: "scroll sideways for more →",
    hidden: true,
  });
  box.before(hint);
  const update = () => {
    hint.hidden = box.scrollWidth <= box.clientWidth + 2;
    box.classList.toggle("scrolls", !hint.hidden);
    if (!hint.hidden) box.tabIndex = 0;
    // Under a cell that spans several rows, a row's first cell is not in the first column.
    const firsts = [...box.querySelectorAll("tr > :first-child")];
    const edge = firsts[0]?.getBoundingClientRect().left;
    for (const cell of firsts) {
      if (cell.getBoundingClientRect().left <= edge + 1) cell.classList.add("first-column");
    }
  };
  new ResizeObserver(() => requestAnimationFrame(update)).observe(box);
  window.MathJax?.startup?.promise?.then(update);
  document.fonts.addEventListener("loadingdone", update);
}

function enlarge(image) {
  const dialog = Object.assign(document.createElement("dialog"), { className: "enlarged" });
  const close = Object.assign(document.createElement("button"), { textContent: "Close" });
  dialog.append(close, Object.assign(new Image(), { src: image.src, alt: image.alt }));
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

window.addEventListener("load", () => {
  const boxes = "div.math, .scroller, table.table, .pst-scrollable-table-container";
  document.querySelectorAll(`article :is(${boxes})`).forEach(markScrolling);
  for (const image of document.querySelectorAll("article .cell_output img")) {
    const button = Object.assign(document.createElement("button"), {
      className: "enlarge",
      title: "Enlarge this figure",
    });
    image.replaceWith(button);
    button.append(image);
    button.addEventListener("click", () => enlarge(image));
  }
});

// A link to a name on the index of the API, or to one of its methods, leads to that name's page.
function followName() {
  const wanted = decodeURIComponent(location.hash.slice(1));
  if (!location.pathname.endsWith("/api.html") || !wanted.startsWith("transduct.")) return;
  const owner = wanted.slice(0, wanted.lastIndexOf("."));
  const entry = document.getElementById(wanted) ?? document.getElementById(owner);
  if (entry) location.replace(`api/${entry.id}.html#${wanted}`);
}
document.addEventListener("DOMContentLoaded", followName);
window.addEventListener("hashchange", followName);
