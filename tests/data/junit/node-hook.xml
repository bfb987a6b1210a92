<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="database" time="0.000999" disabled="0" errors="0" tests="2" failures="2" skipped="0" timestamp="2027-01-08T15:54:55.988Z" hostname="localhost">
		<testcase name="queries" time="0.000000" classname="database" file="/repository/test/cart.test.js">
			<failure type="cancelledByParent" message="test did not finish before its parent and was cancelled">
[Error [ERR_TEST_FAILURE]: test did not finish before its parent and was cancelled] { code: 'ERR_TEST_FAILURE', failureType: 'cancelledByParent', cause: 'test did not finish before its parent and was cancelled' }
			</failure>
		</testcase>
		<testcase name="inserts" time="0.000000" classname="database" file="/repository/test/cart.test.js">
			<failure type="cancelledByParent" message="test did not finish before its parent and was cancelled">
[Error [ERR_TEST_FAILURE]: test did not finish before its parent and was cancelled] { code: 'ERR_TEST_FAILURE', failureType: 'cancelledByParent', cause: 'test did not finish before its parent and was cancelled' }
			</failure>
		</testcase>
	</testsuite>
	<testsuite name="cart" time="0.002137" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2027-01-08T15:54:56.047Z" hostname="localhost">
		<testcase name="computes the total" time="0.000639" classname="cart" file="/repository/test/order.test.js"/>
	</testsuite>
	<testcase name="accepts an empty order" time="0.000158" classname="test" file="/repository/test/order.test.js"/>
	<!-- tests 4 -->
	<!-- suites 2 -->
	<!-- pass 2 -->
	<!-- fail 0 -->
	<!-- cancelled 2 -->
	<!-- skipped 0 -->
	<!-- todo 0 -->
	<!-- duration_ms 242.463199 -->
</testsuites>
