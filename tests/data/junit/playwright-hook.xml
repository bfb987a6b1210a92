<testsuites id="" name="" tests="4" failures="0" skipped="1" errors="1" time="1.9913069999999997">
<testsuite name="test/cart.test.js" timestamp="2027-01-08T15:57:22.110Z" hostname="" tests="2" failures="0" skipped="1" time="0" errors="1">
<testcase name="database › queries" classname="test/cart.test.js" time="0">
<system-out>
<![CDATA[
[[ATTACHMENT|test-results/test-cart-database-queries/error-context.md]]
]]>
</system-out>
<error message="no database" type="Error">
<![CDATA[  test/cart.test.js:8:3 › database › queries ───────────────────────────────────────────────────────

    Error: no database

      3 | test.describe("database", () => {
      4 |   test.beforeAll(() => {
    > 5 |     throw new Error("no database");
        |           ^
      6 |   });
      7 |
      8 |   test("queries", () => {});
        at /repository/test/cart.test.js:5:11

    Error Context: test-results/test-cart-database-queries/error-context.md
]]>
</error>
</testcase>
<testcase name="database › inserts" classname="test/cart.test.js">
<skipped>
</skipped>
</testcase>
</testsuite>
<testsuite name="test/order.test.js" timestamp="2027-01-08T15:57:22.110Z" hostname="" tests="2" failures="0" skipped="0" time="0.014" errors="0">
<testcase name="cart › computes the total" classname="test/order.test.js" time="0.012">
</testcase>
<testcase name="accepts an empty order" classname="test/order.test.js" time="0.002">
</testcase>
</testsuite>
</testsuites>