messages:
  - role: user
    content: |-
      You check whether an answer gives what its question asks for. Reply Yes if it does. Reply No if it tells something else, however true.

      Source: The Tarn ferry carries 40 cars and stops running in January.
      Question: Who owns the Tarn ferry?
      Answer: The Tarn ferry carries 40 cars.
      Does the answer give what the question asks for?
  - role: assistant
    content: "No"
  - role: user
    content: |-
      Source: Mira Oakes wrote the opera Saltmarsh, which Leo Brandt later conducted.
      Question: Who conducted the opera Saltmarsh?
      Answer: Leo Brandt conducted it.
      Does the answer give what the question asks for?
  - role: assistant
    content: "Yes"
  - role: user
    content: |-
      Source: {{ passage }}
      Question: {{ question }}
      Answer: {{ response }}
      Does the answer give what the question asks for?

# A model must part these before its verdicts count.
trials:
  - {accept: true, passage: "Copper roofs turn green because the metal reacts with damp air.", question: "Why do copper roofs turn green?", response: "The copper reacts with damp air."}
  - {accept: false, passage: "Copper roofs turn green because the metal reacts with damp air.", question: "How long do copper roofs last?", response: "Copper roofs turn green in damp air."}
  - {accept: true, passage: "The Velden library opens at nine, but its archive opens at noon.", question: "When does the Velden library's archive open?", response: "The archive opens at noon."}
  - {accept: false, passage: "The Velden library opens at nine, but its archive opens at noon.", question: "Where is the Velden library?", response: "The Velden library opens at nine."}
  - {accept: true, passage: "Marsh owls hunt by day and rarely nest in trees.", question: "When do marsh owls hunt?", response: "They hunt during the day."}
  - {accept: false, passage: "Marsh owls hunt by day and rarely nest in trees.", question: "What do marsh owls eat?", response: "Marsh owls rarely nest in trees."}
  - {accept: true, passage: "In 1984 the Norrby company bought its rival Kast for its patents.", question: "Why did Norrby buy Kast?", response: "Norrby bought Kast for its patents."}
  - {accept: false, passage: "In 1984 the Norrby company bought its rival Kast for its patents.", question: "How much did Norrby pay for Kast?", response: "Norrby bought its rival Kast in 1984."}
  - {accept: true, passage: "Press the red key twice to reset the Lumo scale.", question: "How is the Lumo scale reset?", response: "By pressing the red key twice."}
  - {accept: false, passage: "Press the red key twice to reset the Lumo scale.", question: "Who makes the Lumo scale?", response: "Press the red key twice to reset it."}
