<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="deno test" tests="2" failures="0" errors="0" time="0.488">
    <testsuite name="./test/cart.test.js" tests="1" disabled="1" errors="0" failures="0">
        <testcase name="queries" classname="./test/cart.test.js" line="5" col="6">
            <skipped/>
        </testcase>
    </testsuite>
    <testsuite name="./test/order.test.js" tests="1" disabled="0" errors="0" failures="0">
        <testcase name="computes the total" classname="./test/order.test.js" time="0.001" line="4" col="6">
        </testcase>
    </testsuite>
</testsuites>
