<testsuite name="Mocha Tests" tests="7" failures="0" errors="3" skipped="1" timestamp="Fri, 08 Jan 2027 15:54:34 GMT" time="0.018">
<testcase classname="" name="accepts an empty order" file="/repository/test/order.test.js" time="0.001"/>
<testcase classname="cart" name="computes the total" file="/repository/test/cart.test.js" time="0.001"><failure>Expected values to be strictly equal:

10 !== 15


      + expected - actual

      -10
      +15
      
AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:

10 !== 15

    at Context.&#x3C;anonymous&#x3E; (file:///repository/test/cart.test.js:6:12)
    at process.processImmediate (node:internal/timers:574:21)</failure></testcase>
<testcase classname="cart" name="prices 1 item(s)" file="/repository/test/cart.test.js" time="0.001"/>
<testcase classname="cart" name="prices 4 item(s)" file="/repository/test/cart.test.js" time="0"><failure>Expected values to be strictly equal:

4 !== 8


      + expected - actual

      -4
      +8
      
AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:

4 !== 8

    at Context.&#x3C;anonymous&#x3E; (file:///repository/test/cart.test.js:17:14)
    at process.processImmediate (node:internal/timers:574:21)</failure></testcase>
<testcase classname="cart" name="refunds" file="/repository/test/cart.test.js" time="0"><skipped/></testcase>
<testcase classname="cart discount" name="ignores an unknown code" file="/repository/test/cart.test.js" time="0"><failure>Cannot read properties of undefined (reading &#x27;percent&#x27;)
TypeError: Cannot read properties of undefined (reading &#x27;percent&#x27;)
    at discount (file:///repository/src/cart.js:6:42)
    at Context.&#x3C;anonymous&#x3E; (file:///repository/test/cart.test.js:11:20)
    at process.processImmediate (node:internal/timers:574:21)</failure></testcase>
<testcase classname="cart" name="computes the total" file="/repository/test/order.test.js" time="0.001"/>
</testsuite>
