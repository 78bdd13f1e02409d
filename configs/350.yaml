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
dram_gbps: 1400  # documented
accuracy: {}

# The other SoCs state only their differences.
variants:
  Ascend350_354f: {cube_cores: 14, l2_slices: 14, l2_bytes: 58720256, dram_gbps: 700}  # documented; dram_gbps guessed
  Ascend350_355e: {cube_cores: 16, l2_slices: 16, l2_bytes: 67108864, dram_gbps: 800}  # documented; dram_gbps guessed
  Ascend950PR_957bx: {}  # documented
  Ascend950PR_957c: {}  # documented
