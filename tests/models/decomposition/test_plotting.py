import numpy as np

import bayeszoo as bz


def test_plot_images_reshapes_in_row_major_order():
    images = bz.plot_images(np.arange(18).reshape(3, 6), (2, 3)).axes
    assert images[1].images[0].get_array().tolist() == [[6, 7, 8], [9, 10, 11]]
