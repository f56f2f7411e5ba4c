// Sorts the table of students by the header that is clicked. Back brings back the same order.
(() => {
  const table = document.getElementById("class");
  const headers = [...table.tHead.rows[0].cells];
  const compareNumbers = (a, b) => parseFloat(a) - parseFloat(b);
  const compareTexts = new Intl.Collator(undefined, {numeric: true}).compare;

  function sort(column, direction) {
    for (const header of headers) header.ariaSort = null;
    headers[column].ariaSort = direction;
    const sign = direction === "ascending" ? 1 : -1;
    const isNumber = headers[column].classList.contains("n");
    const compare = isNumber ? compareNumbers : compareTexts;
    const rows = [...table.tBodies[0].rows].map(row => ({row, text: row.cells[column].textContent.trim()}));
    // An unknown score is not a low one: it goes last either way.
    const known = rows.filter(each => each.text);
    const unknown = rows.filter(each => !each.text);
    known.sort((a, b) => sign * compare(a.text, b.text));
    table.tBodies[0].replaceChildren();  // moving rows within a large table is slow
    table.tBodies[0].append(...[...known, ...unknown].map(each => each.row));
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
