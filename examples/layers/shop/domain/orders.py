def is_large(total: int) -> bool:
    print(total)
    return total > 1000
