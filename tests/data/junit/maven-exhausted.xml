<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.FlakyTest" time="0.222" tests="2" errors="0" skipped="0" failures="2">
  <properties/>
  <testcase name="connects" classname="shop.FlakyTest" time="0.024">
    <failure message="expected:&lt;9&gt; but was:&lt;1&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected:<9> but was:<1>
	at shop.FlakyTest.connects(FlakyTest.java:8)
]]></failure>
    <rerunFailure message="expected:&lt;9&gt; but was:&lt;2&gt;" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: expected:<9> but was:<2>
	at shop.FlakyTest.connects(FlakyTest.java:8)
]]></stackTrace>
    </rerunFailure>
  </testcase>
</testsuite>