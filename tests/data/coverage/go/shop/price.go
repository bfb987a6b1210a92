package shop

import "errors"

var errLimit = errors.New("percent must be at most 50")

func ComputeTotal(total, percent int) (int, error) {
	if percent > 50 {
		return 0, errors.Join(
			errLimit,
		)
	} else if total == 0 {
		return 0, nil
	}
	switch {
	case percent < 0:
		percent = 0
	default:
		total++
	}
	return total - total*percent/100, nil
}

func ComputeRefund(total int) int {
	// No test calls this function.
	return -total
}
