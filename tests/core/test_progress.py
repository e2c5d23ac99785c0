import pytest

from core.parallel import available_cores, parallel_map
from core.progress import Progress


def test_parts_add_up_by_their_weights_and_never_go_back():
    whole = Progress()
    first, second = whole.split([3, 1])
    first.split([1, 1])[0].reach(1)
    assert whole.fraction == pytest.approx(3 / 8)
    first.reach(0.1)
    second.reach(7)
    assert whole.fraction == pytest.approx(5 / 8)


def test_parts_on_several_threads_finish_the_whole():
    whole = Progress()
    parallel_map(lambda part: [part.reach(k / 500) for k in range(501)], whole.split([1] * 8))
    assert whole.fraction == pytest.approx(1)


def test_one_part_owns_the_curve_which_is_thinned_for_showing():
    whole = Progress()
    first, second = whole.split([1, 1])
    for step in range(1000):
        first.trace(step)
        second.trace(-1)
    assert whole.curve == list(range(1000))
    assert whole.shown_curve() == list(range(0, 1000, 6))


def test_pools_do_not_nest():
    assert parallel_map(lambda k: (k, available_cores()), range(4)) == [(k, 1) for k in range(4)]
