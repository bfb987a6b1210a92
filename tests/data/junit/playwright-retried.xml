<testsuites id="" name="" tests="8" failures="0" skipped="1" errors="0" time="1.5994719999999998">
<testsuite name="test/cart.test.js" timestamp="2027-01-08T15:57:24.862Z" hostname="" tests="5" failures="0" skipped="1" time="0.02" errors="0">
<testcase name="cart › computes the total" classname="test/cart.test.js" time="0.014">
</testcase>
<testcase name="cart › discount › ignores an unknown code" classname="test/cart.test.js" time="0.001">
</testcase>
<testcase name="cart › prices 1 item(s)" classname="test/cart.test.js" time="0.001">
</testcase>
<testcase name="cart › prices 4 item(s)" classname="test/cart.test.js" time="0.004">
</testcase>
<testcase name="cart › refunds" classname="test/cart.test.js">
<properties>
<property name="skip" value="">
</property>
</properties>
<skipped>
</skipped>
</testcase>
</testsuite>
<testsuite name="test/flaky.test.js" timestamp="2027-01-08T15:57:24.862Z" hostname="" tests="1" failures="0" skipped="0" time="0.015" errors="0">
<testcase name="connects" classname="test/flaky.test.js" time="0.015">
<system-out>
<![CDATA[
[[ATTACHMENT|test-results/test-flaky-connects/error-context.md]]
]]>
</system-out>
</testcase>
</testsuite>
<testsuite name="test/order.test.js" timestamp="2027-01-08T15:57:24.862Z" hostname="" tests="2" failures="0" skipped="0" time="0.003" errors="0">
<testcase name="cart › computes the total" classname="test/order.test.js" time="0.002">
</testcase>
<testcase name="accepts an empty order" classname="test/order.test.js" time="0.001">
</testcase>
</testsuite>
</testsuites>