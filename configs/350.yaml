# The Atlas 350 card is an Ascend950PR_957b. The SoCs named Ascend350_* are half-size parts, not that card.
# Each number carries its unit in its key and its origin beside it: documented by the vendor, fitted to
# published silicon runs, or guessed. docs/chips.md explains the fields and names the sources.
format: 2
extends: "950"
family: "350"
soc: Ascend950PR_957b
cube_cores: 28  # documented
l2_slices: 28  # documented
l2_bytes: 117440512  # documented
dram_bytes: 120259084288  # documented
dram_gbps: 1540  # documented: 1.4 TB/s, of 2^40 bytes
accuracy: {}

# What joins devices, for `model`'s collectives. Documented, in the vendor's device profiles.
links:
  - {devices: 4, gbps: 159, efficiency: 0.85, latency_us: 1.5, launch_us: 5, mesh: true}  # documented: bridged cards
  - {devices: 8, gbps: 32, efficiency: 0.56, latency_us: 3, launch_us: 5}  # documented: PCIe
  - {devices: 16, gbps: 24, efficiency: 0.525, latency_us: 4.5, launch_us: 5}  # documented: between CPUs

# The other SoCs state only their differences.
variants:
  Ascend350_354f: {cube_cores: 14, l2_slices: 14, l2_bytes: 58720256, dram_gbps: 770, dram_bytes: 60129542144}  # documented; dram_gbps guessed
  Ascend350_355e: {cube_cores: 16, l2_slices: 16, l2_bytes: 67108864, dram_gbps: 880, dram_bytes: 68719476736}  # documented; dram_gbps guessed
  Ascend950PR_957bx: {}  # documented
  Ascend950PR_957c: {dram_bytes: 90194313216}  # documented
