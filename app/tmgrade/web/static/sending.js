// Sends a form without leaving its page, which moves on only once the server has stored the answer.

const PATIENCE_MS = 20000;

const form = document.querySelector("[data-send]");
const failure = form.querySelector("[data-failure]");

async function send(submitter) {
  const response = await fetch(form.action, {
    method: "POST",
    body: new URLSearchParams(new FormData(form, submitter)),
    headers: { Accept: "application/json" },
    keepalive: true,
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  return { status: response.status, ...(await response.json()) };
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.inert) return;
  const sent = send(event.submitter);
  form.inert = true;
  const reply = await sent.catch(() => ({ detail: "The server did not answer. Try again." }));
  if (reply.next) {
    location.assign(reply.next);
    return;
  }
  const signedOut = reply.status === 401;
  failure.firstElementChild.textContent = `Not saved. ${signedOut ? "Sign in, then try again here." : reply.detail}`;
  failure.lastElementChild.hidden = !signedOut;
  failure.hidden = form.inert = false;
});

// A page that the browser kept in its history would show the answer from before, and take no other.
addEventListener("pageshow", (event) => event.persisted && location.reload());
