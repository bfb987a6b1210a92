<testsuite name="Mocha Tests" tests="2" failures="0" errors="1" skipped="-1" timestamp="Fri, 08 Jan 2027 15:54:35 GMT" time="0.014">
<testcase classname="" name="accepts an empty order" file="/repository/test/order.test.js" time="0.001"/>
<testcase classname="database" name="&#x22;before all&#x22; hook for &#x22;queries&#x22;" file="/repository/test/cart.test.js" time="0"><failure>no database
Error: no database
    at Context.&#x3C;anonymous&#x3E; (file:///repository/test/cart.test.js:5:11)
    at process.processImmediate (node:internal/timers:574:21)</failure></testcase>
<testcase classname="cart" name="computes the total" file="/repository/test/order.test.js" time="0"/>
</testsuite>
