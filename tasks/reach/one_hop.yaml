# yaml-language-server: $schema=../../schemas/task.schema.json
extends: _town.yaml
description: Find the character, one step of world knowledge from the question.
family: latent
hops: 1
items: {source: reach_needles}
group: {size: 20, room: 48, apart: "{{ item.topics }}"}
vars:
  who: "{{ random.name() }}"
evidence: "{{ random.choice([item.name_first, item.name_last]) | replace('{name}', who) }}"
filler: {exclude: "{{ item.avoid }}"}
question: "{{ item.one_hop }}"
answer_prefix: "The character's name is"
answers: "{{ who }}"
chance: 5
