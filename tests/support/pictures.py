"""Small images, and scans of text."""

import base64
import io
import textwrap

from PIL import Image, ImageDraw, ImageFont


def saved(image, kind="PNG", **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def disc(colour, size=224):
    image = Image.new("RGB", (size, size), "white")
    ImageDraw.Draw(image).ellipse((size // 8, size // 8, 7 * size // 8, 7 * size // 8), colour)
    return saved(image)


def data_url(data):
    return f"data:image/png;base64,{base64.b64encode(data).decode()}"


def page(title, *paragraphs):
    """At 150 dots an inch, and a little askew."""
    image = Image.new("L", (1240, 1754), 245)
    draw, y = ImageDraw.Draw(image), 220
    draw.text((120, 120), title, font=ImageFont.load_default(44), fill=20)
    for paragraph in paragraphs:
        for line in [*textwrap.wrap(paragraph, 75), ""]:
            draw.text((120, y), line, font=ImageFont.load_default(26), fill=20)
            y += 36
    return image.rotate(0.3, Image.Resampling.BICUBIC, fillcolor=245)


def scan(*pages):
    return saved(pages[0], "PDF", resolution=150, save_all=True, append_images=pages[1:])


def colour_in(body):
    """What a scripted endpoint sees in the middle of the request's first image."""
    [url] = [part["image_url"]["url"] for part in body["messages"][-1]["content"] if part["type"] == "image_url"]
    image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).convert("RGB")
    return {(255, 0, 0): "red", (0, 0, 255): "blue"}.get(image.getpixel((image.width // 2, image.height // 2)), "grey")
