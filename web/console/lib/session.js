// Keeps the admin token for as long as the tab lives. Signing in or out reloads the page, so that nothing
// of the last session stays in memory.

const TOKEN = "flashsale.token";
const REFUSED = "flashsale.refused";

export const adminToken = () => sessionStorage.getItem(TOKEN);

/** Whether the server ended the last session by refusing its token. */
export const wasRefused = () => sessionStorage.getItem(REFUSED) !== null;

/** @param {string} token */
export function signIn(token) {
  remember(token);
  location.reload();
}

/** @param {'refused'} [why] */
export function signOut(why) {
  sessionStorage.removeItem(TOKEN);
  if (why) sessionStorage.setItem(REFUSED, why);
  location.reload();
}

/** Moves the token out of `#token=…`, so that a copied address or a screenshot does not give it away. */
export function takeTokenFromAddress() {
  if (!location.hash.startsWith("#token=")) return false;
  // A query string would read "+" as a space, and base64 tokens have it.
  remember(new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token") ?? "");
  history.replaceState(null, "", "#/live");
  return true;
}

/** @param {string} token */
function remember(token) {
  sessionStorage.setItem(TOKEN, token);
  sessionStorage.removeItem(REFUSED);
}
