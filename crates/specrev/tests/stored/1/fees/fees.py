def fee(days):
    return days * 25
