<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="rspec" tests="6" skipped="1" failures="3" errors="0" time="0.033366" timestamp="2027-01-08T15:56:10+00:00" hostname="localhost">
<properties>
<property name="seed" value="45898"/>
</properties>
<testcase classname="spec.cart_spec" name="Cart computes the total" file="./spec/cart_spec.rb" time="0.021906"><failure message="
expected: 15
     got: 10

(compared using ==)
" type="RSpec::Expectations::ExpectationNotMetError">Failure/Error: expect(Cart.total(5, 3)).to eq(15)

  expected: 15
       got: 10

  (compared using ==)
./spec/cart_spec.rb:5:in `block (2 levels) in &lt;top (required)&gt;&apos;</failure></testcase>
<testcase classname="spec.cart_spec" name="Cart prices 1 item(s)" file="./spec/cart_spec.rb" time="0.000137"></testcase>
<testcase classname="spec.cart_spec" name="Cart prices 4 item(s)" file="./spec/cart_spec.rb" time="0.000140"><failure message="
expected: 8
     got: 4

(compared using ==)
" type="RSpec::Expectations::ExpectationNotMetError">Failure/Error: expect(Cart.total(2, count)).to eq(2 * count)

  expected: 8
       got: 4

  (compared using ==)
./spec/cart_spec.rb:16:in `block (3 levels) in &lt;top (required)&gt;&apos;</failure></testcase>
<testcase classname="spec.cart_spec" name="Cart refunds" file="./spec/cart_spec.rb" time="0.000010"><skipped/></testcase>
<testcase classname="spec.cart_spec" name="Cart.discount ignores an unknown code" file="./spec/cart_spec.rb" time="0.000076"><failure message="key not found: &quot;NONE&quot;" type="KeyError">Failure/Error: { &quot;HALF&quot; =&gt; 50 }.fetch(code)

KeyError:
  key not found: &quot;NONE&quot;
./lib/cart.rb:7:in `fetch&apos;
./lib/cart.rb:7:in `discount&apos;
./spec/cart_spec.rb:10:in `block (3 levels) in &lt;top (required)&gt;&apos;</failure></testcase>
<testcase classname="spec.order_spec" name="Cart computes the total" file="./spec/order_spec.rb" time="0.000137"></testcase>
</testsuite>
