<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="6" skipped="0" failures="0" errors="0" uuid="98091b6d-ed0d-4155-b3ae-eb73a29768a6" timestamp="2027-01-08T15:54:14.769+00:00" time="0.086">
    <testsuite name="shop" tests="3" skipped="0" errors="0" failures="0">
        <testcase name="price::tests::overflows" classname="shop" timestamp="2027-01-08T15:54:14.770+00:00" time="0.020"/>
        <testcase name="price::tests::unknown_code" classname="shop" timestamp="2027-01-08T15:54:14.770+00:00" time="0.028"/>
        <testcase name="tests::multiplies" classname="shop" timestamp="2027-01-08T15:54:14.790+00:00" time="0.023"/>
    </testsuite>
    <testsuite name="shop::cart" tests="1" skipped="0" errors="0" failures="0">
        <testcase name="total" classname="shop::cart" timestamp="2027-01-08T15:54:14.798+00:00" time="0.011"/>
    </testsuite>
    <testsuite name="shop::flaky" tests="1" skipped="0" errors="0" failures="0">
        <testcase name="flaky" classname="shop::flaky" timestamp="2027-01-08T15:54:14.828+00:00" time="0.014">
            <flakyFailure timestamp="2027-01-08T15:54:14.814+00:00" time="0.013" message="thread &apos;flaky&apos; (17890) panicked at tests/flaky.rs:3:5" type="test failure with exit code 101">thread &apos;flaky&apos; (17890) panicked at tests/flaky.rs:3:5:
assertion `left == right` failed
  left: &quot;1&quot;
 right: &quot;2&quot;
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                <system-out>
running 1 test
test flaky ... FAILED

failures:

failures:
    flaky

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s

</system-out>
                <system-err>
thread &apos;flaky&apos; (17890) panicked at tests/flaky.rs:3:5:
assertion `left == right` failed
  left: &quot;1&quot;
 right: &quot;2&quot;
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
            </flakyFailure>
        </testcase>
    </testsuite>
    <testsuite name="shop::order" tests="1" skipped="0" errors="0" failures="0">
        <testcase name="total" classname="shop::order" timestamp="2027-01-08T15:54:14.815+00:00" time="0.040"/>
    </testsuite>
</testsuites>
