<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="" tests="7" assertions="5" errors="1" warnings="0" failures="3" skipped="1" time="0.004964">
    <testsuite name="unit" tests="7" assertions="5" errors="1" warnings="0" failures="3" skipped="1" time="0.004964">
      <testsuite name="Shop\Tests\CartTest" file="/repository/tests/CartTest.php" tests="6" assertions="4" errors="1" warnings="0" failures="3" skipped="1" time="0.004934">
        <testcase name="testTotal" class="Shop\Tests\CartTest" classname="Shop.Tests.CartTest" file="/repository/tests/CartTest.php" line="9" assertions="1" time="0.004034">
          <failure type="PHPUnit\Framework\ExpectationFailedException">Shop\Tests\CartTest::testTotal
Failed asserting that 10 is identical to 15.

/repository/tests/CartTest.php:11</failure>
        </testcase>
        <testcase name="testUnknownCode" class="Shop\Tests\CartTest" classname="Shop.Tests.CartTest" file="/repository/tests/CartTest.php" line="14" assertions="0" time="0.000606">
          <error type="RuntimeException">Shop\Tests\CartTest::testUnknownCode
RuntimeException: unknown code NONE

/repository/src/Cart.php:13
/repository/tests/CartTest.php:16</error>
        </testcase>
        <testsuite name="Shop\Tests\CartTest::testRows" tests="3" assertions="3" errors="0" warnings="0" failures="2" skipped="0" time="0.000142">
          <testcase name="testRows with data set #0" class="Shop\Tests\CartTest" classname="Shop.Tests.CartTest" file="/repository/tests/CartTest.php" line="20" assertions="1" time="0.000053"/>
          <testcase name="testRows with data set #1" class="Shop\Tests\CartTest" classname="Shop.Tests.CartTest" file="/repository/tests/CartTest.php" line="20" assertions="1" time="0.000043">
            <failure type="PHPUnit\Framework\ExpectationFailedException">Shop\Tests\CartTest::testRows with data set #1 (3)
Failed asserting that 4 is identical to 6.

/repository/tests/CartTest.php:22</failure>
          </testcase>
          <testcase name="testRows with data set &quot;four items&quot;" class="Shop\Tests\CartTest" classname="Shop.Tests.CartTest" file="/repository/tests/CartTest.php" line="20" assertions="1" time="0.000046">
            <failure type="PHPUnit\Framework\ExpectationFailedException">Shop\Tests\CartTest::testRows with data set "four items" (4)
Failed asserting that 4 is identical to 8.

/repository/tests/CartTest.php:22</failure>
          </testcase>
        </testsuite>
        <testcase name="testRefund" class="Shop\Tests\CartTest" classname="Shop.Tests.CartTest" file="/repository/tests/CartTest.php" line="30" assertions="0" time="0.000151">
          <skipped/>
        </testcase>
      </testsuite>
      <testsuite name="Shop\Tests\OrderTest" file="/repository/tests/OrderTest.php" tests="1" assertions="1" errors="0" warnings="0" failures="0" skipped="0" time="0.000030">
        <testcase name="testTotal" class="Shop\Tests\OrderTest" classname="Shop.Tests.OrderTest" file="/repository/tests/OrderTest.php" line="9" assertions="1" time="0.000030"/>
      </testsuite>
    </testsuite>
  </testsuite>
</testsuites>
