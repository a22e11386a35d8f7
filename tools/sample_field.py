"""Writes the field and the neighbour lists that tools/quickstart reduces, into the named folder."""

import sys
from pathlib import Path

import numpy as np

LAYERS, ROWS, COLUMNS, RADIUS = 24, 90, 180, 2.5


def main(folder: Path) -> None:
    row, column = np.divmod(np.arange(ROWS * COLUMNS), COLUMNS)

    # An ocean that is warm at the equator and at the top, with a few faulty readings.
    surface = 28 * np.sin(np.pi * (row + 0.5) / ROWS) + np.sin(6 * np.pi * column / COLUMNS)
    field = np.outer(np.exp(-np.arange(LAYERS) / 8), surface).astype(np.float32)
    field[np.random.default_rng(0).random(field.shape) < 0.01] = 999

    # The cells within RADIUS of each: columns wrap around, and rows end at the poles.
    down, right = np.mgrid[-int(RADIUS) : int(RADIUS) + 1, -int(RADIUS) : int(RADIUS) + 1]
    near = np.hypot(down, right) <= RADIUS
    rows = row[:, None] + down[near]
    cells = rows * COLUMNS + (column[:, None] + right[near]) % COLUMNS
    inside = (rows >= 0) & (rows < ROWS)

    np.save(folder / "field.npy", field)
    np.save(folder / "offsets.npy", np.append(0, inside.sum(axis=1).cumsum()))
    np.save(folder / "indices.npy", cells[inside])
    print(f"{LAYERS} layers of {row.size} cells, each with up to {near.sum()} neighbours.")
    print("One value in a hundred is a spike of 999.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
