<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="8" failures="1" errors="0" time="0.016126175">
    <testsuite name="test/broken.test.js" timestamp="2027-01-08T15:53:27.054Z" hostname="localhost" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="test/broken.test.js" name="test/broken.test.js" time="0">
            <failure message="Cannot find module &apos;../src/missing.js&apos; imported from /repository/test/broken.test.js" type="Error">
Error: Cannot find module &apos;../src/missing.js&apos; imported from /repository/test/broken.test.js
 ❯ test/broken.test.js:2:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="test/cart.test.js" timestamp="2027-01-08T15:53:27.067Z" hostname="localhost" tests="5" failures="0" errors="0" skipped="1" time="0.008894328">
        <testcase classname="test/cart.test.js" name="cart &gt; computes the total" time="0.005984863">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; discount &gt; ignores an unknown code" time="0.000453438">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; prices 1 item(s)" time="0.000177783">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; prices 4 item(s)" time="0.00041142">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; refunds" time="0">
            <skipped/>
        </testcase>
    </testsuite>
    <testsuite name="test/order.test.js" timestamp="2027-01-08T15:53:27.068Z" hostname="localhost" tests="2" failures="0" errors="0" skipped="0" time="0.007231847">
        <testcase classname="test/order.test.js" name="cart &gt; computes the total" time="0.005482913">
        </testcase>
        <testcase classname="test/order.test.js" name="accepts an empty order" time="0.000193232">
        </testcase>
    </testsuite>
</testsuites>
