// Small things that Streamlit does not do. Every page still works without them.

// A held key is one press. The server guards too, but cannot tell a slow repeat from a person.
window.addEventListener(
  "keydown",
  (event) => {
    const typing = event.target.matches("textarea, input:not([type=checkbox], [type=radio])");
    const shortcut = event.key.length === 1 && event.key !== " ";
    if (event.repeat && !typing && (shortcut || event.key === "Enter")) {
      event.preventDefault();
      event.stopImmediatePropagation();
    }
  },
  true,
);

// Follow our own links as the Back button would, so that the session and its drafts survive.
document.addEventListener("click", (event) => {
  const link = event.target.closest(".lk a[href]:not([target], [download])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  window.dispatchEvent(new PopStateEvent("popstate"));
});

// Scroll a pane to the item that it is about, once for each item: never while someone reads.
// Give the cursor to a question when it is asked.
const revealed = new WeakMap();
const focused = new WeakSet();
new MutationObserver(() => {
  const field = document.querySelector(".st-key-autofocus input");
  if (field && !focused.has(field)) {
    focused.add(field);
    field.focus();
  }
  for (const item of document.querySelectorAll("[data-reveal]")) {
    const pane = item.closest("[class*='st-key-scroll']");
    if (!pane || revealed.get(pane) === item.dataset.reveal) continue;
    revealed.set(pane, item.dataset.reveal);
    const view = pane.getBoundingClientRect();
    const box = item.getBoundingClientRect();
    if (box.top < view.top || box.height > view.height) {
      pane.scrollTop += box.top - view.top;
    } else if (box.bottom > view.bottom) {
      pane.scrollTop += Math.min(box.top - view.top, box.bottom - view.bottom + view.height / 4);
    }
  }
}).observe(document.body, { childList: true, subtree: true });

// Escape leaves a text field, so that the keys work again.
document.addEventListener("keyup", (event) => {
  if (event.key === "Escape" && event.target.matches("input, textarea")) event.target.blur();
});

// The Clipboard API is missing over plain HTTP, which a team's own network may use.
document.addEventListener("click", (event) => {
  const button = event.target.closest(".lk [data-copy]");
  if (!button) return;
  document.querySelector(button.dataset.copy).select();
  button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  setTimeout(() => (button.textContent = "Copy"), 2000);
});
