"""The labels of items that are not simply numbered 1, 2, 3."""

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10}
_ROMAN |= {"ix": 9, "v": 5, "iv": 4, "i": 1}


def marker(style: str, number: int) -> str:
    """`style` is the `type` of an HTML list: 1, a, A, i or I."""
    label = str(number)
    if style in "aA" and 0 < number <= 26:
        label = chr(ord("a") + number - 1)
    elif style in "iI" and 0 < number < 4000:
        label = ""
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            label += letters * times
    return f"({label.upper() if style.isupper() else label})"
