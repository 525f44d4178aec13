"""Cached machine code is used only if it is whole, current and nobody else's."""

import os
import shutil
import tempfile

import pytest

from collect_base import compiling, jit, kernel_cache
from tests.support import collect, contents, environment, flip_a_bit


def double(value):
    return 2 * value


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A cache that holds `double`."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "chosen"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "own"))
    assert not is_loaded()
    [found] = (tmp_path / "chosen").iterdir()
    yield found
    kernel_cache.cache_for.cache_clear()


def is_loaded():
    """By a new process, in effect."""
    kernel_cache.cache_for.cache_clear()
    compiled = jit.kernel(double)
    assert compiled(2.0) == 4
    return bool(compiled.stats.cache_hits)


def cut(path):
    path.write_bytes(path.read_bytes()[:999])


@pytest.mark.parametrize("damage", [flip_a_bit, cut, lambda path: path.write_bytes(b"")])
def test_a_damaged_kernel_is_built_anew_and_replaced(folder, damage):
    assert is_loaded()
    damage(*folder.iterdir())
    assert [is_loaded(), is_loaded()] == [False, True]


def test_a_sound_file_under_another_name_is_not_taken(folder):
    cache = kernel_cache.KernelCache("version", (folder,))
    cache.write("a", b"code")
    shutil.copy(folder / "a", folder / "b")
    assert [cache.read("a"), cache.read("b"), cache._replace(version="other").read("a")] == [b"code", None, None]


@pytest.mark.parametrize("what", ["file", "folder"])
@pytest.mark.parametrize("how", ["group", "anyone", "owner"])
def test_what_another_user_could_have_written_is_not_loaded(folder, what, how):
    path = folder if what == "folder" else next(folder.iterdir())
    if how != "owner":
        path.chmod(0o775 if how == "group" else 0o757)
    elif os.geteuid():
        pytest.skip("only root can give a file away")
    else:
        os.chown(path, 12345, -1)
    assert [is_loaded(), is_loaded()] == [False, True]


def test_a_read_only_cache_is_used_and_the_users_own_takes_the_rest(folder, tmp_path, monkeypatch):
    make = tempfile.TemporaryFile

    def refusing(dir):  # root may write anywhere, so no permission would do
        if dir == folder:
            raise PermissionError
        return make(dir=dir)

    monkeypatch.setattr(tempfile, "TemporaryFile", refusing)
    assert is_loaded()
    assert not list((tmp_path / "own").rglob("*.nbc"))
    flip_a_bit(*folder.iterdir())
    assert [is_loaded(), is_loaded()] == [False, True]
    assert list((tmp_path / "own").rglob("*.nbc"))


def test_without_any_cache_kernels_still_run(folder, monkeypatch):
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(next(folder.iterdir())))
    assert [is_loaded(), is_loaded()] == [False, False]


def test_it_follows_every_file_that_a_kernel_can_import(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "_ROOT", tmp_path)
    files = "drivers/arm_geometry.py", "terrain/crm/physics.py", "scenarios/m113/model.py", "collect_base/units.py"
    versions = set()
    for name in files:
        for value in (1, 2):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"CONSTANT = {value}")
            kernel_cache.cache_for.cache_clear()
            versions.add(kernel_cache.cache_for(tmp_path / "scenarios/arm").version)
    assert len(versions) == 2 * len(files)


@pytest.mark.slow
def test_a_flipped_bit_in_every_file_changes_no_row(tmp_path):
    brief, env = ("episodes=1", "driver.max_steps=5"), environment(NUMBA_CACHE_DIR=str(tmp_path / "cache"))
    collect(tmp_path / "first", *brief, collector="arm", env=env)
    cached = list(filter(os.path.isfile, (tmp_path / "cache").rglob("*")))
    assert {path.suffix for path in cached} == {".nbc", ".o"}
    for path in cached:
        flip_a_bit(path)
    collect(tmp_path / "second", *brief, collector="arm", env=env)
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_a_worker_has_filled_the_cache_when_it_has_written_much_and_then_nothing_for_a_while(tmp_path, monkeypatch):
    cache, found = kernel_cache.KernelCache("version", (tmp_path,)), []
    monkeypatch.setattr(compiling, "_cached_bytes", 0)
    for size_bytes in (1000, 2**22):
        cache.write("a", bytes(size_bytes))
        for quiet_s in (60, 0):
            monkeypatch.setattr(compiling, "_QUIET_S", quiet_s)
            found.append(compiling.has_filled_cache())
    assert found == [False, False, False, True]


def test_compiling_gives_signs_of_life_and_loading_needs_none(folder, monkeypatch):
    signs = []
    monkeypatch.setattr(compiling, "listeners", [lambda: signs.append(1)])
    assert (is_loaded(), signs) == (True, [])
    cut(*folder.iterdir())
    assert (is_loaded(), len(signs) > 10) == (False, True)
