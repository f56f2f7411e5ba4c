// Lets a marker choose a line of the student's file, and comment on it.

import {byId} from "./requests.js";

const STEPS = {ArrowUp: -1, ArrowDown: 1, PageUp: -20, PageDown: 20};

const chosenLine = () => document.querySelector(".line.chosen");
const shownLines = () => [...document.querySelectorAll("#file .line")].filter(line => line.checkVisibility());

function choose(line) {
  chosenLine()?.classList.remove("chosen");
  line?.classList.add("chosen");
  line?.scrollIntoView({block: "nearest"});
}

// Chooses a first line: the start of the item's own code, or else the first line that is in view.
export function startChoosing() {
  const top = byId("reading").getBoundingClientRect().top + 40;
  const inView = shownLines().filter(line => line.getBoundingClientRect().top > top);
  byId("file").focus({preventScroll: true});
  choose(chosenLine() ?? inView.find(line => line.matches(".start")) ?? inView[0]);
}

// Returns whether the key was meant for the lines.
export function handleLineKey(key) {
  if (document.activeElement !== byId("file") || !chosenLine()) return false;
  if (key in STEPS) {
    const lines = shownLines();
    const position = lines.indexOf(chosenLine()) + STEPS[key];
    choose(lines[Math.max(0, Math.min(lines.length - 1, position))]);
  } else if (key === "Enter") {
    openEditor(chosenLine());
  } else if (key === "Escape") {
    choose(null);
    byId("reading").focus({preventScroll: true});
  } else {
    return false;
  }
  return true;
}

export function handleLineClick({target, offsetX}) {
  if (!target.closest("[data-takes-comments]")) return;
  const remark = target.closest(".remark");
  const isOnNumber = target.matches(".line") && offsetX < parseFloat(getComputedStyle(target).paddingLeft);
  if (remark || isOnNumber) openEditor(remark ? remark.previousElementSibling : target);
}

function openEditor(line) {
  const form = byId("line-comment");
  if (!form || hasUnsavedComment()) return;
  closeEditor();
  const remark = line.nextElementSibling?.matches(".remark") ? line.nextElementSibling : null;
  const {cell, line: number, seen, comment} = form.elements;
  const [, cellNumber, lineNumber] = line.id.split("-");  // as in "line-3-12"
  cell.value = cellNumber;
  number.value = lineNumber;
  seen.value = remark?.dataset.seen ?? "";
  comment.value = comment.defaultValue = remark?.querySelector(".prose").textContent ?? "";
  choose(line);
  line.after(form);
  form.hidden = false;
  comment.focus();
}

export function closeEditor() {
  const form = byId("line-comment");
  if (form.hidden) return;
  form.hidden = true;
  byId("reading").focus({preventScroll: true});
  byId("file").after(form);
  choose(null);
}

export function hasUnsavedComment() {
  const form = byId("line-comment");
  return Boolean(form) && !form.hidden && form.elements.comment.value !== form.elements.comment.defaultValue;
}
