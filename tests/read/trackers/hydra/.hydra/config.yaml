seed: 1
model:
  depth: 4
  name: ${model.depth}-layer
optimizer:
  rate: 0.001
  betas:
  - 0.9
  - 0.999
