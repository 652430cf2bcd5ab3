// Starts the console: the sign-in page until there is a token that works, then the shell and its pages.

import { ApiError } from "./lib/api.js";
import { element } from "./lib/dom.js";
import { startMonitor } from "./lib/monitor.js";
import { adminToken, signOut, takeTokenFromAddress } from "./lib/session.js";
import { signInPage } from "./pages/sign-in.js";
import { shell } from "./shell.js";
import { loading } from "./ui/loading.js";

function start() {
  const app = element("#app");
  if (!adminToken()) return app.replaceChildren(signInPage());
  const connect = () =>
    startMonitor().catch((error) => {
      if (error instanceof ApiError && error.status === 403) signOut("refused");
      throw error;
    });
  app.replaceChildren(loading(connect, shell).node);
}

takeTokenFromAddress();
addEventListener("hashchange", () => takeTokenFromAddress() && location.reload());
start();
