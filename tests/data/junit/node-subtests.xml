<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="cart" time="0.011608" disabled="0" errors="0" tests="2" failures="1" skipped="0" timestamp="2027-01-08T15:54:57.396Z" hostname="localhost">
		<testcase name="adds" time="0.000682" classname="cart" file="/repository/test/cart.test.js"/>
		<testcase name="removes" time="0.009537" classname="cart" file="/repository/test/cart.test.js">
			<failure type="testCodeFailure" message="Expected values to be strictly equal:&#10;&#10;1 !== 2">
Error [ERR_TEST_FAILURE]: Expected values to be strictly equal:

1 !== 2

    at TestContext.&lt;anonymous> (file:///repository/test/cart.test.js:6:11) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:
  
  1 !== 2
  
      at TestContext.&lt;anonymous> (file:///repository/test/cart.test.js:6:40)
      at Test.runInAsyncScope (node:internal/test_runner/test:896:14)
      at Test.run (node:internal/test_runner/test:1446:25)
      at Test.start (node:internal/test_runner/test:1306:17)
      at TestContext.test (node:internal/test_runner/test:409:20)
      at TestContext.&lt;anonymous> (file:///repository/test/cart.test.js:6:11)
      at async Test.run (node:internal/test_runner/test:1453:7)
      at async startSubtestAfterBootstrap (node:internal/test_runner/harness:363:3) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 1,
    expected: 2,
    operator: 'strictEqual',
    diff: 'simple'
  }
}
			</failure>
		</testcase>
	</testsuite>
	<testsuite name="cart" time="0.015902" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2027-01-08T15:54:57.691Z" hostname="localhost">
		<testcase name="computes the total" time="0.000729" classname="cart" file="/repository/test/order.test.js"/>
	</testsuite>
	<testcase name="accepts an empty order" time="0.000237" classname="test" file="/repository/test/order.test.js"/>
	<!-- tests 5 -->
	<!-- suites 1 -->
	<!-- pass 3 -->
	<!-- fail 2 -->
	<!-- cancelled 0 -->
	<!-- skipped 0 -->
	<!-- todo 0 -->
	<!-- duration_ms 729.292509 -->
</testsuites>
