// A step of a review works without this file. It adds saving as you go, drafts, and word of a new revision.

const POLL_MS = 3000;
const TYPING_PAUSE_MS = 1000;
const PATIENCE_MS = 20_000;

const one = (selector) => document.querySelector(selector);
const form = one("[data-review]");
const here = one(".steps [aria-current]");

// Whatever the service does not hold yet: input that is not yet an answer, or an answer that did not arrive.
// Each of these gives nothing where the browser denies storage.
const attempt = (use) => {
  try {
    return use();
  } catch {
    return null;
  }
};
const drafts = {
  read: (step) => attempt(() => localStorage.getItem(step.dataset.draft)),
  keep: (text) => attempt(() => (localStorage.setItem(here.dataset.draft, text), true)),
  drop: () => attempt(() => localStorage.removeItem(here.dataset.draft)),
};

const entered = () => new URLSearchParams(new FormData(form)).toString();

function restore(draft) {
  const values = new URLSearchParams(draft);
  for (const field of form.querySelectorAll("[name]")) {
    if (["radio", "checkbox"].includes(field.type)) field.checked = values.getAll(field.name).includes(field.value);
    else field.value = values.get(field.name) ?? "";
  }
}

async function ask(address, options = {}) {
  const headers = { Accept: "application/json" };
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(address, { headers, signal, cache: "no-store", ...options }).catch(() => null);
  if (!response) throw { detail: "The service cannot be reached. Check your connection, then save again." };
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  if (response.status === 401) throw { code: "signed-out", detail: "You are signed out." };
  throw reply?.detail ? reply : { detail: `The service answered with status ${response.status}. Save again.` };
}

let isStored = true;
let isKept = false;
let failure = null;
let typing = null;
let saving = Promise.resolve(null);

function say(text) {
  form.querySelector("output").textContent = text;
  form.querySelector("output").classList.toggle("failed", failure !== null);
  here.classList.toggle("draft", !isStored);
  one("#failure").hidden = !failure;
  if (!failure) return;
  const fate = isKept ? "What you entered is kept in this browser." : "Keep this page open.";
  one("#failure p").textContent = `Not saved. ${failure.detail} ${fate}`;
  for (const remedy of document.querySelectorAll("[data-remedy]")) remedy.hidden = remedy.dataset.remedy !== failure.code;
}

function noteInput() {
  isStored = false;
  isKept = Boolean(drafts.keep(entered()));
  say(failure ? "Not saved." : "Saving…");
}

// Gives the service's reply, or null if the save failed.
async function send() {
  const sent = entered();
  try {
    const reply = await ask(form.action, { method: "POST", body: new URLSearchParams(sent) });
    const isOvertaken = entered() !== sent;
    failure = null;
    form.elements.seen.value = reply.seen;
    here.classList.toggle("done", reply.done);
    noteInput();
    if (isOvertaken) return reply;
    isStored = reply.all_stored;
    if (isStored) drafts.drop();
    say(isStored ? reply.lacking || "Saved." : `${isKept ? "Kept as a draft." : "Not saved yet."} ${reply.lacking}`);
    return reply;
  } catch (error) {
    failure = error;
    noteInput();
    return null;
  }
}

// One save at a time, so that the last answer is the one kept.
function save() {
  clearTimeout(typing);
  typing = null;
  return (saving = saving.then(send));
}

// Keys pressed while the next page loads must not reach this one.
async function leave(destination) {
  form.inert = true;
  const address = await destination;
  if (address) return location.assign(address);
  form.inert = false;
  if (failure) one("#failure").focus();
}

form.addEventListener("input", ({ target }) => {
  noteInput();
  clearTimeout(typing);
  if (target.matches("textarea")) typing = setTimeout(save, TYPING_PAUSE_MS);
  else save();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  leave(save().then((reply) => reply && !reply.lacking && reply.next));
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  // Whoever has been told of a failure may still go.
  if (!link || failure || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  leave((typing ? save() : saving).then(() => !failure && link.href));
});

one("#replace-theirs").addEventListener("click", () => {
  form.elements.seen.value = failure.seen;
  save();
});
one("#keep-theirs").addEventListener("click", () => {
  isStored = true;
  drafts.drop();
  location.replace(form.action);
});

addEventListener("online", () => failure && save());
addEventListener("beforeunload", (event) => isStored || isKept || event.preventDefault());
// A page that the browser brings back from its history may be behind the service, or behind its own draft.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
document.addEventListener("visibilitychange", () => typing && save());

async function watchForRevision() {
  const notice = one("#replaced");
  const reply = document.hidden ? null : await ask(notice.dataset.source).catch(() => null);
  if (reply?.successor) {
    notice.querySelector("a").href = reply.successor;
    notice.hidden = false;
  }
  setTimeout(watchForRevision, POLL_MS);
}

for (const step of document.querySelectorAll(".steps a")) step.classList.toggle("draft", Boolean(drafts.read(step)));
if (drafts.read(here)) {
  restore(drafts.read(here));
  noteInput();
  save();
}
setTimeout(watchForRevision, POLL_MS);
