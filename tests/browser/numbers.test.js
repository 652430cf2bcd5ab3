// The console's arithmetic, which needs no browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { ratesBetween } from "../../web/console/lib/rates.js";
import { readInteger, readMoney, writeMoney } from "../../web/console/lib/typed.js";

test("a price is read however it is ordinarily typed", () => {
  const ways = ["1299", "1299.", "1299.0", " 1,299.00 ", "¥1,299.00", "￥ 1299", "CN¥1,299", "1 299", "1\u00a0299"];
  ways.push("１，２９９．００", "1299。00", "1299元", "1299块", "RMB 1299", "1299 cny", "¥1299元", "\u200e1299");
  for (const typed of ways) assert.deepEqual(readMoney(typed, "CNY"), { value: 129_900 }, typed);
});

test("no cent is lost to floating point", () => {
  const cases = { 19.9: 1990, 0.07: 7, ".5": 50, 1.15: 115, "90071992547409.91": Number.MAX_SAFE_INTEGER };
  for (const [typed, value] of Object.entries(cases)) {
    assert.deepEqual(readMoney(typed, "CNY"), { value });
    assert.deepEqual(readMoney(writeMoney(value, "CNY"), "CNY"), { value });
  }
});

test("a price that could mean two things is refused", () => {
  const mistakes = {
    comma: ["12,50", "1.299,00", "0,500", "1,2999"],
    decimals: ["1.299", "0.001"],
    not_a_number: ["¥", ".", "$12", "1e3", "0x10", "1.2万", "12 50", "1.2.3", "9块9", "10²"],
    too_large: ["90071992547409.92"],
  };
  for (const [mistake, ways] of Object.entries(mistakes)) {
    for (const typed of ways) assert.deepEqual(readMoney(typed, "CNY"), { mistake }, typed);
  }
});

test("each currency has its own sign and decimals", () => {
  assert.deepEqual(readMoney("$12.5", "USD"), { value: 1250 });
  assert.deepEqual(readMoney("¥1,299", "JPY"), { value: 1299 });
  assert.deepEqual(readMoney("1.250", "KWD"), { value: 1250 });
  assert.equal(writeMoney(1299, "JPY"), "1299");
});

test("units are whole numbers", () => {
  assert.deepEqual(["１０，０００", "−3", "1.000"].map(readInteger), [
    { value: 10_000 },
    { value: -3 },
    { mistake: "decimals" },
  ]);
});

test("rates go by the server's clock, and skip totals that restarted or are missing", () => {
  const at = (ms, total) => ({
    server_time: new Date(ms).toISOString(),
    totals: total === null ? null : { accepted: total, refused: total * 10, stored: 0 },
  });
  assert.deepEqual(ratesBetween(at(0, 100), at(2000, 400)), {
    from: 0,
    to: 2000,
    accepted: 150,
    refused: 1500,
    stored: 0,
  });
  assert.equal(ratesBetween(at(0, 100), at(1000, 5)), null);
  assert.equal(ratesBetween(at(0, null), at(1000, 5)), null);
  assert.equal(ratesBetween(at(1000, 1), at(1000, 5)), null);
});
