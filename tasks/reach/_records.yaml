# yaml-language-server: $schema=../../schemas/task.schema.json
# The context that all the tasks share. Its words and wordings are model-written.
vars:
  first_names: &first_names >-
    Aaron Abdul Ada Adrian Ahmed Alan Albert Alex Alfred Amanda Amir Amy Ana Andre Angela Anita Anton Arthur
    Barbara Beth Betty Boris Brenda Brian Bruno Carl Carlos Carmen Carol Chloe Clara Colin Craig Daniel Dennis
    Derek Diana Diego Donna Edgar Edith Elena Ellen Emil Emma Eric Erin Ethan Eva Felix Fiona Fred Gary Gina
    Gloria Greg Hanna Hans Hassan Heidi Helen Henry Ian Igor Irene Isaac Ivan Jacob Janet Jason Jenny Joan
    Jorge Juan Judy Julia Karen Karl Kate Keith Kevin Kyle Lars Laura Lena Leo Liam Linda Louise Lucas Lucy
    Luis Luke Marco Maria Martha Maya Megan Miguel Molly Monica Nadia Nancy Naomi Neil Nina Noah Nora Oliver
    Olga Omar Otto Pablo Paula Pedro Philip Rachel Rahul Raj Ralph Ravi Rita Rosa Ryan Sam Sandra Sara Sean
    Simon Sophie Susan Tara Ted Teresa Tina Todd Walter Ken Nick Pierre
  surnames: &surnames >-
    Abbott Ahmad Anderson Bailey Baker Barnes Barker Becker Bishop Blair Boyd Bradley Brooks Burke Burns
    Butler Carr Carter Castro Chan Chang Chapman Chen Clark Cohen Cole Cooper Cox Cruz Curtis Davis Diaz Dixon
    Duncan Dunn Edwards Ellis Evans Fischer Fletcher Flores Flynn Foster Fowler Fraser Fuller Gardner Gomez
    Gordon Graham Gupta Hansen Harris Hart Harvey Hayes Holmes Holt Howard Huang Hudson Jensen Jenkins Jones
    Keller Kennedy Khan Kim Klein Koch Kumar Lambert Larson Lawson Lin Liu Lloyd Lopez Marsh Mason Meyer
    Miller Mills Moore Morales Morgan Morris Murphy Murray Myers Nash Nelson Newman Nguyen Norton Olsen Ortiz
    Owens Palmer Parker Patel Payne Pearson Perez Perry Peters Porter Powell Quinn Ramos Rao Reed Reid Reyes
    Rivera Romero Ross Rossi Russell Santos Schmidt Shah Sharma Shaw Silva Singh Snyder Soto Spencer Stewart
    Sutton Torres Tran Tucker Vargas Walker Ward Wilson Wu Yang
filler:
  sets:
    # A set has 24 keys that share their first two words. A small model can tell those apart, so it has a score
    # to lose as further sets bring the same things in other materials, and then in other looks.
    prices:
      keys:
        look:
          slow: true
          words: >-
            red blue green yellow black white brown grey pink purple orange beige navy teal striped spotted
            plain shiny faded painted round square oval tall short wide narrow flat curved tiny amber crimson
            scarlet violet indigo olive maroon ivory golden pale dark bright dull glossy smooth rough bumpy
            ribbed dotted checked carved etched engraved polished stained tinted frosted glazed coated gilded
            lacquered hollow solid thick thin slim broad deep shallow long huge giant miniature little massive
            twisted bent straight crooked tapered pointed blunt angular arched folding hanging standing floral
            festive formal simple ornate elegant rustic classic vintage royal humble luxury standard deluxe
            basic premium French Italian Spanish German Dutch Swiss Danish Swedish Irish Welsh Greek Turkish
            Persian Indian Chinese Korean Thai Mexican Cuban Nordic Gothic Roman Celtic Tudor northern southern
            eastern western
        material: {words: oak brass glass}
        thing:
          take: 24
          words: >-
            bowl cup plate tray vase jar jug pot pan spoon fork knife lamp clock mirror frame box basket
            bucket bottle stool bench chair table shelf hook ring chain belt bag purse comb brush fan mask
            doll kite drum flute whistle button badge ruler pen mat ladle goblet bell
      values:
        price: {numbers: [10000, 99999]}
      wordings:
        - The {{ look }} {{ material }} {{ thing }} costs {{ price }}.
        - The {{ look }} {{ material }} {{ thing }} sells for {{ price }}.
        - The {{ look }} {{ material }} {{ thing }} is priced at {{ price }}.
        - One {{ look }} {{ material }} {{ thing }} costs {{ price }}.
        - Buyers get the {{ look }} {{ material }} {{ thing }} for {{ price }}.
    # Two objects of one kind, with 28 moves each. Further sets bring other objects in the same states, and then
    # the same objects in other states, so one word of an object's name does not pick out its moves.
    moves:
      keys:
        state:
          take: 2
          slow: true
          words: >-
            spare broken heavy light large small rented borrowed stolen dusty rusty clean dirty noisy quiet
            cheap costly antique modern foreign local damaged repaired locked sealed wrapped tagged insured
            donated unused faulty sturdy fragile bulky compact portable ancient rare ugly fancy wet dry warm
            cold red blue green yellow black white brown grey pink purple orange beige navy teal striped spotted
            plain shiny faded painted round square oval tall short wide narrow flat curved tiny amber crimson
            scarlet violet olive ivory golden silver pale dark bright dull glossy smooth rough carved polished
            stained coated hollow solid slim broad deep long huge giant little massive twisted bent crooked
            folding simple ornate elegant rustic classic vintage royal humble luxury standard basic premium
            French Italian Spanish German Dutch Swiss Danish Swedish Irish Welsh Greek Turkish Indian Chinese
            Korean Mexican Cuban Polish Czech Belgian Canadian Brazilian Japanese wooden steel plastic iron
            copper pine walnut maple cedar bamboo cracked chipped dented scratched burnt soaked muddy greasy
            sticky shabby battered worn patched restored upgraded imported leased shared private public reserved
            rejected approved tested inspected labelled numbered marked padded covered packed empty loaded
            custom handmade spotless awkward handy smelly lucky
        object: {words: piano sofa desk cabinet ladder trolley printer fridge}
        move: {take: 28, numbers: [1, 28]}
      values:
        room: {numbers: [100, 999]}
      wordings:
        - The {{ state }} {{ object }} was moved to room {{ room }}.
        - The {{ state }} {{ object }} went to room {{ room }}.
        - Staff took the {{ state }} {{ object }} to room {{ room }}.
        - Room {{ room }} received the {{ state }} {{ object }}.
        - Into room {{ room }} came the {{ state }} {{ object }}.
    # Twenty-one people. Each has a tutor, a doctor and a lawyer among the others, and is each of these to one.
    ties:
      keys:
        person: {take: 21, words: [*first_names, *surnames]}
        role: {take: 3, words: tutor doctor lawyer}
      values:
        other: {among: person}
      wordings:
        - "{{ person }}'s {{ role }} is {{ other }}."
        - "{{ other }} is {{ person }}'s {{ role }}."
        - The {{ role }} of {{ person }} is {{ other }}.
        - "{{ person }} has {{ other }} as {{ role }}."
        - "{{ other }} is {{ role }} to {{ person }}."
    # Thirty topics, in tens of one relation. A class has each topic once, and the next starts when they run out.
    talks:
      keys:
        class: {slow: true, numbers: [10, 99]}
        topic: {take: 30, source: topics, alike: relation, run: 10}
      values:
        speaker: {words: [*first_names, *surnames]}
      wordings:
        - In class {{ class }}, {{ speaker }} spoke on {{ topic.name }}.
        - "{{ speaker }} told class {{ class }} about {{ topic.name }}."
        - Class {{ class }} heard about {{ topic.name }} from {{ speaker }}.
        - A talk on {{ topic.name }} was given to class {{ class }} by {{ speaker }}.
        - "{{ speaker }} discussed {{ topic.name }} in class {{ class }}."
group: {size: 20, room: 48}
depths: {evenly: 11}
prompt: |
  Here are a town's records of prices, moves, people and talks, in order from the oldest to the newest.

  {{ context }}

  {{ question }}
# Some models work their way to an answer even when asked not to, and must be able to finish.
max_tokens: 512
# One set of each kind nearly fills 2K, so the shortest lengths keep less room for the reply.
reserve: "{{ 128 if length < 4096 else 576 }}"
score:
  metric: sole
  options: {form: '(?i)\b((?:{{ first_names.split() | join("|") }})\s+(?:{{ surnames.split() | join("|") }}))\b'}
