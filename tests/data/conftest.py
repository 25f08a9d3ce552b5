import pytest


@pytest.fixture
def write_file(tmp_path):
    def write_content(content):
        path = tmp_path / "table.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_content
