// Whatever the service does not hold yet: input that is not yet an answer, or an answer that did not arrive.
// A draft is a form's fields and where to find that form. `drafts.py` makes the keys.

// Gives nothing where the browser denies storage.
function attempt(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

export const readDraft = (key) => attempt(() => localStorage.getItem(key));
export const dropDraft = (key) => attempt(() => localStorage.removeItem(key));
export const entered = (form) => new URLSearchParams(new FormData(form)).toString();

export function draftsOf(reviewer) {
  const keys = attempt(() => Object.keys(localStorage)) ?? [];
  return keys.flatMap((key) => {
    const [, prediction, part, owner] = key.match(/^tmgrade draft (\S+) (\S+) (.*)$/s) ?? [];
    if (owner !== reviewer) return [];
    const about = JSON.parse(new URLSearchParams(readDraft(key)).get("about"));
    return [{ key, prediction, isStep: /^\d+$/.test(part), ...about }];
  });
}

const isChoice = (field) => ["radio", "checkbox"].includes(field.type);
const isText = (field) => ["textarea", "text"].includes(field.type);

function show(field, values) {
  if (isChoice(field)) field.checked = values.includes(field.value);
  // Setting an equal value would move the caret.
  else if (field.value !== (values[0] ?? "")) field.value = values[0] ?? "";
}

function bothTexts(field, mine, theirs) {
  if (mine.includes(theirs)) return mine;
  return theirs.includes(mine) ? theirs : theirs + (field.type === "text" ? " " : "\n") + mine;
}

// The draft of one form. Tabs share it, so each takes in what another wrote before it writes.
export class Draft {
  isKept = false;
  // The fields of a save that has had no reply, and may be stored all the same.
  unanswered = "";
  #form;
  #key;
  // The stored text that this tab last read or wrote, and what its form said then.
  #known = null;
  #base;

  constructor(form) {
    this.#form = form;
    this.#key = form.dataset.draft;
    this.#base = entered(form);
  }

  // Takes in the draft, now and on coming back to this tab, and calls back if there is one.
  follow(changed) {
    const look = () => document.hidden || this.#form.inert || (this.#catchUp() && changed());
    addEventListener("focus", look);
    document.addEventListener("visibilitychange", look);
    this.#catchUp();
    if (this.#known) changed();
  }

  // Returns whether the form took in something from another tab.
  keep({ isSending = false } = {}) {
    const hasChanged = this.#catchUp();
    this.#base = entered(this.#form);
    if (isSending) this.unanswered = this.#base;
    const text = `${this.#base}&${new URLSearchParams({ about: this.#form.dataset.about, unanswered: this.unanswered })}`;
    this.isKept = Boolean(attempt(() => (localStorage.setItem(this.#key, text), true)));
    if (this.isKept) this.#known = text;
    return hasChanged;
  }

  // A draft that another tab has written since is not this tab's to drop.
  drop() {
    if (readDraft(this.#key) === this.#known) dropDraft(this.#key);
    this.#known = null;
  }

  // A field that this tab has not changed becomes the draft's. A text that both changed keeps both.
  #catchUp() {
    const stored = readDraft(this.#key);
    if (!stored || stored === this.#known) return false;
    const before = entered(this.#form);
    const [base, mine, theirs] = [this.#base, before, stored].map((each) => new URLSearchParams(each));
    this.unanswered ||= theirs.get("unanswered") ?? "";
    let clashed = false;
    for (const field of this.#form.querySelectorAll("[name]")) {
      const [was, own, other] = [base, mine, theirs].map((each) => each.getAll(field.name).join());
      if (own === was) show(field, theirs.getAll(field.name));
      else if (other !== was && other !== own) {
        clashed ||= field.name !== "seen";
        if (isText(field)) show(field, [bothTexts(field, own, other)]);
      }
    }
    // The tabs saw different stored answers, and either may be the older. The service will then ask.
    if (clashed && mine.get("seen") !== theirs.get("seen")) this.#form.elements.seen.value = "neither";
    this.#known = stored;
    this.#base = entered(this.#form);
    return this.#base !== before;
  }
}
