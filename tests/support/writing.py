"""Pictures with known words in them."""

from PIL import Image, ImageDraw, ImageFont


def sign(*texts, size=(960, 540), ground="ivory", height=36):
    """Each text is a string, or a string with its place in fractions."""
    image = Image.new("RGB", size, ground)
    for each in texts:
        text, x, y = (each, 0.1, 0.2) if isinstance(each, str) else each
        font = ImageFont.load_default(height)
        ImageDraw.Draw(image).multiline_text((x * size[0], y * size[1]), text, "black", font, spacing=height // 3)
    return image
