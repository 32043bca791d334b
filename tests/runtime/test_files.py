import os

from trainlets.runtime.atomic_files import atomic_write, remove_abandoned_writes


def test_two_writers_at_once_each_leave_a_whole_file(tmp_path):
    path = tmp_path / ("long" * 63)
    with atomic_write(path) as slow:
        slow.write(b"slow ")
        slow.flush()
        with atomic_write(path) as quick:
            quick.write(b"quick writer")
        assert path.read_bytes() == b"quick writer"
        slow.write(b"writer")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"slow writer"]


def test_a_new_file_has_ordinary_permissions_and_a_replaced_one_keeps_its_own(tmp_path):
    ordinary, path = tmp_path / "ordinary", tmp_path / "atomic"
    ordinary.touch()
    with atomic_write(path):
        pass
    assert path.stat().st_mode == ordinary.stat().st_mode
    path.chmod(0o640)
    with atomic_write(path):
        pass
    assert path.stat().st_mode & 0o777 == 0o640


def test_only_abandoned_writes_are_removed(tmp_path):
    path = tmp_path / "run[1].npz"
    with atomic_write(path) as killed:
        pass
    open(killed.name, "w").close()  # noqa: PTH123
    for old in (killed.name, path):
        os.utime(old, (0, 0))
    with atomic_write(path) as running:
        remove_abandoned_writes(path)
        assert set(map(str, tmp_path.iterdir())) == {str(path), running.name}
