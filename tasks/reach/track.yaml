# yaml-language-server: $schema=../../schemas/task.schema.json
extends: _records.yaml
description: Give the room that an object was in at a named point, among the many rooms that it was moved to.
items:
  set: moves
  # Ten questions on each object, with ten different answers, so that any one guess at its room is right at most once.
  # One question of the twenty asks where an object is now. The others name a move, and prefer one that is the other
  # object's, and that lies nearer to the asked object's next mention than to the answer.
  pick: |
    {% set all = namespace(asks=[]) %}
    {% for state in random.shuffle(lines | map(attribute='state') | unique) %}
      {% set history = lines | selectattr('state', 'eq', state) | list %}
      {% set own = namespace(asks=[{'lines': history[-1:], 'rank': -1}] if loop.first else []) %}
      {% for named in random.shuffle(lines[history[1].number : history[-1].number - 1]) %}
        {% set answer = history | selectattr('number', 'lt', named.number) | list | last %}
        {% set next = history | selectattr('number', 'gt', named.number) | first %}
        {% set rank = (named.state == state) + (named.depth - answer.depth < next.depth - named.depth) %}
        {% set own.asks = own.asks + [{'lines': [answer, named], 'rank': rank}] %}
      {% endfor %}
      {% set all.asks = all.asks + (own.asks | sort(attribute='rank') | unique(attribute='lines.0.room'))[:10] %}
    {% endfor %}
    {{ random.shuffle(all.asks) }}
vars:
  answer: "{{ item.lines[0] }}"
  named: "{{ item.lines[-1] }}"
evidence: "{{ item.lines | map(attribute='text') }}"
depths: scattered
question: >-
  Which room {{ 'is' if named == answer else 'was' }} the {{ answer.state }} {{ answer.object }} in
  {% if named == answer %}now
  {%- elif named.state == answer.state %}just before it was moved to room {{ named.room }}
  {%- else %}when the {{ named.state }} {{ named.object }} was moved to room {{ named.room }}
  {%- endif %}? Give only the room's number.
answer_prefix: "The room's number is"
answers: "{{ answer.room }}"
score: {metric: sole, options: {form: '(?i)(?:room )?(?<!\d)(\d{3})(?!\d)'}}
chance: 3.6  # at most: one of the 28 rooms that the object was moved to
