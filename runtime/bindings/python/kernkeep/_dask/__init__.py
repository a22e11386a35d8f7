"""Lazy results for Dask arrays. Imported only when a call is given one."""
