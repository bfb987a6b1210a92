import unittest

import cart


class CartTest(unittest.TestCase):
    def test_total(self) -> None:
        self.assertEqual(cart.total([2, 3]), 5)
