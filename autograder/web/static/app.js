// Handles keys, clicks and forms. An element with `data-key` is clicked or focused by that key.

import "./address.js";
import {closeEditor, handleLineClick, handleLineKey, hasUnsavedComment, startChoosing} from "./lines.js";
import {byId, enqueue, post, say} from "./requests.js";
import {applyAnswer, fieldsOf, isUnsaved, markForm, refresh, saveMark, setUpScreen, show} from "./screens.js";

const TEXT_FIELD = "textarea, input:not([type=checkbox])";
const KEYS_BY_POSITION = {BracketLeft: "[", BracketRight: "]"};
let pendingScreenChanges = 0;

// Until the next screen is there, keys are ignored: nobody should mark what they have not seen.
function changeScreen(task) {
  pendingScreenChanges += 1;
  return enqueue(task).finally(() => pendingScreenChanges -= 1);
}

async function saveLineComment() {
  if (!hasUnsavedComment()) return;
  const form = byId("line-comment");
  await applyAnswer(await post(form.getAttribute("action"), fieldsOf(form)));
}

// What has been typed is saved first. If that fails, the marker stays where they are.
function afterSaving(task) {
  return changeScreen(async () => {
    await saveLineComment();
    await saveMark();
    await task();
  });
}

function nextAnswer(options) {
  changeScreen(async () => {
    await saveLineComment();
    await saveMark({next: true, ...options});
  });
}

function giveWithoutDeductions({points, full}) {
  const form = byId("verdict");
  for (const box of form.querySelectorAll("[name=deduction]")) box.checked = false;
  form.elements.points.value = points;
  form.elements.full.checked = full;
  if (markForm()) nextAnswer({always: true});
}

function openDeduction({deduction = "", seen = "", points = "", comment = "", uses = ""}) {
  const dialog = byId("deduction");
  const fields = dialog.querySelector("form").elements;
  fields.key.value = deduction;
  fields.seen.value = seen;
  fields.points.value = points;
  fields.comment.value = comment;
  for (const part of dialog.querySelectorAll("[data-when-changing]")) part.hidden = !deduction;
  dialog.querySelector("p span").textContent = uses;
  dialog.querySelector("[role=alert]").textContent = "";
  dialog.showModal();
  fields.points.select();
}

const ACTIONS = {
  close: button => button.closest("dialog").close(),
  confirm: () => nextAnswer({always: true}),
  deduction: button => openDeduction(button.dataset),
  guide: () => document.documentElement.classList.toggle("without-guide"),
  help: () => byId("help").showModal(),
  lines: startChoosing,
  tickAll: button => button.form.querySelectorAll("[type=checkbox]").forEach(box => box.checked = true),
  undo: () => afterSaving(async () => applyAnswer(await post(byId("page").dataset.undo, new URLSearchParams()))),
  zero: () => giveWithoutDeductions({points: "0", full: false}),
  names() {
    const value = document.cookie.includes("hide-names=yes") ? "no" : "yes";
    document.cookie = `hide-names=${value}; path=/; samesite=lax; max-age=31536000`;
    afterSaving(refresh);
  },
};

// Returns the name of a key. On a keyboard of another script, it is the Latin key in that position.
function keyOf({key, code, shiftKey}) {
  const digit = /^Digit(\d)$/.exec(code)?.[1];
  if (/^\d$/.test(key)) return key;
  if (digit && !"/[]?".includes(key)) return shiftKey ? `Shift+${digit}` : digit;
  if (key.length > 1) return key;  // a named key, such as Enter
  const isAscii = key.charCodeAt(0) < 128;
  if (isAscii) return key.toLowerCase();
  return KEYS_BY_POSITION[code] ?? code.replace("Key", "").toLowerCase();
}

function leaveField(field) {
  if (field.form?.id === "line-comment" && !hasUnsavedComment()) closeEditor();
  (byId("reading") ?? document.querySelector("main")).focus({preventScroll: true});
}

function handleKeyInField(event) {
  const {key, target: field} = event;
  if (key === "Escape") {
    leaveField(field);
  } else if (key === "Enter" && !event.shiftKey) {
    event.preventDefault();
    if (field.matches("[data-searches]")) document.querySelector("[data-search]:not([hidden]) a")?.click();
    else if (field.form.matches("[data-needs-button]")) leaveField(field);
    else field.form.requestSubmit();
  }
}

document.addEventListener("keydown", event => {
  const isForBrowser = event.ctrlKey || event.metaKey || event.altKey;
  if (isForBrowser && !"[]".includes(event.key)) return;  // AltGr types the brackets
  if (event.metaKey || event.isComposing || document.querySelector("dialog[open]")) return;
  if (event.target.matches(TEXT_FIELD)) return handleKeyInField(event);
  const key = keyOf(event);
  if (key === "Enter" && event.target.matches("a, button, summary")) return;
  if (handleLineKey(key)) return event.preventDefault();
  if (moveThroughList(key)) return event.preventDefault();
  const selector = key === "/" ? "[data-searches]" : `[data-key="${CSS.escape(key)}"]`;
  const element = document.querySelector(selector);
  if (!element) return;
  event.preventDefault();
  if (pendingScreenChanges || (event.repeat && !key.startsWith("Arrow"))) return;
  if (element.name === "full") giveWithoutDeductions({points: "", full: true});
  else if (element.matches(TEXT_FIELD)) startTyping(element);
  else element.click();
});

// On the screens that are lists, the arrows go from row to row. Returns whether they did.
function moveThroughList(key) {
  const step = {ArrowUp: -1, ArrowDown: 1}[key];
  if (!step) return false;
  const stops = ".case > .button, .case form button, tbody tr:not([hidden]) a";
  const rows = [...document.querySelectorAll(`main.narrow :is(${stops})`)];
  const following = rows[rows.indexOf(document.activeElement) + step];
  if (following) following.focus();
  return Boolean(following);
}

// Typing replaces the points, but adds to a comment.
function startTyping(field) {
  field.focus();
  field.setSelectionRange(field.name === "points" ? 0 : field.value.length, field.value.length);
}

document.addEventListener("click", event => {
  const button = event.target.closest("[data-do]");
  const link = event.target.closest("a[href]");
  const isForNewTab = event.ctrlKey || event.metaKey || event.shiftKey || link?.target;
  if (button) {
    ACTIONS[button.dataset.do](button);
  } else if (link && !isForNewTab) {
    event.preventDefault();
    afterSaving(() => show(link.href));
  } else {
    handleLineClick(event);
  }
});

document.addEventListener("change", ({target: field}) => {
  const form = field.form;
  if (form?.getAttribute("method") === "get") {
    changeScreen(() => show(`${form.getAttribute("action")}?${fieldsOf(form)}`));
  } else if (form?.id === "line-comment") {
    changeScreen(saveLineComment);
  } else if (form?.id === "verdict") {
    if (field.name === "full" && field.checked) return giveWithoutDeductions({points: "", full: true});
    // Deductions start from full marks anyway, unless there is an automatic score.
    const isImplied = field.name === "deduction" && !form.matches("[data-has-automatic]");
    if (form.elements.full && (field.name === "points" || isImplied)) form.elements.full.checked = false;
    enqueue(() => form.isConnected && saveMark());
  }
});

document.addEventListener("submit", event => {
  const form = event.target;
  if (form.getAttribute("method") === "dialog") return;
  event.preventDefault();
  if (form.id === "line-comment") return hasUnsavedComment() ? changeScreen(saveLineComment) : closeEditor();
  if (pendingScreenChanges) return;
  if (form === markForm()) return nextAnswer();
  const fields = fieldsOf(form, event.submitter);
  afterSaving(async () => {
    const dialog = form.closest("dialog");
    const answer = await post(form.getAttribute("action"), fields).catch(error => {
      if (dialog) dialog.querySelector("[role=alert]").textContent = error.message;
      throw error;
    });
    await applyAnswer(answer);
  });
});

addEventListener("popstate", () => afterSaving(() => show(location.href, {remember: false})));
addEventListener("beforeunload", event => {
  if ((markForm() && isUnsaved()) || hasUnsavedComment()) event.preventDefault();
});
byId("toast").addEventListener("click", () => say(""));
setUpScreen();
