from matplotlib import pyplot as plt
from support.contract_cases import CASES


def test_with_plot_style_shows_a_figure_once_in_a_notebook(monkeypatch):
    """A notebook shows a cell's value, and then every figure that is still open."""
    monkeypatch.setattr(
        "matplotlib.get_backend", lambda: "module://matplotlib_inline.backend_inline"
    )
    figure = CASES["variance-proper"][0]().plot()
    assert plt.get_fignums() == [figure.number]
    assert figure._repr_html_() is None
    assert not plt.get_fignums()
