"""Labels of several axes, and weights for the entries of lists."""

from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

LISTS = ["--offsets", np.array([0, 2, 3]), "--indices", np.array([2, 0, 0])]
VALUES = np.array([1.0, 10, 100])


def test_a_region_mask_groups_the_last_axes(kk, field):
    regions = np.arange(42).reshape(6, 7) % 4 - 1
    expected = [field[:, regions == region].mean(1) for region in range(3)]
    assert_allclose(kk.reduce("mean", field, "--labels", regions), np.transpose(expected))
    assert "labels has shape (6, 7)" in kk.refusal(
        "reduce", "mean", field, "--labels", regions, "--axis", "0,1"
    )


def test_labels_may_name_no_group(kk):
    result = kk.reduce("sum", np.ones((2, 256)), "--labels", np.array([-1, -1]), "--axis", 0)
    assert result.shape == (0, 256)


def test_entry_weights_that_do_not_fit_are_refused(kk):
    np.save("w.npy", np.ones(2))
    arguments = ["reduce", "sum", VALUES, "--entry-weights", "w.npy"]
    assert "w.npy: weights has shape (2,)" in kk.refusal(*arguments, *LISTS)
    assert "needs --indices" in kk.refusal(*arguments, *LISTS[:2], status=2)


def test_the_entry_that_a_miss_prints_covers_entry_weights(kk):
    arguments = ["sum", VALUES, *LISTS, "--entry-weights", np.array([2, 3, 0.5], np.float32)]
    production = {"KERNKEEP_NO_COMPILE": "1", "KERNKEEP_CACHE_DIR": "off"}
    miss = kk.run("reduce", *arguments, env=production, status=1).stderr.decode()
    assert 'entry_weights = "float32"' in miss
    Path("k.toml").write_text(miss[miss.rindex("[[reduction]]") :])
    assert len(kk.json("explain", "k.toml")["kernels"]) == 3
    kk.run("precompile", "k.toml", "-o", "app.kkb")
    result = kk.reduce(*arguments, env=production | {"KERNKEEP_PATH": "app.kkb"})
    assert result.tolist() == [203, 0.5]
