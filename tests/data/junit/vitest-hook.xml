<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="5" failures="1" errors="0" time="0.018154591">
    <testsuite name="test/cart.test.js" timestamp="2027-01-08T15:53:28.523Z" hostname="localhost" tests="3" failures="1" errors="0" skipped="2" time="0.009493239">
        <testcase classname="test/cart.test.js" name="database &gt; queries" time="0">
            <skipped/>
        </testcase>
        <testcase classname="test/cart.test.js" name="database &gt; inserts" time="0">
            <skipped/>
        </testcase>
        <testcase classname="test/cart.test.js" name="database" time="0.008278966">
            <failure message="no database" type="Error">
Error: no database
 ❯ test/cart.test.js:5:11
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="test/order.test.js" timestamp="2027-01-08T15:53:28.532Z" hostname="localhost" tests="2" failures="0" errors="0" skipped="0" time="0.008661352">
        <testcase classname="test/order.test.js" name="cart &gt; computes the total" time="0.006617747">
        </testcase>
        <testcase classname="test/order.test.js" name="accepts an empty order" time="0.00023527">
        </testcase>
    </testsuite>
</testsuites>
