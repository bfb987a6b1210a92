<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="2" failures="0" skipped="1" tests="8" time="0.164" timestamp="2027-01-08T15:53:32.663766+00:00" hostname="localhost"><testcase classname="tests.test_cart" name="test_total" time="0.001" /><testcase classname="tests.test_cart.TestPrice" name="test_rows[one]" time="0.009" /><testcase classname="tests.test_cart.TestPrice" name="test_rows[four - bulk]" time="0.001" /><testcase classname="tests.test_cart.TestPrice.TestDiscount" name="test_unknown_code" time="0.000" /><testcase classname="tests.test_cart" name="test_refund" time="0.000"><skipped type="pytest.skip" message="not implemented">/repository/tests/test_cart.py:20: not implemented</skipped></testcase><testcase classname="tests.test_hook" name="test_query" time="0.000"><error message="failed on setup with &quot;RuntimeError: no database&quot;">@pytest.fixture
    def database():
&gt;       raise RuntimeError("no database")
E       RuntimeError: no database

tests/test_hook.py:6: RuntimeError</error></testcase><testcase classname="tests.test_hook" name="test_request" time="0.000"><error message="failed on teardown with &quot;RuntimeError: still running&quot;">@pytest.fixture
    def server():
        yield
&gt;       raise RuntimeError("still running")
E       RuntimeError: still running

tests/test_hook.py:12: RuntimeError</error></testcase><testcase classname="tests.test_order" name="test_total" time="0.000" /></testsuite></testsuites>