// Lists a reviewer's drafts, which only this browser knows of.

import { draftsOf, dropDraft } from "./drafts.js";
import { dropStored } from "./saving.js";

const section = document.querySelector("#drafts");
const { reviewer, run } = section.dataset;

function entry(draft) {
  const item = section.querySelector("template").content.cloneNode(true);
  Object.assign(item.querySelector("a"), { href: draft.address, textContent: draft.title });
  item.querySelector("small").textContent = run ? "" : draft.run;
  item.querySelector("button").addEventListener("click", () => {
    if (confirm(`Discard this draft?\n${draft.title}`)) dropDraft(draft.key);
    list();
  });
  return item;
}

function list() {
  const drafts = draftsOf(reviewer);
  const listed = drafts.filter((each) => each.address && (!run || each.run === run));
  listed.sort((one, other) => one.title.localeCompare(other.title, "en", { numeric: true }));
  section.querySelector("ul").replaceChildren(...listed.map(entry));
  section.hidden = !listed.length;
  for (const row of document.querySelectorAll("[data-prediction]")) {
    const hasDraft = drafts.some((each) => each.isStep && each.prediction === row.dataset.prediction);
    for (const each of row.querySelectorAll("[data-with-draft]")) each.hidden = !hasDraft;
    for (const each of row.querySelectorAll("[data-without-draft]")) each.hidden = hasDraft;
  }
}

addEventListener("storage", list);
addEventListener("pageshow", () => dropStored(draftsOf(reviewer).map((each) => each.key), list));
