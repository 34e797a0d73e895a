// The marking page. `job` is what there is to mark, and `work` is what the marker has done.
// The only HTML that is put in the page comes from `job`, where Python has made it safe.

const element = (id) => document.getElementById(id);
const job = JSON.parse(element("job").textContent);
const STORAGE_KEY = `${job.format}/${job.course}/${job.assignment}/${job.number}`;
const ITEM_KEYS = "123456789";
const COMMENT_KEYS = "QWERTYUOP";
const NO_CREDIT = { id: "no credit", text: "No credit", worth: 0 };
const SMALLEST_TYPE = 11;

// Every answer on the page, in order, with its question.
const queue = job.questions.flatMap((question) =>
  question.answers.map((answer) => ({ question, answer })),
);
const figures = [];
const DRAFT_KEY = `${STORAGE_KEY}/draft`;
let isMouseDown = false;
let isRedrawPending = false;
let work = storedWork();
let position = Math.max(0, queue.findIndex((place) => !isMarked(place)));

// ---- The marker's work

const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

function storedWork() {
  try {
    const stored = JSON.parse(localStorage.getItem(STORAGE_KEY));
    if (stored) return stored;
  } catch {
    // The browser keeps nothing for this page. `keep` says so.
  }
  return { marker: null, changed: 0, saved: 0, sheets: {} };
}

// A question's items and comments, and for each answer the ids of those that it was given.
function sheetOf(question) {
  const name = `${question.key}/${question.points}`;
  const sheet = (work.sheets[name] ??= { points: question.points, items: [], comments: [], chosen: {} });
  const guide = question.items.map(({ text, worth }) => ({ id: text, text, worth }));
  addMissing(sheet.items, guide);
  return sheet;
}

function addMissing(rows, others) {
  rows.push(...others.filter((other) => !rows.some((row) => row.id === other.id)));
}

// Returns what an answer has been given, or null if it has no item yet.
function markOf(sheet, answerId) {
  const isChosen = (row) => sheet.chosen[answerId]?.includes(row.id);
  const items = [...sheet.items, NO_CREDIT].filter(isChosen);
  if (items.length === 0) return null;
  const total = items.reduce((sum, item) => sum + item.worth, 0);
  return {
    score: Number(Math.min(Math.max(total, 0), sheet.points).toFixed(6)),
    comment: sheet.comments.filter(isChosen).map((comment) => comment.text).join("\n\n"),
    worths: Object.fromEntries(items.map((item) => [item.text, item.worth])),
  };
}

function isMarked({ question, answer }) {
  return markOf(sheetOf(question), answer.id) !== null;
}

function keep() {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(work));
  } catch {
    warn("This browser is not keeping your progress. Press Save marks before you close the page.");
  }
  showMarks();
}

// Runs `edit` on the current sheet and the current answer's choices, and keeps the result.
function change(edit) {
  const { question, answer } = queue[position];
  const sheet = sheetOf(question);
  const chosen = new Set(sheet.chosen[answer.id]);
  edit(sheet, chosen);
  sheet.chosen[answer.id] = [...chosen];
  work.marker ??= newId();
  work.changed = Math.max(Date.now(), work.changed + 1); // Even if the clock is put back.
  keep();
}

function toggle(row) {
  if (!row) return;
  change((sheet, chosen) => {
    if (chosen.delete(row.id)) return;
    if (row === NO_CREDIT) sheet.items.forEach((item) => chosen.delete(item.id));
    if (sheet.items.includes(row)) chosen.delete(NO_CREDIT.id);
    chosen.add(row.id);
  });
}

// Chooses the items that are worth most, until they add up to the question's points.
function giveFullMarks() {
  change((sheet, chosen) => {
    [...sheet.items, NO_CREDIT].forEach((item) => chosen.delete(item.id));
    let total = 0;
    for (const item of [...sheet.items].sort((a, b) => b.worth - a.worth)) {
      if (total < sheet.points - 1e-6 && item.worth > 0) {
        chosen.add(item.id);
        total += item.worth;
      }
    }
    if (total < sheet.points - 1e-6) {
      addMissing(sheet.items, [{ id: "full marks", text: "Full marks", worth: sheet.points }]);
      chosen.add("full marks");
    }
  });
}

// Gives the current answer a new item or comment, or the old one that has the same text.
function addRow(kind, text) {
  change((sheet, chosen) => {
    let row = sheet[kind].find((known) => known.text === text);
    if (!row) {
      row = { id: newId(), text, worth: 0 };
      sheet[kind].push(row);
    }
    if (kind === "items") chosen.delete(NO_CREDIT.id);
    chosen.add(row.id);
  });
}

// Stores the unfinished text in `field`, so that closing the page does not lose it.
function storeDraft(field) {
  const draft = { answerId: queue[position].answer.id, fieldId: field.id, text: field.value };
  try {
    if (draft.text) localStorage.setItem(DRAFT_KEY, JSON.stringify(draft));
    else localStorage.removeItem(DRAFT_KEY);
  } catch {
    // Storage is unavailable, which `keep` reports.
  }
}

function restoreDraft() {
  try {
    const draft = JSON.parse(localStorage.getItem(DRAFT_KEY));
    const index = queue.findIndex(({ answer }) => answer.id === draft?.answerId);
    if (index < 0) return;
    goTo(index);
    element(draft.fieldId).value = draft.text;
    element(draft.fieldId).focus();
  } catch {
    // Storage is unavailable, so there is no draft.
  }
}

// ---- Files

function save() {
  const marks = {};
  for (const sheet of Object.values(work.sheets)) {
    for (const answerId of Object.keys(sheet.chosen)) {
      const mark = markOf(sheet, answerId);
      if (mark) marks[answerId] = mark;
    }
  }
  work.marker ??= newId();
  work.saved = work.changed;
  const { format, course, assignment, number } = job;
  const content = { format, course, assignment, number, ...work, marks };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(content)], { type: "application/json" }));
  link.download = `${assignment}-marks-${number}.json`;
  link.click();
  keep();
}

// Takes over a file's marks. Where the page and the file both have one, the newer is kept.
async function open(file) {
  const combined = structuredClone(work);
  try {
    const saved = JSON.parse(await file.text());
    if (["format", "course", "assignment"].some((field) => saved[field] !== job[field])) {
      throw new Error("It belongs elsewhere.");
    }
    const [older, newer] = saved.changed > work.changed ? [combined, saved] : [saved, combined];
    for (const [name, old] of Object.entries(older.sheets)) {
      const sheet = (newer.sheets[name] ??= old);
      addMissing(sheet.items, old.items);
      addMissing(sheet.comments, old.comments);
      sheet.chosen = { ...old.chosen, ...sheet.chosen };
    }
    // A damaged sheet fails here, before it has replaced anything.
    for (const sheet of Object.values(newer.sheets)) {
      Object.keys(sheet.chosen).forEach((answerId) => markOf(sheet, answerId));
    }
    const changed = Math.max(Date.now(), newer.changed + 1);
    // Whoever carries on from their own page's file is the same marker, and replaces that file.
    const marker = work.marker ?? (saved.number === job.number ? saved.marker : null);
    work = { marker, changed, saved: work.saved, sheets: newer.sheets };
  } catch {
    warn(`${file.name} is damaged, or is not a file of marks for this assignment. Nothing has changed.`);
    return;
  }
  warn("");
  keep();
}

// ---- Drawing

function warn(text) {
  element("warning").textContent = text;
  element("warning").hidden = !text;
}

function showAnswer() {
  const { question, answer } = queue[position];
  const number = question.answers.indexOf(answer) + 1;
  const shared = answer.students > 1 ? `, given by ${answer.students} students` : "";
  element("position").textContent = `Answer ${number} of ${question.answers.length}${shared}`;
  element("questions").value = question.key;
  element("question").innerHTML = question.html;
  element("model").innerHTML = question.model;
  element("answer").innerHTML = answer.html;
  element("results").replaceChildren(...answer.results.map(resultFigure));
}

// Pictures are slow to read, so each is read once.
function resultFigure(index) {
  figures[index] ??= document.createRange().createContextualFragment(job.results[index]).firstChild;
  return figures[index];
}

function showMarks() {
  // Pressing the mouse applies a field. Replacing or moving the pressed row would cancel its click.
  isRedrawPending = isMouseDown;
  if (isRedrawPending) return;
  const focusIndex = [...element("items").querySelectorAll("input")].indexOf(document.activeElement);
  const { question, answer } = queue[position];
  const sheet = sheetOf(question);
  const mark = markOf(sheet, answer.id);
  element("score").textContent = mark ? `${mark.score} / ${question.points}` : "Not marked";
  element("items").replaceChildren(
    ...sheet.items.map((item, index) => itemRow(item, ITEM_KEYS[index])),
    choiceRow(NO_CREDIT, "0"),
  );
  element("comments").replaceChildren(
    ...sheet.comments.map((comment, index) => commentRow(comment, COMMENT_KEYS[index])),
  );
  element("items").querySelectorAll("input")[focusIndex]?.select();
  showProgress();
  fit();
}

function showProgress() {
  let marked = 0;
  for (const question of job.questions) {
    const sheet = sheetOf(question);
    marked += question.answers.filter((answer) => markOf(sheet, answer.id)).length;
  }
  const unsaved = work.saved < work.changed;
  let status = `${marked} of ${queue.length} marked`;
  if (marked === queue.length) {
    status += unsaved ? ". Now save the marks." : ". The saved file is ready for kmeans-lab report.";
  }
  element("status").textContent = status;
  element("progress").value = marked / queue.length;
  element("save").classList.toggle("due", unsaved && marked === queue.length);
}

function choiceRow(row, key) {
  const { question, answer } = queue[position];
  const line = element("row").content.firstElementChild.cloneNode(true);
  const button = line.querySelector("button");
  const fromGuide = question.items.find((item) => item.text === row.id);
  if (fromGuide) line.querySelector("div").innerHTML = fromGuide.html;
  else line.querySelector("div").textContent = row.text;
  line.querySelector("kbd").textContent = key ?? "";
  button.setAttribute("aria-checked", Boolean(sheetOf(question).chosen[answer.id]?.includes(row.id)));
  button.onclick = () => toggle(row);
  return line;
}

function itemRow(item, key) {
  const line = choiceRow(item, key);
  const field = Object.assign(document.createElement("input"), { type: "number", step: "any" });
  field.defaultValue = item.worth;
  field.setAttribute("aria-label", `Worth of item ${key ?? item.text}`);
  field.onchange = () => {
    const worth = field.valueAsNumber;
    if (worth === item.worth) return;
    if (Number.isFinite(worth)) change(() => (item.worth = worth));
    else field.value = item.worth;
  };
  line.append(field);
  return line;
}

function commentRow(comment, key) {
  const line = choiceRow(comment, key);
  const button = Object.assign(document.createElement("button"), { textContent: "Edit" });
  button.onclick = () => {
    const text = prompt("Reword this comment for everyone who has it:", comment.text)?.trim();
    if (text) change(() => (comment.text = text));
  };
  line.append(button);
  return line;
}

// Shrinks the type of each column until it needs no scrolling, as far as it stays readable.
function fit() {
  for (const column of [element("work"), element("guide")]) {
    column.style.fontSize = "";
    let size = parseFloat(getComputedStyle(column).fontSize);
    while (column.scrollHeight > column.clientHeight && size > SMALLEST_TYPE) {
      size -= 1;
      column.style.fontSize = `${size}px`;
    }
  }
}

// ---- Keys and buttons

function goTo(index) {
  position = Math.min(Math.max(index, 0), queue.length - 1);
  showAnswer();
  showMarks();
  element("work").scrollTop = 0;
}

function goToNextUnmarked() {
  const later = queue.findIndex((place, index) => index > position && !isMarked(place));
  const next = later >= 0 ? later : queue.findIndex((place) => !isMarked(place));
  goTo(next >= 0 ? next : position + 1);
}

function actionFor(event) {
  const sheet = sheetOf(queue[position].question);
  // By its place on the keyboard, since some layouts need Shift for a digit.
  const digit = /^Digit(\d)$/.exec(event.code)?.[1];
  const key = digit ?? event.key.toUpperCase();
  if (key === "0") return () => toggle(NO_CREDIT);
  if (ITEM_KEYS.includes(key)) return () => toggle(sheet.items[ITEM_KEYS.indexOf(key)]);
  if (COMMENT_KEYS.includes(key)) return () => toggle(sheet.comments[COMMENT_KEYS.indexOf(key)]);
  return {
    F: giveFullMarks,
    C: () => element("new-comment").focus(),
    I: () => element("new-item").focus(),
    S: save,
    ENTER: goToNextUnmarked,
    ARROWRIGHT: () => goTo(position + 1),
    ARROWLEFT: () => goTo(position - 1),
  }[key];
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input")) {
    // Leaving a field is what applies it, so Escape first restores its value.
    if (event.key === "Escape") event.target.value = event.target.defaultValue;
    if (event.key === "Enter" || event.key === "Escape") event.target.blur();
    return;
  }
  if (event.key === "Enter" && event.target.matches("button:focus-visible")) return;
  const action = actionFor(event);
  if (action) {
    event.preventDefault();
    if (!event.repeat || event.key.startsWith("Arrow")) action();
  }
});

addEventListener("click", ({ target }) => {
  target.closest("button")?.blur(); // So that Enter moves on, and does not press it again.
  if (target.matches("#work img")) target.classList.toggle("large");
});

function releaseMouse() {
  isMouseDown = false;
  if (isRedrawPending) setTimeout(() => isRedrawPending && showMarks()); // After the click event.
}

addEventListener("mousedown", ({ target }) => (isMouseDown = !target.closest("select")), true);
// A context menu or a drag ends without a mouseup event.
for (const type of ["mouseup", "contextmenu", "dragend", "keydown"]) {
  addEventListener(type, releaseMouse, true);
}

// Another tab has the same page open.
addEventListener("storage", (event) => {
  if (event.key === STORAGE_KEY && event.newValue) {
    work = storedWork();
    showMarks();
  }
});
// A private window discards its storage, and a page cannot detect one.
addEventListener("beforeunload", (event) => {
  if (work.saved < work.changed) event.preventDefault();
});
addEventListener("resize", fit);
element("work").addEventListener("load", fit, true); // A picture has found its size.

for (const kind of ["item", "comment"]) {
  const field = element(`new-${kind}`);
  field.oninput = () => storeDraft(field);
  field.onblur = () => {
    const text = field.value.trim();
    if (text && !document.hasFocus()) return;
    field.value = "";
    storeDraft(field);
    if (!text) return;
    addRow(`${kind}s`, text);
    if (kind === "item" && !isMouseDown) [...element("items").querySelectorAll("input")].at(-1).select();
  };
}
for (const { key, title } of job.questions) element("questions").add(new Option(title, key));
element("questions").onchange = ({ target }) => {
  target.blur();
  goTo(queue.findIndex(({ question }) => question.key === target.value));
};
element("file").onchange = async ({ target }) => {
  await open(target.files[0]);
  target.value = "";
};
element("open").onclick = () => element("file").click();
element("save").onclick = save;
element("back").onclick = () => goTo(position - 1);
element("forward").onclick = () => goTo(position + 1);
element("full").onclick = giveFullMarks;
element("next").onclick = goToNextUnmarked;
goTo(position);
restoreDraft();
