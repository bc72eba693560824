// What every form of an expert's does about the service: asking it, and saying why a save failed.

const PATIENCE_MS = 20_000;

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

export const post = (form, fields) => ask(form.action, { method: "POST", body: new URLSearchParams(fields) });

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
