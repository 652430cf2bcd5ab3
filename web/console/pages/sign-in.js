// Asks for the admin token, and tries it before keeping it.

import { ApiError, call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { signIn, wasRefused } from "../lib/session.js";
import { Mistake, textField } from "../ui/fields.js";
import { form } from "../ui/form.js";
import { brand, languageSwitch, notice } from "../ui/parts.js";

export function signInPage() {
  const token = textField({
    name: "token",
    label: t("Admin token"),
    hint: t("The value of FLASHSALE_ADMIN_TOKEN. This tab remembers it until you close it."),
    input: { type: "password", autocomplete: "current-password", autofocus: true },
    max: 4096,
    required: true,
    wide: true,
  });
  return h(
    "main",
    { class: "sign-in" },
    brand(),
    h(
      "div",
      { class: "card" },
      h("h1", {}, t("Sign in to the console")),
      wasRefused() && notice("warn", t("The token was refused. It may have been changed.")),
      form({ fields: [token], submit: t("Sign in"), onSubmit: tryToken }),
    ),
    languageSwitch(),
  );
}

/** @param {Record<string, string>} values */
async function tryToken({ token }) {
  await call("GET", "/status", { token }).catch((error) => {
    const refused = error instanceof ApiError && [401, 403].includes(error.status);
    throw refused ? new Mistake(t("That is not the admin token."), "token") : error;
  });
  signIn(token);
}
