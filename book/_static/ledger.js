// Filters for the table on the ledger page. The address holds their state.
document.addEventListener("DOMContentLoaded", () => {
  const table = document.querySelector("#ledger-rows table");
  if (!table) return;

  // "A -> C" and "A→C" are one name, and so are "pin-TSVM" and "PinTSVM".
  const plain = (text) => text.toLowerCase().replace(/\s*(->|→)\s*/g, "→").replace(/[-_]/g, "");
  const rows = [...table.tBodies[0].rows].map((element) => {
    const cells = [...element.cells];
    const noteCell = cells.pop();
    const names = plain([...cells.map((cell) => cell.textContent), element.dataset.names].join(" "));
    const note = noteCell.textContent;
    return { element, noteCell, note, names, everything: `${names} ${plain(note)}` };
  });

  const form = Object.assign(document.createElement("form"), { id: "ledger-filters", autocomplete: "off" });
  const addControl = (text, tag, properties) => {
    const label = document.createElement("label");
    const control = Object.assign(document.createElement(tag), properties);
    label.append(`${text} `, control);
    form.append(label);
    return control;
  };
  const menus = ["paper", "verdict", "calibrated"].map((name) => {
    const menu = addControl(name, "select", { name });
    const values = [...new Set(rows.map((row) => row.element.dataset[name]))].sort();
    menu.append(new Option("all", ""), ...values.map((value) => new Option(value)));
    return menu;
  });
  const search = addControl("search", "input", { name: "search", type: "search", placeholder: "JDA A→C" });
  const count = form.appendChild(document.createElement("output"));

  function filter() {
    const words = plain(search.value).split(/\s+/);
    const chosen = rows.filter((row) =>
      menus.every((menu) => !menu.value || row.element.dataset[menu.name] === menu.value),
    );
    const matching = (field) => chosen.filter((row) => words.every((word) => row[field].includes(word)));
    // Notes mention other rows' methods and tasks, so they are searched only if no name matches.
    const byName = matching("names");
    const shown = new Set(byName.length ? byName : matching("everything"));
    let previous = "";
    for (const row of rows) {
      row.element.hidden = !shown.has(row);
      if (row.element.hidden) continue;
      row.noteCell.textContent = row.note && row.note === previous ? "As for the row above." : row.note;
      previous = row.note;
    }
    count.value = `${shown.size} of ${rows.length} rows`;
  }

  function readAddress() {
    const query = new URLSearchParams(location.search);
    for (const control of [...menus, search]) control.value = query.get(control.name) ?? "";
    for (const menu of menus) menu.selectedIndex = Math.max(menu.selectedIndex, 0);
    filter();
  }

  form.addEventListener("input", (event) => {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    // Typing a word is one step of the history, and not one for each letter.
    const typing = event.target === search;
    const step = typing && history.state?.typing ? "replaceState" : "pushState";
    history[step]({ typing }, "", `?${query}#every-row`);
    filter();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  window.addEventListener("popstate", readAddress);
  window.addEventListener("pageshow", readAddress);
  table.parentElement.before(form);
  readAddress();
});
