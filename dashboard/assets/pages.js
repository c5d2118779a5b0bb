// Small things that Streamlit does not do. Every page still works without them.
import { refresh as refreshDrafts } from "./drafts.js";

// Some keys ask for more: a digit, or words. What follows them at once waits here until there is
// somewhere for it to go. Otherwise "Z, 4" would label a crisis green instead of snoozing it.
const QUESTION = ".st-key-row-question";
const ASKING = {
  z: QUESTION,
  f: QUESTION,
  e: ".st-key-autofocus",
  n: ".st-key-autofocus-note",
  d: ".st-key-autofocus-draft",
};
// A question may never come, as on a closed case. Words are held for longer, for a slow server.
const [DIGIT_HELD_MS, WORDS_HELD_MS] = [6000, 20_000];
let ahead = null; // {place, text, until}

function passOnTypedAhead() {
  if (ahead && performance.now() > ahead.until) ahead = null;
  const place = ahead && document.querySelector(ahead.place);
  if (!place) return;
  if (ahead.place === QUESTION) {
    // Cancel is drawn last. Until then the place may still hold the buttons that it replaces.
    if (!place.querySelector(".st-key-cancel kbd")) return;
    const keys = [...place.querySelectorAll(":scope > .stElementContainer kbd")];
    keys.find((key) => key.textContent === ahead.text)?.click();
  } else {
    const field = place.querySelector("input, textarea");
    if (!field) return;
    field.focus();
    field.setSelectionRange(field.value.length, field.value.length);
    if (ahead.text) document.execCommand("insertText", false, ahead.text);
  }
  ahead = null;
}

function isTypedAhead(event) {
  passOnTypedAhead();
  if (ahead) ahead.text += event.key;
  return ahead !== null;
}

// A held key is one press, and a sentence typed outside a field is no series of commands. The
// server guards too, but it cannot tell a slow repeat from a person, nor see keys without a button.
const FIELDS = "textarea, input:not([type=checkbox], [type=radio]), [role=spinbutton], [role=option]";
const COVERS = "[role=dialog], [role=menu]";
const TYPING_MS = 250;
let lastKeyAt = -Infinity;
let askedLast = false;
window.addEventListener(
  "keydown",
  (event) => {
    const typing = event.target.isContentEditable || event.target.matches(FIELDS);
    const printed = event.key?.length === 1 && !event.ctrlKey && !event.metaKey && !isCopyKey(event);
    if (typing) lastKeyAt = -Infinity; // the key before led into this field, so it was no stray
    if (event.key === "Escape") ahead = null;
    if (typing || !(printed || event.key === "Enter")) return;
    if (printed && ahead && (event.repeat || isTypedAhead(event))) return drop(event);
    if (document.activeElement !== event.target) return; // its field has just appeared
    const answers = askedLast && /\d/.test(event.key) && document.querySelector(QUESTION);
    const hasty = event.repeat || (event.timeStamp - lastKeyAt < TYPING_MS && !answers);
    const place = ASKING[event.key.toLowerCase()];
    [lastKeyAt, askedLast] = [event.timeStamp, place === QUESTION];
    // Streamlit's shortcuts would also fire behind an open dialog or menu.
    const covered = printed && document.querySelector(COVERS);
    // A digit waits even after a Z that is dropped, so that it never becomes a label.
    const asks = askedLast || (place && !hasty);
    if (asks && !covered && document.querySelector("[data-open-case]")) {
      const until = performance.now() + (askedLast ? DIGIT_HELD_MS : WORDS_HELD_MS);
      ahead = { place, text: "", until };
    }
    if ((hasty || covered) && event.key !== " ") drop(event);
  },
  true,
);
window.addEventListener("pointerdown", () => (ahead = null), true);

function drop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

// Follow our own links as the Back button would, so that the session and its drafts survive.
document.addEventListener("click", (event) => {
  const link = event.target.closest(".lk a[href]:not([target], [download])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  window.dispatchEvent(new PopStateEvent("popstate"));
});

// Scroll a pane to the item that it is about, while the page settles: never once someone reads.
const SETTLING_MS = 700;
const revealed = new WeakMap();
function reveal(item) {
  const pane = item.closest("[class*='st-key-scroll']");
  if (!pane) return;
  if (revealed.get(pane)?.id !== item.dataset.reveal) {
    revealed.set(pane, { id: item.dataset.reveal, at: performance.now() });
  } else if (performance.now() - revealed.get(pane).at > SETTLING_MS) {
    return;
  }
  const view = pane.getBoundingClientRect();
  const box = item.getBoundingClientRect();
  if ("fromTop" in item.dataset) {
    pane.scrollTop = 0;
  } else if (box.top < view.top) {
    pane.scrollTop += box.top - view.top;
  } else if (box.bottom > view.bottom + 1) {
    pane.scrollTop += Math.min(box.top - view.top, box.bottom - view.bottom + view.height / 4);
  }
}

// A question takes the cursor when it is asked.
const focused = new WeakSet();
function focusQuestion() {
  const field = document.querySelector("[class*='st-key-autofocus'] :is(input, textarea)");
  if (field && !focused.has(field)) {
    focused.add(field);
    field.focus();
  }
}

// Collapsed previews stay collapsed in the next tab. Streamlit can read a cookie, but not set one.
let collapsed;
function rememberCollapsed() {
  const chosen = document.querySelector(".lk-order")?.dataset.collapsed;
  if (chosen === undefined || chosen === collapsed) return;
  collapsed = chosen;
  document.cookie = `lightkeeper_collapsed=${chosen}; path=/; max-age=31536000; samesite=lax`;
}

let frame;
new MutationObserver(() => {
  rememberCollapsed();
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(() => {
    document.querySelectorAll("[data-reveal]").forEach(reveal);
    refreshDrafts();
    focusQuestion();
    passOnTypedAhead();
  });
}).observe(document.body, { childList: true, subtree: true });

// While the queue's tab is in the background, its title counts the crises.
function countInTitle() {
  const crises = Number(document.querySelector("[data-crises]")?.dataset.crises ?? 0);
  const prefix = document.hidden && crises ? `◆ ${crises} · ` : "";
  document.title = prefix + document.title.replace(/^◆ \d+ · /, "");
}
setInterval(countInTitle, 1000);

// Escape leaves a text field, so that the keys work again.
document.addEventListener("keyup", (event) => {
  if (event.key === "Escape" && event.target.matches("input, textarea")) event.target.blur();
});

// The Clipboard API is missing over plain HTTP, which a team's own network may use.
document.addEventListener("click", (event) => {
  const button = event.target.closest(".lk [data-copy]");
  if (!button) return;
  const field = document.querySelector(button.dataset.copy);
  const label = button.querySelector("span");
  if (!field.value.trim()) return;
  const cursor = [field.selectionStart, field.selectionEnd];
  field.select();
  const copied = document.execCommand("copy");
  if (copied) field.setSelectionRange(...cursor); // or the next key would replace the draft
  label.dataset.words ??= label.textContent;
  label.textContent = copied ? "Copied" : "Press Ctrl+C";
  setTimeout(() => (label.textContent = label.dataset.words), 2000);
});

// Alt+P presses that button, also from inside the draft. On a Mac its `key` is another letter.
function isCopyKey(event) {
  return event.code === "KeyP" && event.altKey && !event.ctrlKey && !event.metaKey;
}
window.addEventListener(
  "keydown",
  (event) => {
    const button = document.querySelector(".lk [data-copy]");
    if (!button || !isCopyKey(event)) return;
    drop(event);
    if (!event.repeat) button.click();
  },
  true,
);
