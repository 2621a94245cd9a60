import numpy as np

from cubist_env.kernels.bits import mix
from cubist_env.kernels.jit import entry


@entry
def hash_all(numbers):
    key = 0
    for index in range(len(numbers)):
        key ^= mix(numbers[index], 0)
    return key


def test_a_hash_is_splitmix64_even_where_the_compiler_can_see_that_it_overflows():
    assert hash_all(np.array([0], np.int32)) % 2**64 == 0xE220A8397B1DCDAF
    assert hash_all(np.array([5, 7], np.int32)) == hash_all(np.array([5, 7], np.int64)) != 0
