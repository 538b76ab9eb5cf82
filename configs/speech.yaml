# Text: word error rates, the kinds of mistake, and a word-by-word difference for the clips that changed most.
title: Writing down spoken orders
description: Made-up orders, and two simulated recognisers.
task: text
truth: ../examples/speech/references.csv
runs: [../examples/speech/small.csv, ../examples/speech/large.csv]
slices: [room]
examples: 3
output: ../report/speech
