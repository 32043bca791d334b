import psutil
import pytest

from trainlets.runtime.memory import free_memory

VERSION_2 = {
    "proc/self/cgroup": "0::/job/step\n",
    "sys/fs/cgroup/job/step/memory.max": "max\n",
    "sys/fs/cgroup/job/memory.max": "1000\n",
    "sys/fs/cgroup/job/memory.current": "900\n",
    "sys/fs/cgroup/job/memory.stat": "anon 600\nfile 300\nactive_file 50\ninactive_file 200\n",
}
# In a container, whose own group is mounted as the root.
VERSION_1 = {
    "proc/self/cgroup": "5:cpu,cpuacct:/\n4:memory:/docker/abc\n0::/\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": "900\n",
    "sys/fs/cgroup/memory/memory.stat": "active_file 1\ntotal_active_file 250\n",
}


@pytest.mark.parametrize("files", [VERSION_2, VERSION_1])
def test_a_cgroups_use_counts_and_its_page_cache_does_not(files, tmp_path):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert free_memory(tmp_path) == 1000 - 900 + 250


def test_without_cgroups_the_machines_memory_counts(tmp_path, monkeypatch):
    memory = psutil.virtual_memory()._replace(available=123)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    assert free_memory(tmp_path) == 123
