// Sorts the class report's table of students by the column whose heading is clicked.

const collator = new Intl.Collator(undefined, { numeric: true });

/**
 * Compare two cells by their `data-value` if they have one, and otherwise by their text.
 * @param {HTMLElement} first
 * @param {HTMLElement} second
 */
function compareCells(first, second) {
  if (first.dataset.value !== undefined) {
    return Number(first.dataset.value) - Number(second.dataset.value);
  }
  return collator.compare(first.textContent, second.textContent);
}

/**
 * Sort `body` by the column of `heading`: ascending, or descending if it is ascending already.
 * @param {HTMLTableSectionElement} body
 * @param {HTMLTableCellElement} heading
 */
function sortRows(body, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of document.querySelectorAll("#students [aria-sort]")) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const index = heading.cellIndex;
  const rows = [...body.rows];
  rows.sort((first, second) => sign * compareCells(first.cells[index], second.cells[index]));
  body.replaceChildren(...rows);
}

const table = document.getElementById("students");
if (table instanceof HTMLTableElement) {
  for (const heading of table.rows[0].cells) {
    heading.onclick = () => sortRows(table.tBodies[0], heading);
  }
}
