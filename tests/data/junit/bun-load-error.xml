<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="bun test" tests="8" assertions="6" failures="1" skipped="1" time="0.011787103">
  <testsuite name="test/cart.test.js" file="test/cart.test.js" tests="5" assertions="4" failures="0" skipped="1" time="0.00300776" hostname="localhost" timestamp="2027-01-08T15:56:14.763Z">
    <testsuite name="cart" file="test/cart.test.js" line="4" tests="5" assertions="4" failures="0" skipped="1" time="0" hostname="localhost" timestamp="2027-01-08T15:56:14.763Z">
      <testcase name="computes the total" classname="cart" time="0.000048" file="test/cart.test.js" line="5" assertions="1" />
      <testsuite name="discount" file="test/cart.test.js" line="9" tests="1" assertions="1" failures="0" skipped="0" time="0" hostname="localhost" timestamp="2027-01-08T15:56:14.763Z">
        <testcase name="ignores an unknown code" classname="discount &gt; cart" time="0.000045" file="test/cart.test.js" line="10" assertions="1" />
      </testsuite>
      <testcase name="prices 1 item(s)" classname="cart" time="0.000013" file="test/cart.test.js" line="16" assertions="1" />
      <testcase name="prices 4 item(s)" classname="cart" time="0.000005" file="test/cart.test.js" line="16" assertions="1" />
      <testcase name="refunds" classname="cart" time="0" file="test/cart.test.js" line="21" assertions="0">
        <skipped />
      </testcase>
    </testsuite>
  </testsuite>
  <testsuite name="test/broken.test.js" file="test/broken.test.js" tests="1" assertions="0" failures="1" skipped="0" time="0.00028834" hostname="localhost" timestamp="2027-01-08T15:56:14.766Z">
    <testcase name="(unhandled error)" classname="" time="0" file="test/broken.test.js" assertions="0">
      <failure type="ResolveMessage" message="Cannot find module &apos;../src/missing.js&apos; from &apos;/repository/test/broken.test.js&apos;">error: Cannot find module &apos;../src/missing.js&apos; from &apos;/repository/test/broken.test.js&apos;&#10;</failure>
    </testcase>
  </testsuite>
  <testsuite name="test/order.test.js" file="test/order.test.js" tests="2" assertions="2" failures="0" skipped="0" time="0.000247985" hostname="localhost" timestamp="2027-01-08T15:56:14.767Z">
    <testsuite name="cart" file="test/order.test.js" line="4" tests="1" assertions="1" failures="0" skipped="0" time="0" hostname="localhost" timestamp="2027-01-08T15:56:14.767Z">
      <testcase name="computes the total" classname="cart" time="0.000029" file="test/order.test.js" line="5" assertions="1" />
    </testsuite>
    <testcase name="accepts an empty order" classname="" time="0.000009" file="test/order.test.js" line="10" assertions="1" />
  </testsuite>
</testsuites>
