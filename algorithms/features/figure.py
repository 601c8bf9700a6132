"""Where in a frame the thing being shown is. Uses no model, and works on thumbnails."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from algorithms.features.image import WHOLE_FRAME, Box, Image, area, bounds, crop, overlap, rim, widened

_THUMBNAIL_PIXELS = 160 * 120
_SPECK = 0.002  # of the frame's area
_MOVED, _CHANGED = 12, 14  # grey levels, beyond a sensor's noise
_OTHER_SCENE = 0.4  # where more of the frame has changed, the backdrop does not fit
_SMALLEST_REGION, _SMALLEST_WALL, _MINOR_PART = 0.012, 0.06, 0.12  # of the frame; the last, of the largest part
_INK_CONTRAST, _TWO_TONE = 0.25, 0.45  # of a print: its ink against its paper, and the share that is one or the other
_NEIGHBOURS = np.ones((3, 3), np.uint8)

Mask = NDArray[np.uint8]


@dataclass(frozen=True)
class Figure:
    box: Box
    printed: bool  # flat ink with a plain margin all round
    plain: bool  # it stands alone on a plain ground


def thumbnail(image: Image) -> Image:
    """A small copy with the sensor's noise smoothed away."""
    shrink = (_THUMBNAIL_PIXELS / (image.shape[0] * image.shape[1])) ** 0.5
    size = max(8, round(image.shape[1] * shrink)), max(8, round(image.shape[0] * shrink))
    return smoothed(image, size)


def smoothed(image: Image, size: tuple[int, int]) -> Image:
    if image.shape[1] > 2 * size[0]:  # averaging is several times quicker over exactly two pixels each way
        image = np.asarray(cv2.resize(image, (2 * size[0], 2 * size[1])), np.uint8)
    return np.asarray(cv2.GaussianBlur(cv2.resize(image, size, interpolation=cv2.INTER_AREA), (3, 3), 0), np.uint8)


def is_thumbnail(image: NDArray[Any]) -> bool:
    return image.dtype == np.uint8 and image.shape[2:] == (3,) and min(image.shape[:2]) >= 8


def motion(small: Image, before: Image) -> Box | None:
    """Where two thumbnails differ by more than noise."""
    if small.shape != before.shape:
        return WHOLE_FRAME
    moved = _moved(small, before)
    return bounds(moved, small) if cv2.countNonZero(moved) > 3 else None


def changed_share(small: Image, before: Image) -> float:
    return cv2.mean(_moved(small, before))[0] if small.shape == before.shape else 1.0


def _moved(small: Image, before: Image) -> Mask:
    return (_strongest_channel(cv2.absdiff(small, before)) > _MOVED).astype(np.uint8)


def foreground(small: Image, backdrops: Sequence[Image]) -> Box | None:
    """What is new before the backdrop that fits best: None for nothing, and the whole frame where none fits."""
    changes = [_changes(small, backdrop) for backdrop in backdrops if backdrop.shape == small.shape]
    changed = min(changes, key=cv2.countNonZero, default=None)
    if changed is None or changed.mean() > _OTHER_SCENE:
        return WHOLE_FRAME
    new = _main_parts(changed)
    return None if new is None else widened(new, 0.15)


def find_figure(small: Image) -> Figure | None:
    """None where the frame is blank."""
    edges = _edges(small)
    if _main_parts(edges) is None:
        return None
    grounds = list(_grounds(edges))
    printed, standing = _print(small, grounds), _on_plain_ground(grounds)
    alone = standing is not None and rim(np.sum(grounds[:2], axis=0)).mean() > 0.8
    flat = printed is not None and _is_flat(crop(small, printed))
    return Figure(printed or standing or WHOLE_FRAME, flat, alone)


def _strongest_channel(colours: NDArray[Any]) -> NDArray[Any]:
    blue, green, red = cv2.split(colours)
    return cv2.max(cv2.max(blue, green), red)


def _edges(small: Image) -> Mask:
    contrast = _strongest_channel(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, _NEIGHBOURS))
    noise, strong = np.percentile(contrast[::2, ::2], [15, 99.5])
    return (contrast > max(8, min(3.5 * noise + 4, 0.4 * strong), 2 * noise + 4, 0.16 * strong)).astype(np.uint8)


def _changes(small: Image, backdrop: Image) -> Mask:
    """Where the two differ, once a change of light and a shake of one pixel are allowed for."""
    gain = np.median((small[::8, ::8] + 2.0) / (backdrop[::8, ::8] + 2.0), axis=(0, 1))
    relit = cv2.transform(backdrop, np.diag(gain))
    brighter = cv2.subtract(small, cv2.dilate(relit, _NEIGHBOURS))
    darker = cv2.subtract(cv2.erode(relit, _NEIGHBOURS), small)
    return (_strongest_channel(cv2.add(brighter, darker)) > _CHANGED).astype(np.uint8)


def _main_parts(mask: NDArray[Any]) -> Box | None:
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    sizes = [cv2.contourArea(outline) for outline in outlines]
    largest = max(sizes, default=0.0)
    if largest < _SPECK * mask.size:
        return None
    main = [outline for outline, size in zip(outlines, sizes, strict=True) if size >= _MINOR_PART * largest]
    return bounds(np.concatenate(main), mask)


def _grounds(edges: Mask) -> Iterator[Mask]:
    """The largest smooth regions."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(1 - edges, connectivity=4)
    sizes = stats[1:, cv2.CC_STAT_AREA]
    for index in np.argsort(-sizes)[:6]:
        if sizes[index] >= _SMALLEST_REGION * edges.size:
            yield (labels == index + 1).astype(np.uint8)


def _print(small: Image, grounds: Sequence[Mask]) -> Box | None:
    found = []
    for ground in grounds:
        outlines, _ = cv2.findContours(ground, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        enclosed = cv2.drawContours(np.zeros_like(ground), outlines, -1, (1,), cv2.FILLED) - ground
        box = _main_parts(enclosed)
        if box is None or area(box) < _SMALLEST_REGION:
            continue
        paper = np.array(cv2.mean(small, ground))[:3]
        ink = np.abs(small[enclosed > 0] - paper).max(axis=1)
        darkest = np.percentile(ink, 90)
        two_tone = np.mean(ink > 0.8 * darkest) + np.mean(ink < 0.1 * darkest)
        if darkest > _INK_CONTRAST * paper.mean() and two_tone > _TWO_TONE:
            found.append(box)
    if not found:
        return None
    # A card on a plain wall is such a figure too, so look inside it.
    outer, *others = sorted(found, key=area, reverse=True)
    return next((box for box in others if overlap(box, outer) > 0.99 and area(box) > 0.1 * area(outer)), outer)


def _is_flat(figure: Image) -> bool:
    """Ink has one tone, where a solid thing is shaded. A line drawing is too thin to tell."""
    paper = np.median(figure[[0, 0, -1, -1], [0, -1, 0, -1]], axis=0)
    ink = np.abs(figure - paper).max(axis=2)
    core = cv2.erode((ink > 0.5 * np.percentile(ink, 95)).astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
    return bool(core.mean() < 0.1 or figure[core].std(axis=0).max() < 0.05 * ink[core].mean() + 1)


def _on_plain_ground(grounds: Sequence[Mask]) -> Box | None:
    walls = [
        g
        for g in grounds
        if cv2.countNonZero(g) > _SMALLEST_WALL * g.size and g[[0, -1]].sum() + g[:, [0, -1]].sum() > 40
    ]
    wall = np.asarray(np.sum(walls, axis=0), np.uint8)
    if not walls or wall.mean() < 0.35:
        return None
    # Opening takes out the thin line between two grounds, such as a table's edge.
    return _main_parts(cv2.morphologyEx(1 - wall, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)))
