format: 1
extends: 910B3
soc: Lab card
clock_mhz: 1650
paths:
  gm_to_l1: {latency_cycles: 100}
