# The models of this leaderboard. `longreach leaderboard measure` asks those that have no result.
suite: reach
effort: quick
rank_up_to: 2K  # the one length that every model was asked
models:
  # It sometimes reasons at length, which is too slow on a CPU. It gets the others' limit on replies.
  - {name: SmolLM3-3B, model: local/HuggingFaceTB/SmolLM3-3B, up_to: 2K, reasoning_tokens: 0}
  - {name: granite-4.0-350m, model: local/ibm-granite/granite-4.0-350m, up_to: 16K}
  - {name: SmolLM2-1.7B-Instruct, model: local/HuggingFaceTB/SmolLM2-1.7B-Instruct}
  - {name: SmolLM2-360M-Instruct, model: local/HuggingFaceTB/SmolLM2-360M-Instruct}
  - {name: SmolLM2-135M-Instruct, model: local/HuggingFaceTB/SmolLM2-135M-Instruct, up_to: 2K}
