<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="5" skipped="0" failures="3" errors="0" uuid="dbb9fd82-2322-4e50-bb97-3915334ab9af" timestamp="2027-01-08T15:54:13.279+00:00" time="0.147">
    <testsuite name="shop" tests="3" skipped="0" errors="0" failures="2">
        <testcase name="price::tests::overflows" classname="shop" timestamp="2027-01-08T15:54:13.280+00:00" time="0.037"/>
        <testcase name="price::tests::unknown_code" classname="shop" timestamp="2027-01-08T15:54:13.279+00:00" time="0.019">
            <failure message="thread &apos;price::tests::unknown_code&apos; (17557) panicked at src/price.rs:2:18" type="test failure with exit code 101">thread &apos;price::tests::unknown_code&apos; (17557) panicked at src/price.rs:2:18:
called `Result::unwrap()` on an `Err` value: ParseIntError { kind: InvalidDigit }
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <rerunFailure timestamp="2027-01-08T15:54:13.301+00:00" time="0.025" message="thread &apos;price::tests::unknown_code&apos; (17561) panicked at src/price.rs:2:18" type="test failure with exit code 101">thread &apos;price::tests::unknown_code&apos; (17561) panicked at src/price.rs:2:18:
called `Result::unwrap()` on an `Err` value: ParseIntError { kind: InvalidDigit }
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                <system-out>
running 1 test
test price::tests::unknown_code ... FAILED

failures:

failures:
    price::tests::unknown_code

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.00s

</system-out>
                <system-err>
thread &apos;price::tests::unknown_code&apos; (17561) panicked at src/price.rs:2:18:
called `Result::unwrap()` on an `Err` value: ParseIntError { kind: InvalidDigit }
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
            </rerunFailure>
            <system-out>
running 1 test
test price::tests::unknown_code ... FAILED

failures:

failures:
    price::tests::unknown_code

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;price::tests::unknown_code&apos; (17557) panicked at src/price.rs:2:18:
called `Result::unwrap()` on an `Err` value: ParseIntError { kind: InvalidDigit }
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="tests::multiplies" classname="shop" timestamp="2027-01-08T15:54:13.318+00:00" time="0.024">
            <failure message="thread &apos;tests::multiplies&apos; (17563) panicked at src/lib.rs:14:9" type="test failure with exit code 101">thread &apos;tests::multiplies&apos; (17563) panicked at src/lib.rs:14:9:
assertion `left == right` failed
  left: 10
 right: 15
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <rerunFailure timestamp="2027-01-08T15:54:13.344+00:00" time="0.057" message="thread &apos;tests::multiplies&apos; (17566) panicked at src/lib.rs:14:9" type="test failure with exit code 101">thread &apos;tests::multiplies&apos; (17566) panicked at src/lib.rs:14:9:
assertion `left == right` failed
  left: 10
 right: 15
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                <system-out>
running 1 test
test tests::multiplies ... FAILED

failures:

failures:
    tests::multiplies

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.04s

</system-out>
                <system-err>
thread &apos;tests::multiplies&apos; (17566) panicked at src/lib.rs:14:9:
assertion `left == right` failed
  left: 10
 right: 15
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
            </rerunFailure>
            <system-out>
running 1 test
test tests::multiplies ... FAILED

failures:

failures:
    tests::multiplies

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;tests::multiplies&apos; (17563) panicked at src/lib.rs:14:9:
assertion `left == right` failed
  left: 10
 right: 15
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
    </testsuite>
    <testsuite name="shop::cart" tests="1" skipped="0" errors="0" failures="1">
        <testcase name="total" classname="shop::cart" timestamp="2027-01-08T15:54:13.326+00:00" time="0.027">
            <failure message="thread &apos;total&apos; (17565) panicked at tests/cart.rs:4:5" type="test failure with exit code 101">thread &apos;total&apos; (17565) panicked at tests/cart.rs:4:5:
assertion `left == right` failed: three items
  left: 10
 right: 15
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <rerunFailure timestamp="2027-01-08T15:54:13.360+00:00" time="0.063" message="thread &apos;total&apos; (17569) panicked at tests/cart.rs:4:5" type="test failure with exit code 101">thread &apos;total&apos; (17569) panicked at tests/cart.rs:4:5:
assertion `left == right` failed: three items
  left: 10
 right: 15
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
                <system-out>
running 1 test
computing
test total ... FAILED

failures:

failures:
    total

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.01s

</system-out>
                <system-err>
thread &apos;total&apos; (17569) panicked at tests/cart.rs:4:5:
assertion `left == right` failed: three items
  left: 10
 right: 15
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
            </rerunFailure>
            <system-out>
running 1 test
computing
test total ... FAILED

failures:

failures:
    total

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;total&apos; (17565) panicked at tests/cart.rs:4:5:
assertion `left == right` failed: three items
  left: 10
 right: 15
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
    </testsuite>
    <testsuite name="shop::order" tests="1" skipped="0" errors="0" failures="0">
        <testcase name="total" classname="shop::order" timestamp="2027-01-08T15:54:13.402+00:00" time="0.024"/>
    </testsuite>
</testsuites>
