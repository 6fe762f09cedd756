from dataclasses import asdict, dataclass, replace

import numpy as np
import pytest

from schwimmen_agents.settings import CheckedSettings, Count, Flag, Listed, Share, validated
from schwimmen_env import InputError


@dataclass(frozen=True)
class Part(CheckedSettings):
    share: Share = 1.0


@dataclass(frozen=True)
class Plan(CheckedSettings):
    n_envs: Count | None = None
    parts: Listed[Part] = ()
    on: Flag = False


def test_settings_stay_a_plain_dataclass():
    plan = Plan.from_settings({"N-Envs": 1e3, "parts": [{"share": 0}]})
    assert plan == Plan(np.int64(1000), [Part(0)]) == replace(Plan(parts=plan.parts), n_envs=1000)
    assert repr(asdict(plan)) == "{'n_envs': 1000, 'parts': ({'share': 0.0},), 'on': False}"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"n_envs": True}, "n_envs must be a whole number, not True"),
        ({"n_envs": 0}, "n_envs must be greater than or equal to 1, not 0"),
        ({"n_envs": -(10**9999)}, "n_envs must be greater than or equal to 0, not a number that large"),
        ({"on": "yes"}, "on must be true or false, not 'yes'"),
        ({"parts": "one"}, "parts must be a list, not 'one'"),
        ({"parts": {}}, "parts must be a list, not {}"),
        ({"parts": [{}, {"share": "1"}]}, "parts.1: share must be a number, not '1'"),
        ({"parts": [{"shaer": 1}]}, "parts.0: unknown setting 'shaer'. Did you mean 'share'? Choose from: share"),
        ({"n-envs": 1, "n_envs": 2}, "a setting is given twice among n-envs, n_envs"),
    ],
    ids=range(9),
)
def test_a_mistake_is_named_in_one_line(given, message):
    with pytest.raises(InputError) as caught:
        Plan.from_settings(given)
    assert str(caught.value) == message


def test_stored_json_names_what_is_missing():
    @dataclass
    class Stored:
        steps: int

    with pytest.raises(InputError, match=r"^curve\.1\.steps: field required$"):
        validated(list[Stored], [{"steps": 1}, {}], "curve")
