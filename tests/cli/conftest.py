import pytest


@pytest.fixture
def step_series_path(tmp_path):
    path = tmp_path / "steps.csv"
    rows = [f"2020-01-{day:02},{(day > 12) * 9 + day * 7 % 5 / 3}" for day in range(1, 16)]
    path.write_text("\n".join(["Date,Sales", *rows]))
    return str(path)
