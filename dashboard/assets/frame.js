// Spares Streamlit a failed search for its server under each page's own path.
window.__streamlit = { BACKEND_BASE_URL: location.origin };

setInterval(async () => {
  const app = document.querySelector("[data-testid=stApp]");
  if (!app) return;
  // The account corner and dialogs lie outside the app, but follow the theme chosen in its menu.
  document.documentElement.style.colorScheme = getComputedStyle(app).colorScheme;

  // When a sign-in ends, the server closes the WebSocket. Leave the page then, so that members'
  // words do not stay on the screen; the sign-in page leads back here.
  if (app.dataset.testConnectionState === "CONNECTED") return;
  const reply = await fetch("/_stcore/health").catch(() => null);
  if (reply?.status === 401) location.reload();
}, 700);
