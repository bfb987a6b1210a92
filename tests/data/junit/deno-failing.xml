<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="deno test" tests="8" failures="5" errors="0" time="0.497">
    <testsuite name="./test/cart.test.js" tests="7" disabled="1" errors="0" failures="5">
        <testcase name="computes the total" classname="./test/cart.test.js" time="0.002" line="4" col="6">
            <failure message="Uncaught AssertionError: Expected values to be strictly equal:

10 !== 15
">AssertionError: Expected values to be strictly equal:

10 !== 15

  assert.equal(total(5, 3), 15);
         ^
    at file:///repository/test/cart.test.js:5:10</failure>
        </testcase>
        <testcase name="cart" classname="./test/cart.test.js" time="0.028" line="8" col="6">
            <failure message="2 test steps failed">2 test steps failed.</failure>
        </testcase>
        <testcase name="refunds" classname="./test/cart.test.js" time="0.000" line="17" col="11">
            <skipped/>
        </testcase>
        <testcase name="cart &gt; discount" classname="./test/cart.test.js" time="0.024" line="9" col="11">
            <failure message="1 test step failed">1 test step failed.</failure>
        </testcase>
        <testcase name="cart &gt; discount &gt; ignores an unknown code" classname="./test/cart.test.js" time="0.011" line="10" col="13">
            <failure message="Uncaught TypeError: Cannot read properties of undefined (reading &apos;percent&apos;)">TypeError: Cannot read properties of undefined (reading &apos;percent&apos;)
  return { HALF: { percent: 50 } }[code].percent;
                                         ^
    at discount (file:///repository/src/cart.js:6:42)
    at file:///repository/test/cart.test.js:10:64
    at innerWrapped (ext:cli/40_test.js:300:11)
    at exitSanitizer (ext:cli/40_test.js:201:33)
    at Object.outerWrapped [as fn] (ext:cli/40_test.js:239:28)
    at TestContext.step (ext:cli/40_test.js:855:37)
    at file:///repository/test/cart.test.js:10:13</failure>
        </testcase>
        <testcase name="cart &gt; prices 1 item(s)" classname="./test/cart.test.js" time="0.000" line="13" col="13">
        </testcase>
        <testcase name="cart &gt; prices 4 item(s)" classname="./test/cart.test.js" time="0.001" line="13" col="13">
            <failure message="Uncaught AssertionError: Expected values to be strictly equal:

4 !== 8
">AssertionError: Expected values to be strictly equal:

4 !== 8

    await t.step(`prices ${count} item(s)`, () =&gt; assert.equal(total(2, count), 2 * count));
                                                         ^
    at file:///repository/test/cart.test.js:13:58
    at innerWrapped (ext:cli/40_test.js:300:11)
    at exitSanitizer (ext:cli/40_test.js:201:33)
    at Object.outerWrapped [as fn] (ext:cli/40_test.js:239:28)
    at TestContext.step (ext:cli/40_test.js:855:37)
    at file:///repository/test/cart.test.js:13:13</failure>
        </testcase>
    </testsuite>
    <testsuite name="./test/order.test.js" tests="1" disabled="0" errors="0" failures="0">
        <testcase name="computes the total" classname="./test/order.test.js" time="0.001" line="4" col="6">
        </testcase>
    </testsuite>
</testsuites>
