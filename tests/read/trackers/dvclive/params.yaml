rate: 0.001
model:
  depth: 4
