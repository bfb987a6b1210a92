<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="deno test" tests="9" failures="0" errors="0" time="1.089">
    <testsuite name="./test/cart.test.js" tests="7" disabled="1" errors="0" failures="0">
        <testcase name="computes the total" classname="./test/cart.test.js" time="0.003" line="4" col="6">
        </testcase>
        <testcase name="cart" classname="./test/cart.test.js" time="0.035" line="8" col="6">
        </testcase>
        <testcase name="refunds" classname="./test/cart.test.js" time="0.000" line="17" col="11">
            <skipped/>
        </testcase>
        <testcase name="cart &gt; discount" classname="./test/cart.test.js" time="0.015" line="9" col="11">
        </testcase>
        <testcase name="cart &gt; discount &gt; ignores an unknown code" classname="./test/cart.test.js" time="0.000" line="10" col="13">
        </testcase>
        <testcase name="cart &gt; prices 1 item(s)" classname="./test/cart.test.js" time="0.000" line="13" col="13">
        </testcase>
        <testcase name="cart &gt; prices 4 item(s)" classname="./test/cart.test.js" time="0.000" line="13" col="13">
        </testcase>
    </testsuite>
    <testsuite name="./test/flaky.test.js" tests="1" disabled="0" errors="0" failures="0">
        <testcase name="connects" classname="./test/flaky.test.js" time="0.017" line="4" col="6">
        </testcase>
    </testsuite>
    <testsuite name="./test/order.test.js" tests="1" disabled="0" errors="0" failures="0">
        <testcase name="computes the total" classname="./test/order.test.js" time="0.001" line="4" col="6">
        </testcase>
    </testsuite>
</testsuites>
