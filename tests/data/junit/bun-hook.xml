<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="bun test" tests="3" assertions="2" failures="1" skipped="0" time="0.012405951">
  <testsuite name="test/cart.test.js" file="test/cart.test.js" tests="1" assertions="0" failures="1" skipped="0" time="0.001882163" hostname="localhost" timestamp="2027-01-08T15:56:14.812Z">
    <testsuite name="database" file="test/cart.test.js" line="3" tests="1" assertions="0" failures="1" skipped="0" time="0" hostname="localhost" timestamp="2027-01-08T15:56:14.812Z">
      <testcase name="(unnamed)" classname="database" time="0.000297" file="test/cart.test.js" assertions="0">
        <failure type="Error" message="no database">Error: no database&#10;      at test/cart.test.js:5:34&#10;</failure>
      </testcase>
    </testsuite>
  </testsuite>
  <testsuite name="test/order.test.js" file="test/order.test.js" tests="2" assertions="2" failures="0" skipped="0" time="0.000948596" hostname="localhost" timestamp="2027-01-08T15:56:14.814Z">
    <testsuite name="cart" file="test/order.test.js" line="4" tests="1" assertions="1" failures="0" skipped="0" time="0" hostname="localhost" timestamp="2027-01-08T15:56:14.814Z">
      <testcase name="computes the total" classname="cart" time="0.000063" file="test/order.test.js" line="5" assertions="1" />
    </testsuite>
    <testcase name="accepts an empty order" classname="" time="0.000017" file="test/order.test.js" line="10" assertions="1" />
  </testsuite>
</testsuites>
