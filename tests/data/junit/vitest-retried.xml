<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="8" failures="0" errors="0" time="0.046633929">
    <testsuite name="test/cart.test.js" timestamp="2027-01-08T15:53:30.354Z" hostname="localhost" tests="5" failures="0" errors="0" skipped="1" time="0.011893292">
        <testcase classname="test/cart.test.js" name="cart &gt; computes the total" time="0.002031923">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; discount &gt; ignores an unknown code" time="0.000262993">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; prices 1 item(s)" time="0.000232204">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; prices 4 item(s)" time="0.004292816">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; refunds" time="0">
            <skipped/>
        </testcase>
    </testsuite>
    <testsuite name="test/flaky.test.js" timestamp="2027-01-08T15:53:30.367Z" hostname="localhost" tests="1" failures="0" errors="0" skipped="0" time="0.025620847">
        <testcase classname="test/flaky.test.js" name="connects" time="0.023414678">
        </testcase>
    </testsuite>
    <testsuite name="test/order.test.js" timestamp="2027-01-08T15:53:30.367Z" hostname="localhost" tests="2" failures="0" errors="0" skipped="0" time="0.00911979">
        <testcase classname="test/order.test.js" name="cart &gt; computes the total" time="0.007165051">
        </testcase>
        <testcase classname="test/order.test.js" name="accepts an empty order" time="0.000259956">
        </testcase>
    </testsuite>
</testsuites>
