import importlib.util
import sys

import pytest


def replace_with_directory(path):
    """Unlike a permission, this also makes the path unwritable for root."""
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    ("damage_file", "expected_hit_count"),
    [
        (lambda path: path.write_bytes(b""), 1),
        (lambda path: path.write_bytes(path.read_bytes()[:100]), 1),
        (replace_with_directory, 0),
    ],
    ids=["empty", "truncated", "unwritable"],
)
def test_kernel_compiles_despite_damaged_cache(
    suffix, damage_file, expected_hit_count, tmp_path, monkeypatch
):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    (source := tmp_path / "doubling.py").write_text(
        "from bayeszoo.inference.numerics.jit import jit_entry_point\n"
        "@jit_entry_point\ndef double(x): return 2 * x\n"
    )

    def run_kernel():
        spec = importlib.util.spec_from_file_location("doubling", source)
        monkeypatch.setitem(
            sys.modules, "doubling", module := importlib.util.module_from_spec(spec)
        )
        spec.loader.exec_module(module)
        return module.double(21), module.double.stats.cache_hits.total()

    run_kernel()
    (cache_path,) = tmp_path.rglob(f"*.{suffix}")
    damage_file(cache_path)
    assert run_kernel() == (42, 0)
    assert run_kernel() == (42, expected_hit_count)
