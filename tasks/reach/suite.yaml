# yaml-language-server: $schema=../../schemas/suite.schema.json
description: "Our flagship, which `measure` runs: five kinds of question, twenty to a context. It needs no download."
measure: prompt
lengths: [2K, 3K, 4K, 6K, 8K, 12K, 16K, 24K, 32K, 48K, 64K, 96K, 128K, 192K, 256K, 384K, 512K, 768K, 1M]
samples: 880
sources:
  reach_needles:  # the rows of `needle_pool`, and as many more
    file: data/needles.jsonl
    licence: MIT
    credit: Longreach; model-written and model-checked
controls: [direct]
