from shop.domain.orders import is_large


def format_badge(total: int) -> str:
    return "large" if is_large(total) else ""
