// Keeps what was typed and not saved, in this tab's memory alone. The server cannot: it hears
// nothing of a form until that is sent. Fields take part by their key, as in components/forms.py.
const FIELDS = "[class*='st-key-draft-'] :is(textarea, input)";
const drafts = new Map(); // by name: {round, texts by field, about, link}
const known = new WeakSet();

function keyOf(field) {
  const key = field.closest("[class*='st-key-draft-']").className.match(/st-key-draft-(\S+)/)[1];
  const [name, round = 0, part = ""] = key.split("--");
  return { name, round: Number(round), part };
}

// Saving a draft starts its next round, in which the earlier text is no longer wanted.
function draftOf(name, round) {
  if (!drafts.has(name) || drafts.get(name).round < round) drafts.set(name, { texts: {} });
  return Object.assign(drafts.get(name), { round });
}

function keep(field) {
  const { name, round, part } = keyOf(field);
  draftOf(name, round).texts[part] = field.value;
}

function restore(field) {
  const { name, round, part } = keyOf(field);
  const text = draftOf(name, round).texts[part];
  if (!text || text === field.value) return;
  // React ignores a plain assignment, and Streamlit takes a value when its field is left.
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, text);
  field.dispatchEvent(new Event("input", { bubbles: true }));
  setTimeout(() => field.dispatchEvent(new FocusEvent("focusout", { bubbles: true })));
}

function unsaved() {
  const hasText = (draft) => Object.values(draft.texts).some((text) => text.trim());
  return [...drafts].filter(([, draft]) => draft.about && hasText(draft));
}

const reminder = Object.assign(document.createElement("div"), { className: "lk lk-unsaved" });
reminder.setAttribute("role", "status");

function reminderOf([name, draft]) {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const discard = make("button", { textContent: "Discard" });
  discard.addEventListener("click", () => {
    if (confirm(`Discard ${draft.about}?`)) draft.texts = {};
    refresh();
  });
  const line = make("p", { className: "lk-notice lk-amber lk-small" });
  line.append("Not saved yet: ", make("a", { href: draft.link, textContent: draft.about }), discard);
  return line;
}

function remind(onScreen) {
  const left = unsaved().filter(([name]) => !onScreen.has(name));
  const names = left.map(([name]) => name).join();
  if (reminder.dataset.names !== names) {
    reminder.dataset.names = names;
    reminder.replaceChildren(...left.map(reminderOf));
  }
  if (!reminder.isConnected) document.querySelector(".stMainBlockContainer")?.prepend(reminder);
}

export function refresh() {
  const fields = [...document.querySelectorAll(FIELDS)];
  for (const field of fields) {
    if (known.has(field) && isSaved(field)) continue;
    if (known.has(field) && field.value) keep(field); // the server may have added to it
    else restore(field);
    known.add(field);
  }
  for (const { dataset } of document.querySelectorAll("[data-draft]")) {
    // A marker from an earlier round may still be on the page.
    const round = Math.max(Number(dataset.round), drafts.get(dataset.draft)?.round ?? 0);
    const draft = draftOf(dataset.draft, round);
    if (dataset.about) Object.assign(draft, { about: dataset.about, link: dataset.link });
  }
  remind(new Set(fields.map((field) => keyOf(field).name)));
}

function isSaved(field) {
  const { name, round } = keyOf(field);
  return round < drafts.get(name).round;
}

// Streamlit empties a field once more just after drawing it, so look again after each change.
document.addEventListener("input", ({ target }) => {
  if (!target.matches(FIELDS)) return;
  keep(target);
  setTimeout(refresh, 10);
});

// frame.js empties the page when a sign-in ends, and must not be held up.
window.addEventListener("beforeunload", (event) => {
  if (reminder.isConnected && unsaved().length) event.preventDefault();
});
