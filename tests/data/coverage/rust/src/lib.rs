pub const MAX_PERCENT: u32 = 50;

pub fn compute_total(total: u32, percent: u32) -> Result<u32, String> {
    if percent > MAX_PERCENT {
        return Err(format!(
            "percent must be at most {MAX_PERCENT}"
        ));
    }
    let discount = match percent {
        0 => 0,
        _ => total * percent / 100,
    };
    Ok(total - discount)
}

pub fn compute_refund(total: i32) -> i32 {
    // No test calls this function.
    -total
}

#[cfg(test)]
mod tests {
    #[test]
    fn discount_is_subtracted() {
        assert_eq!(super::compute_total(100, 10), Ok(90));
    }
}
