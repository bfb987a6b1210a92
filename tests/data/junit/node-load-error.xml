<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="test/broken.test.js" time="0.136180" classname="test" file="/repository/test/broken.test.js">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<testsuite name="cart" time="0.008466" disabled="0" errors="0" tests="5" failures="0" skipped="1" timestamp="2027-01-08T15:54:55.466Z" hostname="localhost">
		<testcase name="computes the total" time="0.005227" classname="cart" file="/repository/test/cart.test.js"/>
		<testsuite name="discount" time="0.000402" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2027-01-08T15:54:55.467Z" hostname="localhost">
			<testcase name="ignores an unknown code" time="0.000178" classname="cart.discount" file="/repository/test/cart.test.js"/>
		</testsuite>
		<testcase name="prices 1 item(s)" time="0.000130" classname="cart" file="/repository/test/cart.test.js"/>
		<testcase name="prices 4 item(s)" time="0.000117" classname="cart" file="/repository/test/cart.test.js"/>
		<testcase name="refunds" time="0.000067" classname="cart" file="/repository/test/cart.test.js">
			<skipped type="skipped" message="true"/>
		</testcase>
	</testsuite>
	<testsuite name="cart" time="0.001774" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2027-01-08T15:54:55.636Z" hostname="localhost">
		<testcase name="computes the total" time="0.000714" classname="cart" file="/repository/test/order.test.js"/>
	</testsuite>
	<testcase name="accepts an empty order" time="0.000136" classname="test" file="/repository/test/order.test.js"/>
	<!-- tests 8 -->
	<!-- suites 3 -->
	<!-- pass 6 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 0 -->
	<!-- duration_ms 503.681174 -->
</testsuites>
