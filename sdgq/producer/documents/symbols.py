"""The characters of Word's symbol fonts, in which an `m` is μ."""

_FONTS = {
    "Symbol": dict(
        zip(
            "abcdefghiklmnopqrstuwxyzDFGLPQSWXY-@£¥¬®°±³´¸¹º»×Öå·",
            "αβχδεφγηικλμνοπθρστυωξψζΔΦΓΛΠΘΣΩΞΨ−≅≤∞←→°±≥×÷≠≡≈·√∑•",
            strict=True,
        )
    ),
    "Wingdings": dict(zip("ûüýþ¨oàè§l", "✗✓☒☑☐☐→→•●", strict=True)),
}
_SAME_IN_SYMBOL = " !#%&()+,./0123456789:;<=>?[]_{|}"


def from_font(text: str, font: str) -> str:
    """An unknown sign becomes the replacement character, so that it is seen to be missing."""

    def character(sign: str) -> str:
        if ord(sign) > 0xFF and not 0xF000 <= ord(sign) <= 0xF0FF:
            return sign
        plain = chr(ord(sign) & 0xFF)
        if font not in _FONTS and not font.startswith(("Wingdings", "Webdings")):
            return plain
        return plain if font == "Symbol" and plain in _SAME_IN_SYMBOL else _FONTS.get(font, {}).get(plain, "\ufffd")

    return "".join(map(character, text))
