"""Weights in llama.cpp's Q4_K format, which the gguf package can read but not write.

A run of 32 weights becomes 32 levels from 0 to 15, with a step and an offset. Eight runs make a
block, which holds their steps and offsets as 6-bit multiples of two 16-bit floats.
"""

import numpy as np
from numpy.typing import NDArray

RUN, BLOCK = 32, 256
Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]


def quantise(rows: Floats) -> Bytes:
    runs = np.ascontiguousarray(rows.reshape(-1, RUN).T)  # NumPy is quickest down long columns.
    steps, offsets = _fitted(runs)
    step_unit, step_counts = _in_six_bits(steps)
    offset_unit, offset_counts = _in_six_bits(offsets)
    stored_steps = (step_unit.astype(np.float32) * step_counts).ravel()
    stored_offsets = (offset_unit.astype(np.float32) * offset_counts).ravel()
    levels = _levels(runs, stored_steps, stored_offsets).astype(np.uint8).T.reshape(-1, 4, 2, RUN)

    first = [counts[:, :4] | counts[:, 4:] >> 4 << 6 for counts in (step_counts, offset_counts)]
    rest = step_counts[:, 4:] & 15 | offset_counts[:, 4:] << 4
    pairs = (levels[:, :, 0] | levels[:, :, 1] << 4).reshape(-1, BLOCK // 2)
    parts = [step_unit.view(np.uint8), offset_unit.view(np.uint8), *first, rest, pairs]
    return np.concatenate(parts, axis=1).astype(np.uint8).reshape(len(rows), -1)


def _fitted(runs: Floats) -> tuple[Floats, Floats]:
    """Span each run's range, and then move to the least-squares line through those levels."""
    offsets = -np.minimum(runs.min(axis=0), 0)
    steps = (runs.max(axis=0) + offsets) / 15
    levels = _levels(runs, steps, offsets)
    mean_level = levels.mean(axis=0)
    levels -= mean_level
    spread = np.einsum("ij,ij->j", levels, levels)
    np.divide(np.einsum("ij,ij->j", levels, runs), spread, out=steps, where=spread > 0)
    return steps, np.maximum(steps * mean_level - runs.mean(axis=0), 0)


def _levels(runs: Floats, steps: Floats, offsets: Floats) -> Floats:
    levels = runs + offsets
    levels /= np.where(steps > 0, steps, np.inf)
    return np.clip(np.rint(levels, out=levels), 0, 15, out=levels)


def _in_six_bits(values: Floats) -> tuple[NDArray[np.float16], Bytes]:
    """Each block's unit, and how many units each of its eight values comes to."""
    blocks = values.reshape(-1, BLOCK // RUN)
    unit = (blocks.max(axis=1, keepdims=True) / 63).astype(np.float16)
    counts = np.rint(blocks / np.where(unit > 0, unit, np.inf))
    return unit, np.clip(counts, 0, 63).astype(np.uint8)
