// Shows screens without loading the page again, and saves the mark that is being given.

import {byId, get, enqueue, parse, post, say} from "./requests.js";

const POLL_MILLISECONDS = 1500;
let savedVerdict = "";
let pollTimer;

export const fieldsOf = (form, button) => new URLSearchParams(new FormData(form, button));
export const markForm = () => document.querySelector("#verdict[data-saves-itself]");
export const isUnsaved = () => Boolean(byId("verdict")) && verdictText() !== savedVerdict;

function verdictText() {
  const fields = fieldsOf(byId("verdict"));
  fields.delete("seen");
  return fields.toString();
}

// Saves the mark if it has changed, or with `always` in any case. With `next`, it then moves on.
export async function saveMark({next = false, always = false} = {}) {
  const form = markForm();
  if (!form) return;
  const fields = fieldsOf(form);
  const text = verdictText();
  if (next) fields.set("then", "next");
  if (!isUnsaved() && !always) {
    if (next) await applyAnswer(await post(form.dataset.skip, fields));
    return;
  }
  const answer = await post(form.getAttribute("action"), fields);
  savedVerdict = answer.isDropped ? verdictText() : text;
  if (answer.seen) form.elements.seen.value = answer.seen;
  await applyAnswer(answer);
}

// Does what the server's answer to a form says.
export async function applyAnswer(answer) {
  if (answer.message) say(answer.message, {canUndo: answer.can_undo});
  if (answer.parts) {
    for (const part of [...parse(answer.parts).body.children]) byId(part.id).replaceWith(part);
  }
  if (answer.go) await show(answer.go);
  else if (answer.refresh) await refresh();
  if (answer.tick) {
    const box = document.querySelector(`[name=deduction][value="${answer.tick}"]`);
    if (!box.checked) box.click();
  }
}

// Shows another screen. With `remember`, it is added to the browser's history.
export async function show(target, {remember = true} = {}) {
  const {page, address} = await get(target);
  if (!page.getElementById("page")) return location.assign(address);
  const full = address + new URL(target, location).hash;
  if (remember && full !== location.href) history.pushState(null, "", full);
  replacePage(page);
  scrollTo(0, 0);
  setUpScreen();
}

// Loads the same screen again. It keeps the scroll positions, and what the marker has typed.
export async function refresh() {
  const {page} = await get(location.href);
  const scrolled = [...document.querySelectorAll(".pane")].map(pane => [pane.id, pane.scrollTop]);
  const typed = isUnsaved() ? byId("verdict") : null;
  const top = scrollY;
  replacePage(page);
  setUpScreen();
  for (const [id, position] of scrolled) byId(id)?.scrollTo(0, position);
  scrollTo(0, top);
  if (typed) copyFields(typed, byId("verdict"));
}

function copyFields(from, to) {
  const isBox = field => field.type === "checkbox";
  const nameOf = field => isBox(field) ? `${field.name} ${field.value}` : field.name;
  const old = new Map([...from.elements].map(field => [nameOf(field), field]));
  for (const field of to.querySelectorAll("input, textarea")) {
    const before = old.get(nameOf(field));
    if (before && isBox(field)) field.checked = before.checked;
    else if (before) field.value = before.value;
  }
}

function replacePage(page) {
  document.title = page.title;
  byId("page").replaceWith(page.getElementById("page"));
  dispatchEvent(new Event("pageshow"));  // the search box listens for it
}

// Prepares a screen that has just appeared.
export function setUpScreen() {
  savedVerdict = byId("verdict") ? verdictText() : "";
  (byId("reading") ?? document.querySelector("main")).focus({preventScroll: true});
  const wanted = byId(location.hash.slice(1));
  const line = wanted ?? document.querySelector(".pane:not(.both) .line.start");
  wanted?.classList.add("chosen");
  if (line) {
    const pane = byId("reading");
    pane.scrollTop += line.getBoundingClientRect().top - pane.getBoundingClientRect().top - 110;
    if (wanted) line.scrollIntoView({block: "nearest"});
  }
  pollWhileGrading();
}

function pollWhileGrading() {
  clearTimeout(pollTimer);
  if (byId("status").dataset.poll) pollTimer = setTimeout(() => enqueue(poll), POLL_MILLISECONDS);
}

async function poll() {
  const address = byId("status").dataset.poll;
  if (!address) return;
  byId("status").replaceWith((await get(address)).page.getElementById("status"));
  pollWhileGrading();
  const isInUse = byId("verdict") || document.activeElement.matches("input, textarea");
  if (!byId("status").dataset.poll && !isInUse) await refresh();
}
