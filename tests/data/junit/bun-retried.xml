<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="bun test" tests="8" assertions="7" failures="0" skipped="1" time="0.014193286">
  <testsuite name="test/cart.test.js" file="test/cart.test.js" tests="5" assertions="4" failures="0" skipped="1" time="0.00692896" hostname="localhost" timestamp="2027-01-08T15:56:14.853Z">
    <testsuite name="cart" file="test/cart.test.js" line="4" tests="5" assertions="4" failures="0" skipped="1" time="0" hostname="localhost" timestamp="2027-01-08T15:56:14.853Z">
      <testcase name="computes the total" classname="cart" time="0.000052" file="test/cart.test.js" line="5" assertions="1" />
      <testsuite name="discount" file="test/cart.test.js" line="9" tests="1" assertions="1" failures="0" skipped="0" time="0" hostname="localhost" timestamp="2027-01-08T15:56:14.853Z">
        <testcase name="ignores an unknown code" classname="discount &gt; cart" time="0.000051" file="test/cart.test.js" line="10" assertions="1" />
      </testsuite>
      <testcase name="prices 1 item(s)" classname="cart" time="0.000021" file="test/cart.test.js" line="16" assertions="1" />
      <testcase name="prices 4 item(s)" classname="cart" time="0.000006" file="test/cart.test.js" line="16" assertions="1" />
      <testcase name="refunds" classname="cart" time="0" file="test/cart.test.js" line="21" assertions="0">
        <skipped />
      </testcase>
    </testsuite>
  </testsuite>
  <testsuite name="test/flaky.test.js" file="test/flaky.test.js" tests="1" assertions="1" failures="0" skipped="0" time="0.000523089" hostname="localhost" timestamp="2027-01-08T15:56:14.860Z">
    <testcase name="connects" classname="" time="0.000006" file="test/flaky.test.js" line="4" assertions="1">
      <flakyFailure type="AssertionError" message="expect(received).toBe(expected)&#10;&#10;Expected: 2&#10;Received: 1&#10;">AssertionError: expect(received).toBe(expected)&#10;&#10;Expected: 2&#10;Received: 1&#10;&#10;      at test/flaky.test.js:5:22&#10;</flakyFailure>
    </testcase>
  </testsuite>
  <testsuite name="test/order.test.js" file="test/order.test.js" tests="2" assertions="2" failures="0" skipped="0" time="0.000330518" hostname="localhost" timestamp="2027-01-08T15:56:14.861Z">
    <testsuite name="cart" file="test/order.test.js" line="4" tests="1" assertions="1" failures="0" skipped="0" time="0" hostname="localhost" timestamp="2027-01-08T15:56:14.861Z">
      <testcase name="computes the total" classname="cart" time="0.000015" file="test/order.test.js" line="5" assertions="1" />
    </testsuite>
    <testcase name="accepts an empty order" classname="" time="0.000023" file="test/order.test.js" line="10" assertions="1" />
  </testsuite>
</testsuites>
