import js from "@eslint/js";
import globals from "globals";

const readonly = (...names) => Object.fromEntries(names.map((name) => [name, "readonly"]));
const timers = readonly("setTimeout", "clearTimeout", "setInterval", "clearInterval");
const runsWith = (files, provided) => ({ files, languageOptions: { globals: provided } });

export default [
  { ignores: ["target/", ".flashsale/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  // The client also runs in mini-programs, which lack most of a browser's globals.
  runsWith(["clients/js/**"], { ...timers, ...readonly("fetch", "AbortSignal") }),
  runsWith(["clients/*.js", "clients/mini-program/**"], { ...timers, ...readonly("wx", "App", "Page", "console") }),
  runsWith(["web/**"], globals.browser),
  runsWith(["load/**"], readonly("__ENV", "__VU", "__ITER", "open", "console")),
  // Browser tests hand functions to the page.
  runsWith(["tests/**", "**/*.test.js"], { ...globals.node, ...globals.browser }),
];
