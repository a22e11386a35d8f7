"""The analysis of docs/examples/climate.py, beside xarray with flox, numbagg and bottleneck.

Each side runs in a fresh process with empty caches, once the data is in memory. "Cold" is its first
run, with the imports and compiles that it causes, and "warm" is the next. The results must agree.
"""

import argparse
import importlib
import json
import os
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import xarray as xr

EXAMPLE = str(Path(__file__).resolve().parents[1] / "docs/examples/climate.py")
DAYS = 3652


def analyse_with_xarray(temperature: xr.DataArray) -> xr.Dataset:
    # In float32, so that xarray need not widen the field.
    area = np.cos(np.deg2rad(temperature.lat)).astype(np.float32)
    smooth = temperature.rolling(time=31, center=True, min_periods=20).median()
    return xr.Dataset(
        {
            "climatology": temperature.groupby("time.month").mean(),
            "global_mean": temperature.weighted(area).mean(["lat", "lon"]),
            "global_smooth": smooth.weighted(area).mean(["lat", "lon"]),
            "extremes": temperature.quantile([0.05, 0.95], "time"),
        }
    )


def load_analysis(side: str) -> Callable[[xr.DataArray], xr.Dataset]:
    if side == "kernkeep":
        analyse: Callable[[xr.DataArray], xr.Dataset] = runpy.run_path(EXAMPLE)["analyse"]
        return analyse
    # Xarray would do without one that is missing, and say nothing.
    for accelerator in ("flox", "numbagg", "bottleneck"):
        importlib.import_module(accelerator)
    # Bottleneck is off by default, and the rolling median is then many times slower.
    xr.set_options(use_flox=True, use_numbagg=True, use_bottleneck=True)
    return analyse_with_xarray


def measure(side: str, folder: Path) -> None:
    with np.load(folder / "field.npz") as arrays:
        coords = {name: arrays[name] for name in ("time", "lat", "lon")}
        temperature = xr.DataArray(arrays["values"], coords)
    start = time.perf_counter()
    analyse = load_analysis(side)
    analyse(temperature)
    middle = time.perf_counter()
    results = analyse(temperature)
    print(json.dumps({"cold": middle - start, "warm": time.perf_counter() - middle}))
    np.savez(folder / side, **{name: array.values for name, array in results.items()})


def compare(gigabytes: float, folder: Path) -> None:
    rows = max(2, round((gigabytes * 1e9 / (DAYS * 2 * 4)) ** 0.5))
    field = runpy.run_path(EXAMPLE)["made_up_temperature"](DAYS, rows)
    print(f"{' x '.join(map(str, field.shape))} float32, {field.nbytes / 1e9:.2f} GB")
    np.savez(folder / "field", values=field.values, **{n: field[n].values for n in field.dims})
    del field

    caches = {"KERNKEEP_CACHE_DIR": str(folder / "cache"), "NUMBA_CACHE_DIR": str(folder / "numba")}
    seconds = {}
    for side in ("kernkeep", "xarray"):
        command = [sys.executable, __file__, "--measure", side, str(folder)]
        seconds[side] = json.loads(subprocess.check_output(command, env=os.environ | caches))
    with np.load(folder / "kernkeep.npz") as ours, np.load(folder / "xarray.npz") as theirs:
        for name in theirs:  # Xarray adds in float32.
            np.testing.assert_allclose(ours[name], theirs[name], atol=0.01, err_msg=name)

    print("run   kernkeep, s  xarray, s  times as fast  target")
    for run, target in (("warm", 3), ("cold", 1)):
        own, peer = seconds["kernkeep"][run], seconds["xarray"][run]
        print(f"{run}  {own:11.2f}  {peer:9.2f}  {peer / own:13.1f}  {target:6}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1, help="the size of the field")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.measure[0], Path(options.measure[1]))
        return
    with tempfile.TemporaryDirectory() as folder:
        compare(options.gigabytes, Path(folder))


if __name__ == "__main__":
    main()
