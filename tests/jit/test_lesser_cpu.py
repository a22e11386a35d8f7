import platform

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")

SUM = """
float a[1024];
int f(void) {
  for (int i = 0; i < 1024; ++i) a[i] = i;
  int sum = 0;
  for (int i = 0; i < 1024; ++i) sum += ((volatile float*)a)[i];
  return sum;
}
"""


@pytest.mark.parametrize(("cpu", "level"), [("qemu64", "x86-64"), ("Nehalem", "x86-64-v2")])
def test_a_cache_filled_on_a_better_cpu_gives_a_compile_and_never_sigill(host, cpu, level):
    kernel = host.write("k.c", SUM)
    assert host.run(kernel) == "523776\n"
    for _ in range(2):
        assert host.run(kernel, under=["qemu-x86_64", "-cpu", cpu]) == "523776\n"
    targets = [event["target"] for event in host.events("compile")]
    assert targets[-1] == level
    assert len(targets) == len(set(targets))
