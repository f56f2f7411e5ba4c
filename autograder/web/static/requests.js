// Talks to the server. Requests go one at a time, so they take effect in the order of the keys.

const MESSAGE_MILLISECONDS = 6000;
const NO_ANSWER = "The server does not answer. Start it again, and repeat the last step.";

export const byId = id => document.getElementById(id);
let lastTask = Promise.resolve();
let waitingTasks = 0;
let messageTimer;

// Runs a task after all earlier ones have ended, and shows any error.
export function enqueue(task) {
  waitingTasks += 1;
  document.body.ariaBusy = "true";
  lastTask = lastTask
    .then(task)
    .catch(error => say(error.message, {isError: true}))
    .finally(() => {
      waitingTasks -= 1;
      if (!waitingTasks) document.body.ariaBusy = null;
    });
  return lastTask;
}

export function say(message, {isError = false, canUndo = false} = {}) {
  const toast = byId("toast");
  toast.querySelector("span").textContent = message;
  toast.querySelector("button").hidden = !canUndo;
  toast.classList.toggle("failed", isError);
  toast.hidden = !message;
  clearTimeout(messageTimer);
  if (!isError) messageTimer = setTimeout(() => toast.hidden = true, MESSAGE_MILLISECONDS);
}

export function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

export async function get(address) {
  const response = await fetch(address).catch(() => Promise.reject(new Error(NO_ANSWER)));
  const page = parse(await response.text());
  if (!response.ok) throw new Error(page.getElementById("refusal")?.textContent ?? response.statusText);
  return {page, address: response.url};
}

// Sends a form. If someone else has just changed the same thing, the marker chooses whose version
// stays. If it is the other person's, the answer has `isDropped`.
export async function post(address, fields) {
  const headers = {"X-Form-Key": byId("page").dataset.formKey};
  const response = await fetch(address, {method: "POST", headers, body: fields})
    .catch(() => Promise.reject(new Error(`Not saved. ${NO_ANSWER}`)));
  const answer = await response.json().catch(() => ({message: response.statusText}));
  if (answer.conflict) {
    if (await askAboutConflict(answer) !== "mine") {
      say(`Yours was not saved. ${answer.message}`, {isError: true});
      return {refresh: true, isDropped: true};
    }
    fields.set("seen", answer.seen);
    return post(address, fields);
  }
  if (!response.ok) throw new Error(`Not saved. ${answer.message}`);
  return answer;
}

function askAboutConflict({message, seen}) {
  const dialog = byId("conflict");
  dialog.querySelector("p").textContent = message;
  dialog.querySelector("[value=mine]").hidden = seen === null;
  dialog.returnValue = "";
  dialog.showModal();
  dialog.querySelector("h2").focus();  // so that an Enter meant for the screen presses no button
  return new Promise(resolve => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue), {once: true});
  });
}
