import numpy as np
import pytest

from retivas.optimize.grey_wolf import Pack, hunt

# Function, half-width of the box, and the place of its minimum. None is at the box's centre.
FUNCTIONS = {
    "sphere": (lambda x: np.square(x - [1, -2, 0.5]).sum(axis=1), 5, [1, -2, 0.5]),
    "rastrigin": (lambda x: (np.square(x - 1) - 10 * np.cos(2 * np.pi * x) + 10).sum(axis=1), 5.12, [1, 1]),
    "rosenbrock": (lambda x: 100 * (x[:, 1] - x[:, 0] ** 2) ** 2 + (1 - x[:, 0]) ** 2, 2, [1, 1]),
    "booth": (lambda x: (x @ [1, 2] - 7) ** 2 + (x @ [2, 1] - 5) ** 2, 10, [1, 3]),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_finds_known_minima(name, seed):
    function, reach, minimum = FUNCTIONS[name]
    high = np.full(len(minimum), reach)
    best = hunt(lambda x: -function(x), -high, high, Pack(40, 200), np.random.default_rng(seed))
    assert best.position == pytest.approx(minimum, abs=0.03)
    assert (np.diff(best.curve) >= 0).all()
    assert best.curve[-1] == -function(best.position[None])[0]


def test_it_stays_in_the_box_and_equal_ends_fix_a_value():
    best = hunt(lambda x: x.sum(axis=1), [0, 7], [2, 7], Pack(), np.random.default_rng(0))
    assert best.position.tolist() == [2, 7]
