<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="9" failures="3" errors="0" time="0.045314189">
    <testsuite name="test/cart.test.js" timestamp="2027-01-08T15:53:32.339Z" hostname="localhost" tests="5" failures="3" errors="0" skipped="1" time="0.028915314">
        <testcase classname="test/cart.test.js" name="cart &gt; computes the total" time="0.020665672">
            <failure message="expected 10 to be 15 // Object.is equality" type="AssertionError">
AssertionError: expected 10 to be 15 // Object.is equality

- Expected
+ Received

- 15
+ 10

 ❯ test/cart.test.js:6:25
            </failure>
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; discount &gt; ignores an unknown code" time="0.001530755">
            <failure message="Cannot read properties of undefined (reading &apos;percent&apos;)" type="TypeError">
TypeError: Cannot read properties of undefined (reading &apos;percent&apos;)
 ❯ test/cart.test.js:11:14
            </failure>
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; prices 1 item(s)" time="0.000567362">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; prices 4 item(s)" time="0.000664143">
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
    <testsuite name="test/order.test.js" timestamp="2027-01-08T15:53:32.349Z" hostname="localhost" tests="2" failures="0" errors="0" skipped="0" time="0.008018258">
        <testcase classname="test/order.test.js" name="cart &gt; computes the total" time="0.003968097">
        </testcase>
        <testcase classname="test/order.test.js" name="accepts an empty order" time="0.002071969">
        </testcase>
    </testsuite>
    <testsuite name="test/order.test.js" timestamp="2027-01-08T15:53:32.350Z" hostname="localhost" tests="2" failures="0" errors="0" skipped="0" time="0.008380617">
        <testcase classname="test/order.test.js" name="cart &gt; computes the total" time="0.003960954">
        </testcase>
        <testcase classname="test/order.test.js" name="accepts an empty order" time="0.000468728">
        </testcase>
    </testsuite>
</testsuites>
