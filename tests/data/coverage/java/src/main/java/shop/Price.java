package shop;

public class Price {
    private static final int MAX_PERCENT = 50;

    public static int computeTotal(int total, int percent) {
        if (percent > MAX_PERCENT) {
            throw new IllegalArgumentException(
                "percent must be at most 50");
        }
        int discount;
        discount = total
            * percent / 100;
        return total - discount;
    }

    public static int computeRefund(int total) {
        // No test calls this function.
        return -total;
    }
}
