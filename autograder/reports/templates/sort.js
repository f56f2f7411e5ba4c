// Sorts the table of students by the header that is clicked. Back brings back the same order.
(() => {
  const table = document.getElementById("class");
  const headers = [...table.tHead.rows[0].cells];

  function sort(column, direction) {
    for (const header of headers) header.ariaSort = null;
    headers[column].ariaSort = direction;
    const sign = direction === "ascending" ? 1 : -1;
    const isNumber = headers[column].classList.contains("n");
    const order = isNumber ? (a, b) => parseFloat(a) - parseFloat(b) : new Intl.Collator(undefined, {numeric: true}).compare;
    const rows = [...table.tBodies[0].rows].map(row => ({row, text: row.cells[column].textContent.trim()}));
    // An unknown score is not a low one: it goes last either way.
    rows.sort((a, b) => !a.text - !b.text || sign * order(a.text, b.text));
    table.tBodies[0].replaceChildren();  // moving rows within a large table is slow
    table.tBodies[0].append(...rows.map(each => each.row));
  }

  table.tHead.addEventListener("click", event => {
    const header = event.target.closest("th");
    if (!header) return;
    const sorted = [header.cellIndex, header.ariaSort === "ascending" ? "descending" : "ascending"];
    sort(...sorted);
    history.replaceState({...history.state, sorted}, "");
  });
  const [column, direction] = history.state?.sorted ?? [];
  if (headers[column]) sort(column, direction);
})();
