from shop import price


def test_price():
    assert price.compute_total([100], 10) == 90
    assert price.compute_fee(1) == 2
