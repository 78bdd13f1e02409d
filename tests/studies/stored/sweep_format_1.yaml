format: 1
n: 256
k: 256
grid:
  chip: [910B3, 350]
  m: ["16..64:x2"]
  chip.l2_bytes: [50%]
  types:
    half: {a: float16}
    bytes: {a: int8}
