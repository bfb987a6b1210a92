<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="7" failures="0" errors="0" time="1.418">
  <testsuite name="cart" errors="0" failures="0" skipped="1" timestamp="2027-01-08T15:54:18" time="0.529" tests="5">
    <testcase classname="cart computes the total" name="cart computes the total" time="0.009">
    </testcase>
    <testcase classname="cart discount ignores an unknown code" name="cart discount ignores an unknown code" time="0.007">
    </testcase>
    <testcase classname="cart prices 1 item(s)" name="cart prices 1 item(s)" time="0.001">
    </testcase>
    <testcase classname="cart prices 4 item(s)" name="cart prices 4 item(s)" time="0.001">
    </testcase>
    <testcase classname="cart refunds" name="cart refunds" time="0">
      <skipped/>
    </testcase>
  </testsuite>
  <testsuite name="cart" errors="0" failures="0" skipped="0" timestamp="2027-01-08T15:54:19" time="0.06" tests="2">
    <testcase classname="cart computes the total" name="cart computes the total" time="0.001">
    </testcase>
    <testcase classname=" accepts an empty order" name=" accepts an empty order" time="0">
    </testcase>
  </testsuite>
</testsuites>