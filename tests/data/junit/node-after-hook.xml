<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="database" time="0.005113" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2027-01-08T15:54:58.287Z" hostname="localhost">
		<testcase name="queries" time="0.000756" classname="database" file="/repository/test/cart.test.js"/>
	</testsuite>
	<testsuite name="cart" time="0.001652" disabled="0" errors="0" tests="1" failures="0" skipped="0" timestamp="2027-01-08T15:54:58.517Z" hostname="localhost">
		<testcase name="computes the total" time="0.000656" classname="cart" file="/repository/test/order.test.js"/>
	</testsuite>
	<testcase name="accepts an empty order" time="0.000258" classname="test" file="/repository/test/order.test.js"/>
	<!-- tests 3 -->
	<!-- suites 2 -->
	<!-- pass 3 -->
	<!-- fail 0 -->
	<!-- cancelled 0 -->
	<!-- skipped 0 -->
	<!-- todo 0 -->
	<!-- duration_ms 479.780857 -->
</testsuites>
