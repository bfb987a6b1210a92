<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="3" skipped="1" tests="6" time="0.163" timestamp="2027-01-08T15:53:29.637395+00:00" hostname="localhost"><testcase classname="tests.test_cart" name="test_total" time="0.001"><failure message="assert 10 == 15&#10; +  where 10 = total(5, 3)">def test_total():
&gt;       assert total(5, 3) == 15
E       assert 10 == 15
E        +  where 10 = total(5, 3)

tests/test_cart.py:7: AssertionError</failure></testcase><testcase classname="tests.test_cart.TestPrice" name="test_rows[one]" time="0.006" /><testcase classname="tests.test_cart.TestPrice" name="test_rows[four - bulk]" time="0.001"><failure message="assert 4 == (2 * 4)&#10; +  where 4 = total(2, 4)">self = &lt;tests.test_cart.TestPrice object at 0x7fb4ec0bc850&gt;, count = 4

    @pytest.mark.parametrize("count", [1, 4], ids=["one", "four - bulk"])
    def test_rows(self, count):
&gt;       assert total(2, count) == 2 * count
E       assert 4 == (2 * 4)
E        +  where 4 = total(2, 4)

tests/test_cart.py:13: AssertionError</failure></testcase><testcase classname="tests.test_cart.TestPrice.TestDiscount" name="test_unknown_code" time="0.000"><failure message="KeyError: 'NONE'">self = &lt;tests.test_cart.TestPrice.TestDiscount object at 0x7fb4ec0bca90&gt;

    def test_unknown_code(self):
&gt;       assert discount("NONE") == 0
               ^^^^^^^^^^^^^^^^

tests/test_cart.py:17: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

code = 'NONE'

    def discount(code):
&gt;       return {"HALF": 50}[code]
               ^^^^^^^^^^^^^^^^^^
E       KeyError: 'NONE'

shop/cart.py:6: KeyError</failure></testcase><testcase classname="tests.test_cart" name="test_refund" time="0.000"><skipped type="pytest.skip" message="not implemented">/repository/tests/test_cart.py:20: not implemented</skipped></testcase><testcase classname="tests.test_order" name="test_total" time="0.000" /></testsuite></testsuites>