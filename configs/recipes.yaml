# Entities: F1 as conlleval counts it, each type as a positive class, and the kinds of mistake.
title: Reading recipes
description: Made-up steps of recipes, and two simulated taggers.
task: spans
truth: ../examples/recipes/gold.conll
runs: [../examples/recipes/word_list.conll, ../examples/recipes/neural.conll]
examples: 3
output: ../report/recipes
