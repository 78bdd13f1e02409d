"""How far the default is from `--exact` on long random runs, many of them short of L2 or DRAM bandwidth.

python benchmarks/replay.py [--seed N]
"""

from random import Random

import click

import ascend_sim as sim
from ascend_sim.studies.validate.errors import Spread

CHIPS = ["A2", "A2", "910B3", "910B4", "950", "350", "310P"]
CHIPS += [{"extends": "A2", "l2_bytes": 24 << 20}, {"extends": "A2", "dram_gbps": 600}]


def draw(rng):
    def pick(*choices):
        return rng.choice(choices)

    scenario = {
        "chip": rng.choice(CHIPS),
        "m": pick(rng.randint(1, 200), rng.randint(500, 5000), 2048, 4096),
        "n": rng.randint(30, 200) * 32,
        "k": pick(rng.randint(500, 9000), 4096, 1024, 7168),
        "b": {"transposed": pick(True, False)},
        "c": "float16",
        "cache": pick("cold", "warm_a"),
        "schedule": pick(
            {"template": "mdl", "order": "diagonal"},
            {
                "order": "swizzle",
                "l1_tile": [128, 256, 256],
                "preload": pick(True, False),
                "shuffle_k": pick(True, False),
            },
            {"template": "norm", "depth_a1": 2, "depth_b1": 2},
            {"template": "mdl", "base_m": 128, "base_n": 128, "step_ka": 2, "step_kb": 2},
            {"template": "block", "order": "aswt"},
        ),
    }
    if rng.random() < 0.2 and scenario["chip"] != "310P":
        scenario["epilogue"] = ["gelu"]
    return scenario


@click.command(help=__doc__)
@click.option("--seed", default=1)
def main(seed):
    rng, errors, other_limit = Random(seed), [], 0
    for scenario in (draw(rng) for _ in range(48)):
        if not (replayed := sim.run(scenario)).timeline.exact:
            stepped = sim.run(scenario, exact=True)
            errors.append(replayed.cycles / stepped.cycles - 1)
            other_limit += replayed.bound != stepped.bound
    spread = Spread.of(errors)
    print(f"{spread.runs} replayed runs: median {spread.median:.2f}%, p90 {spread.p90:.1f}%, worst {spread.worst:.1f}%")
    print(f"{other_limit} name another limit")


if __name__ == "__main__":
    main()
