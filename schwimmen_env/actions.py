"""The twelve actions. Ids 0 to 8 swap hand slot `id // 3` with table slot `id % 3`."""

from schwimmen_env.errors import whole_number

SWAP_ALL = 9
PASS = 10
KNOCK = 11
NUM_ACTIONS = 12


def swap(hand_slot: int, table_slot: int) -> int:
    """The action that swaps two cards. Slots count from 0, in ascending card id."""
    return 3 * whole_number("hand_slot", hand_slot, 0, 2) + whole_number("table_slot", table_slot, 0, 2)
