// Shows the page that Python made, moves between its boxes, and sends what is typed to be judged.

const SILENCE_MS = 3000;
const KEYS_HELP = "Enter checks a box and moves on. Write ? in a box to see its working.";
const SILENCE_HELP = "Waiting for Python. If the kernel has restarted, run this cell again.";

function render({ model, el, signal }) {
  el.innerHTML = `
    <div class="kmeans-practice" role="group" aria-label="K-means by hand" tabindex="-1"
         data-lm-suppress-shortcuts="true">
      <div class="picture"></div>
      <div class="work">
        <div class="sheet"></div>
        <p class="hint" role="status"></p>
        <div class="buttons">
          <button type="button" value="new">New problem</button>
          <button type="button" value="solution">Show the solution</button>
          <button type="button" value="stepper">Open in the stepper</button>
          <span class="seed"></span>
        </div>
      </div>
    </div>`;
  const root = el.firstElementChild;
  const part = (name) => root.querySelector(`.${name}`);
  const boxes = () => [...root.querySelectorAll("input")];
  let page = {};
  let justEntered = null; // The box in which the last key was pressed, if that was Enter.
  let unansweredSince = null; // When the oldest message that Python has not answered was sent.

  function say(text, isHint = false) {
    if (part("hint").textContent !== text) part("hint").textContent = text;
    part("hint").classList.toggle("given", isHint);
  }

  function send(message) {
    unansweredSince ??= Date.now();
    setTimeout(annotate, SILENCE_MS + 100);
    model.send({ ...message, seed: page.seed });
  }

  function submit(box) {
    if (box.value === (box.dataset.sent ?? "")) return;
    box.dataset.sent = box.value;
    send({ action: "enter", blank: box.name, text: box.value });
  }

  function focusOn(box) {
    box?.focus();
    box?.select();
  }

  /** Show Python's verdicts, and the hint and the guide lines that go with the focused box. */
  function annotate() {
    for (const box of boxes()) {
      const entry = page.entries[box.name];
      const isJudged = entry?.text && entry.text === box.value.trim();
      box.classList.toggle("right", Boolean(isJudged && entry.right));
      box.setAttribute("aria-invalid", Boolean(isJudged && !entry.right));
    }
    const focused = root.querySelector("input:focus")?.name;
    for (const guide of root.querySelectorAll(".guide")) {
      guide.classList.toggle("shown", guide.dataset.blank === focused);
    }
    const name = [focused, page.judged].find((name) => page.entries[name]?.hint);
    const box = boxes().find((box) => box.name === name);
    if (unansweredSince && Date.now() - unansweredSince > SILENCE_MS) say(SILENCE_HELP, true);
    else if (box) say(`${box.getAttribute("aria-label")}: ${page.entries[name].hint}`, true);
    else say(page.ended ? "" : KEYS_HELP);
  }

  function draw() {
    unansweredSince = null;
    const before = page;
    page = model.get("page");
    part("picture").innerHTML = page.grid;
    part("seed").textContent = `Problem ${page.seed}`;
    if (page.sheet !== before.sheet || page.seed !== before.seed) {
      const hadFocus = root.contains(document.activeElement);
      if (hadFocus) root.focus({ preventScroll: true }); // Or the notebook would get the keys.
      part("sheet").innerHTML = page.sheet;
      root.classList.toggle("ended", page.ended);
      for (const box of boxes()) box.value = box.dataset.sent = page.entries[box.name]?.text ?? "";
      if (hadFocus) (boxes()[0] ?? part("ending")).focus();
    }
    // Enter did not wait for the verdict. Go back to a wrong box, unless typing has gone on.
    const wasWrong = page.entries[page.judged]?.hint && justEntered?.name === page.judged;
    if (wasWrong && root.contains(document.activeElement)) focusOn(justEntered);
    annotate();
  }

  /** Check a box, and go to the next that is empty or wrong. */
  function checkAndMoveOn(box) {
    const all = boxes();
    const here = all.indexOf(box);
    const onward = [...all.slice(here + 1), ...all.slice(0, here)];
    const isOpen = (other) => !other.value.trim() || other.getAttribute("aria-invalid") === "true";
    submit(box);
    focusOn(onward.find(isOpen) ?? box);
    justEntered = box;
  }

  function moveByRow(box, rows) {
    const column = box.closest("td")?.cellIndex;
    const inColumn = boxes().filter((other) => other.closest("td")?.cellIndex === column);
    focusOn(inColumn[inColumn.indexOf(box) + rows]);
  }

  function onKey(event) {
    event.stopPropagation(); // The notebook must not see any key.
    justEntered = null;
    // The browser keeps one undo history for the page, and it reaches back into the cells.
    // keyCode is that of Z or Y whatever alphabet the keyboard has.
    const isUndo = (event.ctrlKey || event.metaKey) && "ZY".includes(String.fromCharCode(event.keyCode));
    if (isUndo) event.preventDefault();
    if (!event.target.matches("input")) return;
    if (event.key === "Enter") checkAndMoveOn(event.target);
    else if (event.key === "ArrowDown") moveByRow(event.target, 1);
    else if (event.key === "ArrowUp") moveByRow(event.target, -1);
    else return;
    event.preventDefault();
  }

  root.addEventListener("keydown", onKey);
  root.addEventListener("input", annotate);
  root.addEventListener("focusin", annotate);
  root.addEventListener("focusout", ({ target }) => {
    if (target.matches("input")) submit(target);
  });
  for (const button of root.querySelectorAll("button")) {
    button.addEventListener("click", () => send({ action: button.value }));
  }
  model.on("change:page", draw);
  signal.addEventListener("abort", () => model.off("change:page", draw));
  draw();
}

export default { render };
