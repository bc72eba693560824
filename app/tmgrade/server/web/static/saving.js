// What every form of an expert's does about the service: asking it, and saying why a save failed.

import { dropDraft, readDraft } from "./drafts.js";

const PATIENCE_MS = 20_000;
const IN_FLIGHT_MS = 3000;
const CHECK = new URL("../review/drafts", import.meta.url);

export const failureNotice = document.querySelector("#failure");

// Gives the reply, or throws a `detail` for people and perhaps a `code`.
export async function ask(address, options = {}) {
  const headers = { Accept: "application/json" };
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(address, { headers, signal, cache: "no-store", ...options }).catch(() => null);
  if (!response) throw { detail: "The service cannot be reached. Check your connection, then save again." };
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  if (response.status === 401) throw { code: "signed-out", detail: "You are signed out." };
  throw reply?.detail ? reply : { detail: `The service answered with status ${response.status}. Save again.` };
}

function check(key, fields) {
  const body = new URLSearchParams(fields);
  body.set("key", key);
  body.delete("unanswered");
  return ask(CHECK, { method: "POST", body });
}

// Saves a form, and gives the reply with the fields that were `sent`.
export async function post(form, draft) {
  // An answer that this form sent without hearing back is no other tab's, so replacing it needs no question.
  const earlier = draft.unanswered;
  const seen = earlier && (await check(form.dataset.draft, earlier)).seen;
  if (seen && form.elements.seen.value === new URLSearchParams(earlier).get("seen")) form.elements.seen.value = seen;
  draft.keep({ isSending: true });
  const sent = draft.unanswered;
  const reply = await ask(form.action, { method: "POST", body: new URLSearchParams(sent) });
  draft.unanswered = "";
  return { ...reply, sent };
}

// Drops those of these drafts that the service holds, and calls `show`. It looks once more a little later,
// since the save of the page before may still be on its way.
export function dropStored(keys, show) {
  async function look() {
    for (const key of keys) {
      const fields = readDraft(key);
      const reply = fields && (await check(key, fields).catch(() => null));
      if (reply?.is_stored && readDraft(key) === fields) dropDraft(key);
    }
    show();
  }
  look().then(() => setTimeout(look, IN_FLIGHT_MS));
}

let unseen = null;

export function showFailure(failure, draft) {
  failureNotice.hidden = !failure;
  if (!failure) return;
  unseen = failure.seen;
  const fate = draft.isKept ? "What you entered is kept in this browser." : "Keep this page open.";
  failureNotice.querySelector("p").textContent = `Not saved. ${failure.detail} ${fate}`;
  for (const each of failureNotice.querySelectorAll("[data-remedy]")) each.hidden = each.dataset.remedy !== failure.code;
}

// Wires the choice between two answers, and the ways of leaving that could lose one.
export function protect(form, draft, { isStored, save }) {
  let isGivenUp = false;
  form.querySelector("#replace-theirs").addEventListener("click", () => {
    form.elements.seen.value = unseen;
    save();
  });
  form.querySelector("#keep-theirs").addEventListener("click", () => {
    isGivenUp = form.inert = true;
    draft.drop();
    location.replace(form.action);
  });
  addEventListener("beforeunload", (event) => isGivenUp || isStored() || draft.isKept || event.preventDefault());
  // A page that the browser brings back from its history may be behind the service, or behind its own draft.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
}
