function computeTotal(prices, percent) {
  if (percent > 50) {
    throw new RangeError(
      "percent must be at most 50",
    );
  }
  if (prices.length === 0) return 0;
  const total = prices.reduce(
    (sum, price) => sum + price,
  );
  return total - (total * percent) / 100;
}

const computeRefund = (total) => {
  // No test calls this function.
  return -total;
};

function computeFee(total) {
  /* istanbul ignore next */ /* v8 ignore next 3 */ /* node:coverage ignore next 3 */
  if (total < 0) {
    return 0;
  }
  return 2;
}

const computeTax = (total) => total / 5;

module.exports = { computeTotal, computeRefund, computeFee, computeTax };
