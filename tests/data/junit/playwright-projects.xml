<testsuites id="" name="" tests="4" failures="2" skipped="0" errors="0" time="4.001404000000001">
<testsuite name="test/cart.test.js" timestamp="2027-01-08T15:57:27.441Z" hostname="desktop" tests="1" failures="1" skipped="0" time="0.015" errors="0">
<testcase name="cart › computes the total" classname="test/cart.test.js" time="0.015">
<system-out>
<![CDATA[
[[ATTACHMENT|test-results/test-cart-cart-computes-the-total-desktop/error-context.md]]
]]>
</system-out>
<failure message="expect(received).toBe(expected) // Object.is equality" type="expect.toBe">
<![CDATA[  [desktop] › test/cart.test.js:5:3 › cart › computes the total ────────────────────────────────────

    Error: expect(received).toBe(expected) // Object.is equality

    Expected: 15
    Received: 10

      4 | test.describe("cart", () => {
      5 |   test("computes the total", () => {
    > 6 |     expect(total(5, 3)).toBe(15);
        |                         ^
      7 |   });
      8 |
      9 |   test.describe("discount", () => {
        at /repository/test/cart.test.js:6:25

    Error Context: test-results/test-cart-cart-computes-the-total-desktop/error-context.md
]]>
</failure>
</testcase>
</testsuite>
<testsuite name="test/order.test.js" timestamp="2027-01-08T15:57:27.441Z" hostname="desktop" tests="1" failures="0" skipped="0" time="0.011" errors="0">
<testcase name="cart › computes the total" classname="test/order.test.js" time="0.011">
</testcase>
</testsuite>
<testsuite name="test/cart.test.js" timestamp="2027-01-08T15:57:27.441Z" hostname="mobile" tests="1" failures="1" skipped="0" time="0.015" errors="0">
<testcase name="cart › computes the total" classname="test/cart.test.js" time="0.015">
<system-out>
<![CDATA[
[[ATTACHMENT|test-results/test-cart-cart-computes-the-total-mobile/error-context.md]]
]]>
</system-out>
<failure message="expect(received).toBe(expected) // Object.is equality" type="expect.toBe">
<![CDATA[  [mobile] › test/cart.test.js:5:3 › cart › computes the total ─────────────────────────────────────

    Error: expect(received).toBe(expected) // Object.is equality

    Expected: 15
    Received: 10

      4 | test.describe("cart", () => {
      5 |   test("computes the total", () => {
    > 6 |     expect(total(5, 3)).toBe(15);
        |                         ^
      7 |   });
      8 |
      9 |   test.describe("discount", () => {
        at /repository/test/cart.test.js:6:25

    Error Context: test-results/test-cart-cart-computes-the-total-mobile/error-context.md
]]>
</failure>
</testcase>
</testsuite>
<testsuite name="test/order.test.js" timestamp="2027-01-08T15:57:27.441Z" hostname="mobile" tests="1" failures="0" skipped="0" time="0.014" errors="0">
<testcase name="cart › computes the total" classname="test/order.test.js" time="0.014">
</testcase>
</testsuite>
</testsuites>