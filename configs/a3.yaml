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
  known_tilings: {runs: 3, median_percent: 4.2, p90_percent: 6.2}  # measured
  library: {runs: 21, median_percent: 13.2, p90_percent: 37.2}  # measured

# The other SoCs state only their differences.
variants:
  Ascend910_9362: {cube_cores: 20, clock_mhz: 1500, l2_bytes: 176160768}  # documented
  Ascend910_9363: {cube_cores: 20, clock_mhz: 1500, l2_bytes: 176160768}  # documented
  Ascend910_9372: {cube_cores: 20}  # documented
  Ascend910_9381: {}  # documented
  Ascend910_9391: {clock_mhz: 1850}  # documented
  Ascend910_9392: {clock_mhz: 1850}  # documented
