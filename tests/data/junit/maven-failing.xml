<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.199" tests="5" errors="1" skipped="1" failures="2">
  <properties/>
  <testcase name="rows{int}[1]" classname="shop.CartTest" time="0.084"/>
  <testcase name="rows{int}[2]" classname="shop.CartTest" time="0.014">
    <failure message="expected: &lt;8&gt; but was: &lt;4&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <8> but was: <4>
	at shop.CartTest.rows(CartTest.java:17)
]]></failure>
  </testcase>
  <testcase name="total" classname="shop.CartTest" time="0.007">
    <failure message="expected: &lt;15&gt; but was: &lt;10&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <15> but was: <10>
	at shop.CartTest.total(CartTest.java:12)
]]></failure>
  </testcase>
  <testcase name="refunds" classname="shop.CartTest" time="0">
    <skipped message="not implemented"/>
  </testcase>
  <testcase name="unknownCode" classname="shop.CartTest$Discount" time="0">
    <error message="unknown code NONE" type="java.lang.IllegalArgumentException">java.lang.IllegalArgumentException: unknown code NONE
	at shop.CartTest$Discount.unknownCode(CartTest.java:28)
</error>
  </testcase>
</testsuite>