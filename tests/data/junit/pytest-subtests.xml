<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="4" skipped="0" tests="8" time="0.156" timestamp="2027-01-08T15:53:33.594040+00:00" hostname="localhost"><testcase classname="tests.test_cart.RowTest" name="test_rows" time="0.057"><failure message="AssertionError: 4 != 6">self = &lt;tests.test_cart.RowTest testMethod=test_rows&gt;

    def test_rows(self):
        for count in (1, 3, 4):
            with self.subTest(count=count):
&gt;               self.assertEqual(total(2, count), 2 * count)
E               AssertionError: 4 != 6

tests/test_cart.py:10: AssertionError</failure><failure message="AssertionError: 4 != 8">self = &lt;tests.test_cart.RowTest testMethod=test_rows&gt;

    def test_rows(self):
        for count in (1, 3, 4):
            with self.subTest(count=count):
&gt;               self.assertEqual(total(2, count), 2 * count)
E               AssertionError: 4 != 8

tests/test_cart.py:10: AssertionError</failure></testcase><testcase classname="tests.test_cart" name="test_fixture" time="0.010"><failure message="assert 4 == (2 * 3)&#10; +  where 4 = total(2, 3)">subtests = &lt;_pytest.subtests.Subtests object at 0x7f0b8135da10&gt;

    def test_fixture(subtests):
        for count in (1, 3):
            with subtests.test("row", count=count):
&gt;               assert total(2, count) == 2 * count
E               assert 4 == (2 * 3)
E                +  where 4 = total(2, 3)

tests/test_cart.py:16: AssertionError</failure><failure message="contains 1 failed subtest">contains 1 failed subtest</failure></testcase><testcase classname="tests.test_order" name="test_total" time="0.000" /></testsuite></testsuites>