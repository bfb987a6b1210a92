<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="refunds" time="0.001926" classname="test" file="/repository/test/cart.test.js">
		<skipped type="todo" message="not implemented"/>
		<failure type="testCodeFailure" message="Expected values to be strictly equal:&#10;&#10;1 !== 2">
[Error [ERR_TEST_FAILURE]: Expected values to be strictly equal:

1 !== 2
] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:
  
  1 !== 2
  
      at TestContext.&lt;anonymous> (file:///repository/test/cart.test.js:5:10)
      at Test.runInAsyncScope (node:internal/test_runner/test:896:14)
      at Test.run (node:internal/test_runner/test:1446:25)
      at Test.start (node:internal/test_runner/test:1306:17)
      at startSubtestAfterBootstrap (node:internal/test_runner/harness:363:17) {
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
	<testsuite name="cart" time="0.004869" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2027-01-08T15:54:56.743Z" hostname="localhost">
		<testcase name="computes the total" time="0.000651" classname="cart" file="/repository/test/order.test.js"/>
	</testsuite>
	<testcase name="accepts an empty order" time="0.000243" classname="test" file="/repository/test/order.test.js"/>
	<!-- tests 3 -->
	<!-- suites 1 -->
	<!-- pass 2 -->
	<!-- fail 0 -->
	<!-- cancelled 0 -->
	<!-- skipped 0 -->
	<!-- todo 1 -->
	<!-- duration_ms 548.526985 -->
</testsuites>
