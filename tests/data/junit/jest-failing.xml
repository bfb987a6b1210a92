<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="7" failures="3" errors="0" time="1.103">
  <testsuite name="cart" errors="0" failures="3" skipped="1" timestamp="2027-01-08T15:54:16" time="0.356" tests="5">
    <testcase classname="cart computes the total" name="cart computes the total" time="0.01">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 15
Received: 10
    at Object.toBe (/repository/test/cart.test.js:5:25)
    at Promise.finally.completed (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/repository/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/repository/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/repository/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/repository/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/repository/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/repository/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/repository/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/repository/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="cart discount ignores an unknown code" name="cart discount ignores an unknown code" time="0.003">
      <failure>TypeError: Cannot read properties of undefined (reading &apos;percent&apos;)
    at percent (/repository/src/cart.js:6:42)
    at Object.discount (/repository/test/cart.test.js:10:14)
    at Promise.finally.completed (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/repository/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/repository/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/repository/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/repository/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/repository/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/repository/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/repository/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/repository/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/repository/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="cart prices 1 item(s)" name="cart prices 1 item(s)" time="0.001">
    </testcase>
    <testcase classname="cart prices 4 item(s)" name="cart prices 4 item(s)" time="0.001">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 8
Received: 4
    at Object.toBe (/repository/test/cart.test.js:16:31)
    at Promise.finally.completed (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/repository/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/repository/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/repository/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/repository/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/repository/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/repository/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/repository/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/repository/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/repository/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="cart refunds" name="cart refunds" time="0">
      <skipped/>
    </testcase>
  </testsuite>
  <testsuite name="cart" errors="0" failures="0" skipped="0" timestamp="2027-01-08T15:54:16" time="0.092" tests="2">
    <testcase classname="cart computes the total" name="cart computes the total" time="0.001">
    </testcase>
    <testcase classname=" accepts an empty order" name=" accepts an empty order" time="0">
    </testcase>
  </testsuite>
</testsuites>