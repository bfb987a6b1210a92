<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="bun test" tests="7" assertions="5" failures="3" skipped="1" time="0.01814862">
  <testsuite name="test/cart.test.js" file="test/cart.test.js" tests="5" assertions="3" failures="3" skipped="1" time="0.009420904" hostname="localhost" timestamp="2027-01-08T15:56:14.707Z">
    <testsuite name="cart" file="test/cart.test.js" line="4" tests="5" assertions="3" failures="3" skipped="1" time="0" hostname="localhost" timestamp="2027-01-08T15:56:14.707Z">
      <testcase name="computes the total" classname="cart" time="0.000363" file="test/cart.test.js" line="5" assertions="1">
        <failure type="AssertionError" message="expect(received).toBe(expected)&#10;&#10;Expected: 15&#10;Received: 10&#10;">AssertionError: expect(received).toBe(expected)&#10;&#10;Expected: 15&#10;Received: 10&#10;&#10;      at test/cart.test.js:6:25&#10;</failure>
      </testcase>
      <testsuite name="discount" file="test/cart.test.js" line="9" tests="1" assertions="0" failures="1" skipped="0" time="0" hostname="localhost" timestamp="2027-01-08T15:56:14.707Z">
        <testcase name="ignores an unknown code" classname="discount &gt; cart" time="0.000221" file="test/cart.test.js" line="10" assertions="0">
          <failure type="TypeError" message="undefined is not an object (evaluating &apos;{ HALF: { percent: 50 } }[code].percent&apos;)">TypeError: undefined is not an object (evaluating &apos;{ HALF: { percent: 50 } }[code].percent&apos;)&#10;      at discount (src/cart.js:6:36)&#10;      at test/cart.test.js:11:14&#10;</failure>
        </testcase>
      </testsuite>
      <testcase name="prices 1 item(s)" classname="cart" time="0.000037" file="test/cart.test.js" line="16" assertions="1" />
      <testcase name="prices 4 item(s)" classname="cart" time="0.000088" file="test/cart.test.js" line="16" assertions="1">
        <failure type="AssertionError" message="expect(received).toBe(expected)&#10;&#10;Expected: 8&#10;Received: 4&#10;">AssertionError: expect(received).toBe(expected)&#10;&#10;Expected: 8&#10;Received: 4&#10;&#10;      at test/cart.test.js:17:31&#10;</failure>
      </testcase>
      <testcase name="refunds" classname="cart" time="0" file="test/cart.test.js" line="21" assertions="0">
        <skipped />
      </testcase>
    </testsuite>
  </testsuite>
  <testsuite name="test/order.test.js" file="test/order.test.js" tests="2" assertions="2" failures="0" skipped="0" time="0.000492772" hostname="localhost" timestamp="2027-01-08T15:56:14.717Z">
    <testsuite name="cart" file="test/order.test.js" line="4" tests="1" assertions="1" failures="0" skipped="0" time="0" hostname="localhost" timestamp="2027-01-08T15:56:14.717Z">
      <testcase name="computes the total" classname="cart" time="0.000045" file="test/order.test.js" line="5" assertions="1" />
    </testsuite>
    <testcase name="accepts an empty order" classname="" time="0.000019" file="test/order.test.js" line="10" assertions="1" />
  </testsuite>
</testsuites>
