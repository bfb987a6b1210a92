<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="9" failures="0" errors="1" time="0.044285784">
    <testsuite name="test/cart.test.js" timestamp="2027-01-08T15:53:34.141Z" hostname="localhost" tests="5" failures="0" errors="0" skipped="1" time="0.009193638">
        <testcase classname="test/cart.test.js" name="cart &gt; computes the total" time="0.006094017">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; discount &gt; ignores an unknown code" time="0.000568143">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; prices 1 item(s)" time="0.000180728">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; prices 4 item(s)" time="0.000436758">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; refunds" time="0">
            <skipped/>
        </testcase>
    </testsuite>
    <testsuite name="test/leak.test.js" timestamp="2027-01-08T15:53:34.150Z" hostname="localhost" tests="1" failures="0" errors="0" skipped="0" time="0.025470025">
        <testcase classname="test/leak.test.js" name="leaks" time="0.024033015">
        </testcase>
    </testsuite>
    <testsuite name="test/order.test.js" timestamp="2027-01-08T15:53:34.150Z" hostname="localhost" tests="2" failures="0" errors="0" skipped="0" time="0.009622121">
        <testcase classname="test/order.test.js" name="cart &gt; computes the total" time="0.007796954">
        </testcase>
        <testcase classname="test/order.test.js" name="accepts an empty order" time="0.000231023">
        </testcase>
    </testsuite>
    <testsuite name="vitest unhandled errors" timestamp="2027-01-08T15:53:34.154Z" hostname="localhost" tests="1" failures="0" errors="1" skipped="0" time="0">
        <testcase classname="vitest unhandled errors" name="Unhandled Rejection: not awaited" time="0">
            <error message="not awaited" type="Error">
Error: not awaited
 ❯ test/leak.test.js:4:18

This error originated in &quot;test/leak.test.js&quot; test file. It doesn&apos;t mean the error was thrown inside the file itself, but while it was running.
The last test to run before this error was &quot;leaks&quot;. This means either:
- the error was thrown while Vitest was running this test, or
- the error was thrown after the test completed, and this was the most recent test at that point.
            </error>
        </testcase>
    </testsuite>
</testsuites>
