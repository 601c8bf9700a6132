"""Picture files, as cameras and editors save them, read into frames."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

LONGEST_SIDE = 640
MOST_MEGAPIXELS = 64
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF")


class PictureError(Exception):
    """Names the file and why it cannot be read."""


def read_picture(path: Path | str) -> NDArray[np.uint8]:
    """The picture upright, as BGR on white, and at most `LONGEST_SIDE` pixels long."""
    too_large = f"{path}: the picture has more than {MOST_MEGAPIXELS} megapixels"
    try:
        # Pillow warns of damaged EXIF data and of sizes that are refused here anyway.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as picture:
            if picture.width * picture.height > MOST_MEGAPIXELS * 1_000_000:
                raise PictureError(too_large)
            return _decode(picture)
    except Image.DecompressionBombError:
        raise PictureError(too_large) from None
    except UnidentifiedImageError:
        raise PictureError(f"{path}: not a picture in a known format ({', '.join(FORMATS)})") from None
    except (OSError, ValueError, SyntaxError, TypeError, EOFError, RuntimeError) as error:
        raise PictureError(f"{path}: {getattr(error, 'strerror', None) or f'damaged picture: {error}'}") from None


def _decode(picture: Image.Image) -> NDArray[np.uint8]:
    shrink = min(1.0, LONGEST_SIDE / max(picture.size))
    picture.draft(None, (max(1, int(picture.width * shrink)), max(1, int(picture.height * shrink))))
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode.startswith("I"):  # Pillow's own conversion clips 16-bit grey instead of scaling it
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    if picture.mode != mode:
        picture = picture.convert(mode)
    if (shrink := LONGEST_SIDE / max(picture.size)) < 1:  # `thumbnail` would round a thin side down to nothing
        size = max(1, round(picture.width * shrink)), max(1, round(picture.height * shrink))
        picture = picture.resize(size, Image.Resampling.BOX, reducing_gap=2.0)
    if mode == "RGBA":
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    return np.ascontiguousarray(np.asarray(picture)[:, :, 2::-1])
