<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.FlakyTest" time="0.244" tests="2" errors="0" skipped="0" failures="1">
  <properties/>
  <testcase name="connects" classname="shop.FlakyTest" time="0">
    <flakyFailure message="expected:&lt;2&gt; but was:&lt;1&gt;" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: expected:<2> but was:<1>
	at shop.FlakyTest.connects(FlakyTest.java:8)
]]></stackTrace>
    </flakyFailure>
  </testcase>
</testsuite>