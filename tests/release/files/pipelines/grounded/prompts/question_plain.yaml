# For a model that failed the reading trial. Such a model follows examples, not instructions.
messages:
  - {role: system, content: "Turn each sentence into a question that it answers. Keep the sentence's own words."}
  - {role: user, content: "To descale the Lumo kettle, follow these steps:"}
  - {role: assistant, content: "How do you descale the Lumo kettle?"}
  - {role: user, content: "Ferry: Tarn II; Length: 48 m; Crew: 6."}
  - {role: assistant, content: "What is the length of the Tarn II ferry?"}
  - {role: user, content: "Female marsh owls lay their eggs in Lake Orla's reeds."}
  - {role: assistant, content: "Where do female marsh owls lay their eggs?"}
  - {role: user, content: "The engineer Mira Oakes started the Tarn ferry, which still runs daily."}
  - {role: assistant, content: "Who started the Tarn ferry?"}
  - {role: user, content: "The Lumo scale shows a red dot if the battery is low."}
  - {role: assistant, content: "What shows a red dot if the battery is low?"}
  - {role: user, content: "In 1842, a flood destroyed the old bridge of Velden."}
  - {role: assistant, content: "When did a flood destroy the old bridge of Velden?"}
  - {role: user, content: "The Norrby Choir has 60 singers, most of them students."}
  - {role: assistant, content: "How many singers does the Norrby Choir have?"}
  - {role: user, content: "Marsh owls feed on voles and young rabbits, which they catch at dusk."}
  - {role: assistant, content: "What do marsh owls feed on?"}
  - {role: user, content: "Copper roofs turn green because the metal reacts with damp air."}
  - {role: assistant, content: "Why do copper roofs turn green?"}
  - {role: user, content: "Young owls are fed by both parents for several weeks."}
  - {role: assistant, content: "What are fed by both parents for several weeks?"}
  - {role: user, content: "Saltmarsh is an opera about the harbour, first sung in 1910."}
  - {role: assistant, content: "What is Saltmarsh?"}
  - {role: user, content: "The river Orla feeds the Velden reservoir, and floods each spring."}
  - {role: assistant, content: "Which river feeds the Velden reservoir?"}
  - {role: user, content: "Leo Brandt of the Evening Post described the choir as a national treasure."}
  - {role: assistant, content: "What did Leo Brandt of the Evening Post describe the choir as?"}
  - role: user
    content: |-
      {% set first = statement.partition('\n')[0] %}
      {% if shape in ('prose', 'row') %}{{ statement }}
      {% elif first.endswith(':') %}{{ first }}
      {% else %}{{ lead or title.split(' > ')[-1] }}:{% endif %}
