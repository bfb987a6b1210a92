<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="4" failures="2" errors="0" time="1.463">
  <testsuite name="database" errors="0" failures="2" skipped="0" timestamp="2027-01-08T15:54:20" time="0.744" tests="2">
    <testcase classname="database queries" name="database queries" time="0.001">
      <failure>Error: no database
    at Object.&lt;anonymous&gt; (/repository/test/cart.test.js:3:11)
    at Promise.finally.completed (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusHook (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1136:40)
    at _runTestsForDescribeBlockOnce (/repository/node_modules/jest-circus/build/jestAdapterInit.js:941:7)
    at _runTestsForDescribeBlock (/repository/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/repository/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/repository/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/repository/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/repository/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/repository/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/repository/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="database inserts" name="database inserts" time="0.006">
      <failure>Error: no database
    at Object.&lt;anonymous&gt; (/repository/test/cart.test.js:3:11)
    at Promise.finally.completed (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusHook (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1136:40)
    at _runTestsForDescribeBlockOnce (/repository/node_modules/jest-circus/build/jestAdapterInit.js:941:7)
    at _runTestsForDescribeBlock (/repository/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/repository/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/repository/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/repository/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/repository/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/repository/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/repository/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
  </testsuite>
  <testsuite name="cart" errors="0" failures="0" skipped="0" timestamp="2027-01-08T15:54:21" time="0.119" tests="2">
    <testcase classname="cart computes the total" name="cart computes the total" time="0.003">
    </testcase>
    <testcase classname=" accepts an empty order" name=" accepts an empty order" time="0.005">
    </testcase>
  </testsuite>
</testsuites>