<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="cart" time="0.008571" disabled="0" errors="0" tests="5" failures="3" skipped="1" timestamp="2027-01-08T15:54:54.758Z" hostname="localhost">
		<testcase name="computes the total" time="0.001703" classname="cart" file="/repository/test/cart.test.js">
			<failure type="testCodeFailure" message="Expected values to be strictly equal:&#10;&#10;10 !== 15">
Error [ERR_TEST_FAILURE]: Expected values to be strictly equal:

10 !== 15

    at new Promise (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:
  
  10 !== 15
  
      at TestContext.&lt;anonymous> (file:///repository/test/cart.test.js:7:12)
      at Test.runInAsyncScope (node:internal/test_runner/test:896:14)
      at Test.run (node:internal/test_runner/test:1446:25)
      at Test.start (node:internal/test_runner/test:1306:17)
      at node:internal/test_runner/test:1949:81
      at node:internal/per_context/primordials:567:39
      at new Promise (&lt;anonymous>)
      at node:internal/per_context/primordials:558:3
      at Suite.run (node:internal/test_runner/test:1949:23)
      at async startSubtestAfterBootstrap (node:internal/test_runner/harness:363:3) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 10,
    expected: 15,
    operator: 'strictEqual',
    diff: 'simple'
  }
}
			</failure>
		</testcase>
		<testsuite name="discount" time="0.000401" disabled="0" errors="0" tests="1" failures="1" skipped="0" timestamp="2027-01-08T15:54:54.758Z" hostname="localhost">
			<testcase name="ignores an unknown code" time="0.000190" classname="cart.discount" file="/repository/test/cart.test.js">
				<failure type="testCodeFailure" message="Cannot read properties of undefined (reading 'percent')">
Error [ERR_TEST_FAILURE]: Cannot read properties of undefined (reading 'percent')
    at new Promise (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: TypeError [Error]: Cannot read properties of undefined (reading 'percent')
      at discount (file:///repository/src/cart.js:6:42)
      at TestContext.&lt;anonymous> (file:///repository/test/cart.test.js:12:20)
      at Test.runInAsyncScope (node:internal/test_runner/test:896:14)
      at Test.run (node:internal/test_runner/test:1446:25)
      at Test.start (node:internal/test_runner/test:1306:17)
      at node:internal/test_runner/test:1949:81
      at node:internal/per_context/primordials:567:39
      at new Promise (&lt;anonymous>)
      at node:internal/per_context/primordials:558:3
      at Suite.run (node:internal/test_runner/test:1949:23)
}
				</failure>
			</testcase>
		</testsuite>
		<testcase name="prices 1 item(s)" time="0.004390" classname="cart" file="/repository/test/cart.test.js"/>
		<testcase name="prices 4 item(s)" time="0.000234" classname="cart" file="/repository/test/cart.test.js">
			<failure type="testCodeFailure" message="Expected values to be strictly equal:&#10;&#10;4 !== 8">
[Error [ERR_TEST_FAILURE]: Expected values to be strictly equal:

4 !== 8
] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:
  
  4 !== 8
  
      at TestContext.&lt;anonymous> (file:///repository/test/cart.test.js:18:14)
      at Test.runInAsyncScope (node:internal/test_runner/test:896:14)
      at Test.run (node:internal/test_runner/test:1446:25)
      at Suite.processPendingSubtests (node:internal/test_runner/test:1018:18)
      at Test.postRun (node:internal/test_runner/test:1588:19)
      at Test.run (node:internal/test_runner/test:1511:12)
      at async Suite.processPendingSubtests (node:internal/test_runner/test:1018:7) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 4,
    expected: 8,
    operator: 'strictEqual',
    diff: 'simple'
  }
}
			</failure>
		</testcase>
		<testcase name="refunds" time="0.000080" classname="cart" file="/repository/test/cart.test.js">
			<skipped type="skipped" message="true"/>
		</testcase>
	</testsuite>
	<testsuite name="cart" time="0.001746" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2027-01-08T15:54:54.965Z" hostname="localhost">
		<testcase name="computes the total" time="0.000695" classname="cart" file="/repository/test/order.test.js"/>
	</testsuite>
	<testcase name="accepts an empty order" time="0.000127" classname="test" file="/repository/test/order.test.js"/>
	<!-- tests 7 -->
	<!-- suites 3 -->
	<!-- pass 3 -->
	<!-- fail 3 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 0 -->
	<!-- duration_ms 469.614157 -->
</testsuites>
