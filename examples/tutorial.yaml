name: first attempt
chip: 910B3
m: 768
n: 2048
k: 2048
a: bfloat16
b: {transposed: true}
c: bfloat16
schedule: {template: norm, baseM: 128, baseN: 256, baseK: 64, depthA1: 1, depthB1: 1}
