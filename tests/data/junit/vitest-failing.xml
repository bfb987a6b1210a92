<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="7" failures="3" errors="0" time="0.041602972">
    <testsuite name="test/cart.test.js" timestamp="2027-01-08T15:53:25.358Z" hostname="localhost" tests="5" failures="3" errors="0" skipped="1" time="0.03291495">
        <testcase classname="test/cart.test.js" name="cart &gt; computes the total" time="0.02023166">
            <failure message="expected 10 to be 15 // Object.is equality" type="AssertionError">
AssertionError: expected 10 to be 15 // Object.is equality

- Expected
+ Received

- 15
+ 10

 ❯ test/cart.test.js:6:25
            </failure>
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; discount &gt; ignores an unknown code" time="0.004283067">
            <failure message="Cannot read properties of undefined (reading &apos;percent&apos;)" type="TypeError">
TypeError: Cannot read properties of undefined (reading &apos;percent&apos;)
 ❯ test/cart.test.js:11:14
            </failure>
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; prices 1 item(s)" time="0.001347983">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; prices 4 item(s)" time="0.000670545">
            <failure message="expected 4 to be 8 // Object.is equality" type="AssertionError">
AssertionError: expected 4 to be 8 // Object.is equality

- Expected
+ Received

- 8
+ 4

 ❯ test/cart.test.js:17:31
            </failure>
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; refunds" time="0">
            <skipped/>
        </testcase>
    </testsuite>
    <testsuite name="test/order.test.js" timestamp="2027-01-08T15:53:25.372Z" hostname="localhost" tests="2" failures="0" errors="0" skipped="0" time="0.008688022">
        <testcase classname="test/order.test.js" name="cart &gt; computes the total" time="0.004675442">
        </testcase>
        <testcase classname="test/order.test.js" name="accepts an empty order" time="0.00238235">
        </testcase>
    </testsuite>
</testsuites>
