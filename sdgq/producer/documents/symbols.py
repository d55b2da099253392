"""The characters of symbol fonts, in which an `m` is μ. Word and its PDFs record the `m`, or 0xF000 more."""

import re

_SYMBOL = dict(
    zip(
        (chr(code) for code in (*range(0x20, 0x7F), *range(0xA0, 0xE6), 0xF1, 0xF2)),
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
        "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√·¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⟩∫",
        strict=True,
    )
)
_CIRCLED = "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"
_WINGDINGS = dict(zip("(*FJLlmnopqrstuvw\x9e\x9f\xa0¡§¨«Ø", "☎✉☞☺☹●○■□□❑❒◆◆◆❖◆·•▪○▪☐★➢", strict=True))
_WINGDINGS |= dict(zip("ßàáâçèéêïðñòóûüýþ", "←→↑↓←→↑↓⇦⇨⇧⇩⇔✗✓☒☑", strict=True))
_WINGDINGS |= {chr(code): sign for code, sign in enumerate(_CIRCLED, 0x80)}
_FONTS = {
    "symbol": _SYMBOL,
    "wingdings": _WINGDINGS,
    "wingdings2": dict(zip("OPQRST£", "✗✓☒☑☒☒☐", strict=True)),
    "wingdings3": {},
    "webdings": dict(zip("ar", "✓✗", strict=True)),
}
_NAME = re.compile(r"(?:[a-z]{6}\+)?(symbol|wingdings[23]?|webdings)(?:mt|ps|std|itc|lt)*(?:[-,].*)?")
_NAMELESS = {code: _SYMBOL[code] for code in "mWD-°±£³´·¸¹»"} | {code: _WINGDINGS[code] for code in "§Øüûàè"}
"""Some writers rename their fonts. These codes are common in one of the two fonts, and rare in the other."""


def symbol_font(name: str) -> str:
    """Which one it is, if any: "ABCDEF+SymbolMT" is "symbol"."""
    return found[1] if (found := _NAME.fullmatch(name.lower().replace(" ", ""))) else ""


def from_font(text: str, font: str) -> str:
    """For a Word file. An unknown sign becomes the replacement character, so that it is seen to be missing."""
    signs = _FONTS.get(symbol_font(font))

    def character(sign: str) -> str:
        if ord(sign) > 0xFF and not is_shifted(sign):
            return sign
        plain = chr(ord(sign) & 0xFF)
        return plain if signs is None or plain == " " else signs.get(plain, "\ufffd")

    return "".join(map(character, text))


def from_glyph(sign: str, font: str) -> str:
    """For a PDF, which may also have recorded the true meaning. `font` is from `symbol_font`."""
    if sign == "\uf06d" and font in ("symbol", ""):
        return "µ"  # The micro sign, as PDFium gives it from the glyph's name.
    if is_shifted(sign):
        sign = _FONTS.get(font, _NAMELESS).get(chr(ord(sign) & 0xFF), sign)
    elif font and sign not in _FONTS[font].values() and sign != "µ" and (font == "symbol" or sign.isalpha()):
        sign = _FONTS[font].get(sign, sign)
    return sign


def is_shifted(sign: str) -> bool:
    return "\uf000" <= sign <= "\uf0ff"
