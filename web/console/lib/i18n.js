// English and Chinese. The English text is the key, and the type checker refuses one that has no translation.

import { chinese } from "./chinese.js";

const CHOICE = "flashsale.language";

/** @type {'en' | 'zh-CN'} */
export const language = (localStorage.getItem(CHOICE) ?? navigator.language).startsWith("zh") ? "zh-CN" : "en";
document.documentElement.lang = language;

/**
 * @param {keyof typeof chinese} english
 * @param {Record<string, string | number>} [values] What goes in place of each `{name}`.
 */
export function t(english, values = {}) {
  const text = language === "en" ? english : chinese[english];
  return text.replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}

export function switchLanguage() {
  localStorage.setItem(CHOICE, language === "en" ? "zh-CN" : "en");
  location.reload();
}
