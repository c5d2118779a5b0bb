// Spares Streamlit a failed search for its server under each page's own path.
window.__streamlit = { BACKEND_BASE_URL: location.origin };

// The banners refresh every few seconds, so a silent socket means a lost or frozen server. A
// browser can take many minutes to notice that, while the queue only looks quiet.
const TICK_MS = 700;
const SILENCE_MS = 30_000;
let silence = 0;
window.WebSocket = class extends WebSocket {
  constructor(...args) {
    super(...args);
    this.addEventListener("message", () => (silence = 0));
  }
};

setInterval(async () => {
  const app = document.querySelector("[data-testid=stApp]");
  if (!app) return;
  // The account corner and dialogs lie outside the app, but follow the theme chosen in its menu.
  document.documentElement.style.colorScheme = getComputedStyle(app).colorScheme;

  if (!document.hidden) silence += TICK_MS; // a hidden tab's timers are slowed
  document.querySelector(".lk-stale").hidden = silence < SILENCE_MS;

  // When a sign-in ends, the server closes the WebSocket. Leave the page then, so that members'
  // words do not stay on the screen; the sign-in page leads back here.
  if (app.dataset.testConnectionState === "CONNECTED") return;
  const reply = await fetch("/_stcore/health").catch(() => null);
  if (reply?.status !== 401) return;
  document.body.replaceChildren();
  location.reload();
}, TICK_MS);
