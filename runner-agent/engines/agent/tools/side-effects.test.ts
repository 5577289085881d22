import { expect, test } from "vitest";
import { isReplay, withoutKey, writes } from "./side-effects.ts";

test.each(["get_order", "listOrders", "check-stock", "search"])("%s is named like a read", (tool) => {
  expect(writes([], tool, {})).toBe(false);
});

test.each(["checkout", "check_out", "get_or_create_user", "findAndReplace", "listing_create"])("%s writes", (tool) => {
  expect(writes([], tool, {})).toBe(true);
});

test("only the same idempotency key makes a retry safe", () => {
  const order = (idempotency_key) => ({ name: "order", arguments: { item: "kettle", idempotency_key } });
  const seen = new Set();
  expect(["a", "a", "b", "", ""].map((key) => isReplay(order(key), seen))).toEqual([false, true, false, false, false]);
  expect(withoutKey(order("a"))).toEqual(withoutKey(order("b")));
});
