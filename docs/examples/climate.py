"""A short analysis of daily temperatures with the xarray accessor.

usage: python climate.py [PLOT.png]

The temperatures are made up, so that no download is needed. A field from `xr.open_dataset` works
the same way, with or without `chunks`.
"""

import sys

import kernkeep.xarray  # noqa: F401  Registers .kk
import numpy as np
import xarray as xr


def analyse(temperature: xr.DataArray) -> xr.Dataset:
    area = np.cos(np.deg2rad(temperature.lat))
    smooth = temperature.kk.rolling(time=31, center=True, min_periods=20).median()
    return xr.Dataset(
        {
            "climatology": temperature.kk.groupby("time.month").mean(),
            "global_mean": temperature.kk.mean(["lat", "lon"], weights=area),
            "global_smooth": smooth.kk.mean(["lat", "lon"], weights=area),
            "extremes": temperature.kk.quantile([0.05, 0.95], "time"),
        }
    )


def made_up_temperature(days: int = 3652, rows: int = 18) -> xr.DataArray:
    """Seasons that are strongest over two continents, slow warming, weather and a few gaps."""
    random = np.random.default_rng(0)
    lat = (np.arange(rows) + 0.5) * 180 / rows - 90
    lon = (np.arange(2 * rows) + 0.5) * 180 / rows - 180
    north = np.sin(np.deg2rad(lat))[:, None]
    season = (11 + 4 * north + 6 * np.cos(np.deg2rad(2 * lon - 180))) * north
    values = random.standard_normal((days, rows, 2 * rows), np.float32)
    for day, field in enumerate(values):
        field *= 3
        field += 27 - 40 * north**2 + day / 3652 - season * np.cos(2 * np.pi * (day - 15) / 365.25)
        field[random.random(field.shape, np.float32) < 0.01] = np.nan
    time = xr.date_range("2011-01-01", periods=days)
    return xr.DataArray(values, {"time": time, "lat": lat, "lon": lon}, attrs={"units": "°C"})


def draw(results: xr.Dataset, path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 7), layout="constrained")
    top, bottom = figure.subfigures(2)
    series = top.subplots()
    seasons, ranges = bottom.subplots(1, 2)
    results.global_mean.plot(ax=series, color="0.75", linewidth=0.5, label="Daily")
    results.global_smooth.plot(ax=series, label="Of each cell's 31-day median")
    series.set(title="Area-weighted mean", xlabel="", ylabel="°C")
    series.legend(loc="upper left")

    zonal = results.climatology.kk.mean("lon")
    zonal.plot(ax=seasons, x="month", cbar_kwargs={"label": "°C"})
    seasons.set(title="Monthly climatology", xlabel="Month", ylabel="Latitude")

    spread = results.extremes.sel(quantile=0.95) - results.extremes.sel(quantile=0.05)
    spread.plot(ax=ranges, cbar_kwargs={"label": "°C"})
    ranges.set(title="95th less 5th percentile", xlabel="Longitude", ylabel="Latitude")
    figure.savefig(path)


if __name__ == "__main__":
    results = analyse(made_up_temperature())
    yearly = results.global_mean.kk.groupby("time.year").mean()
    print(f"{yearly[0]:.1f} °C in the first year, {yearly[-1]:.1f} °C in the last")
    draw(results, sys.argv[1] if len(sys.argv) > 1 else "climate.png")
