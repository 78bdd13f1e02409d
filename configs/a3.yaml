# Atlas A3: one die is one device, with the cores of an A2.
# Each number carries its unit in its key and its origin beside it: documented by the vendor, fitted to
# published silicon runs, or guessed. docs/chips.md explains the fields and names the sources.
format: 2
extends: A2
family: A3
soc: Ascend910_9382
clock_mhz: 1800  # documented

# The error on silicon runs left out of the fit: docs/accuracy.md.
accuracy:
  known_tilings: {runs: 3, median_percent: 0.3, p90_percent: 2.3}  # measured
  library: {runs: 17, median_percent: 7.9, p90_percent: 23.3,  # measured
    short: {runs: 11, median_percent: 6.5, p90_percent: 27.2}}  # measured
  library_v2: {runs: 4, median_percent: 18.1, p90_percent: 79.3}  # measured
  row_operators: {runs: 18, median_percent: 11.7, p90_percent: 31.0,  # measured
    short: {runs: 17, median_percent: 13.2, p90_percent: 31.6}}  # measured
  model_steps: {runs: 11, median_percent: 6.1, p90_percent: 26.3}  # measured

# What joins devices, for `model`'s collectives. Documented, in the vendor's device profiles, which mark
# the efficiencies and latencies as unconfirmed.
links:
  - {devices: 2, gbps: 224, efficiency: 0.7, latency_us: 0.2, launch_us: 10}  # documented: the dies of a card
  - {devices: 16, gbps: 196, efficiency: 0.7, latency_us: 0.5, launch_us: 10}  # documented: a node
  - {devices: 768, gbps: 196, efficiency: 0.7, latency_us: 5.5, launch_us: 10}  # documented: a pod

# The other SoCs state only their differences.
variants:
  Ascend910_9362: {cube_cores: 20, clock_mhz: 1500, l2_bytes: 176160768}  # documented
  Ascend910_9363: {cube_cores: 20, clock_mhz: 1500, l2_bytes: 176160768, dram_bytes: 34359738368}  # documented
  Ascend910_9372: {cube_cores: 20}  # documented
  Ascend910_9381: {}  # documented
  Ascend910_9391: {clock_mhz: 1850}  # documented
  Ascend910_9392: {clock_mhz: 1850}  # documented
