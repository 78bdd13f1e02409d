"""Device memory is named after the variable that the host's line gives it to."""

import pytest

from ascend_sim.cpp.host_memory import _name


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("aclrtMalloc((void**)&x, n, policy);", "x"),
        ("aclrtMalloc((void**)&x, n, policy); aclrtMalloc((void**)&y, n, policy);", "x or y"),
        ("uint8_t *aDevice = Upload(a), *bDevice = Upload(b);", "aDevice or bDevice"),
        ("auto* c = (half*)GmAlloc(n);", "c"),
    ],
)
def test_a_line_that_allocates_twice_names_both(tmp_path, line, name):
    (source := tmp_path / "main.cpp").write_text(line + "\n")
    assert _name((str(source), 1)) == name
