"""How a policy that was trained without masks plays."""

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_env.actions import PASS
from schwimmen_env.players.protocol import as_numpy
from schwimmen_env.support.arrays import Floats


def fold_illegal_into_pass(probabilities: ArrayLike, action_masks: ArrayLike) -> Floats:
    """`(B, 12)`: the probability of each illegal action goes to PASS, as `illegal="pass"` played it in training.

    Masking and rescaling instead would make it another policy.
    """
    given, legal = as_numpy(probabilities).astype(np.float64), as_numpy(action_masks) != 0
    folded = np.where(legal, given, 0.0)
    folded[:, PASS] += np.where(legal, 0.0, given).sum(axis=1)
    return folded
