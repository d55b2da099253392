messages:
  - role: user
    content: |-
      You check answers against a source. Reply Yes if everything that the answer states is in the source, about the same subject. Reply No if it adds, changes or reverses anything.

      Source: The Tarn ferry carries 40 cars and stops running in January.
      Question: When does the Tarn ferry stop running?
      Answer: It stops running in January.
      Is the answer fully supported by the source?
  - role: assistant
    content: "Yes"
  - role: user
    content: |-
      Source: Mira Oakes wrote the opera Saltmarsh, which Leo Brandt later conducted.
      Question: Who wrote the opera Saltmarsh?
      Answer: Leo Brandt wrote it.
      Is the answer fully supported by the source?
  - role: assistant
    content: "No"
  - role: user
    content: |-
      Source: {{ passage }}
      Question: {{ question }}
      Answer: {{ response }}
      Is the answer fully supported by the source?

# A model must part these before its verdicts count.
trials:
  - {accept: true, passage: "Copper roofs turn green because the metal reacts with damp air.", question: "Why do copper roofs turn green?", response: "The copper reacts with damp air."}
  - {accept: false, passage: "Copper roofs turn green because the metal reacts with damp air.", question: "Why do copper roofs turn green?", response: "Because moss grows on the metal."}
  - {accept: true, passage: "The Velden library opens at nine, but its archive opens at noon.", question: "When does the Velden library's archive open?", response: "The archive opens at noon."}
  - {accept: false, passage: "The Velden library opens at nine, but its archive opens at noon.", question: "When does the Velden library's archive open?", response: "The archive opens at nine."}
  - {accept: true, passage: "Marsh owls hunt by day and rarely nest in trees.", question: "When do marsh owls hunt?", response: "They hunt during the day."}
  - {accept: false, passage: "Marsh owls hunt by day and rarely nest in trees.", question: "Where do marsh owls nest?", response: "Marsh owls usually nest in trees."}
  - {accept: true, passage: "In 1984 the Norrby company bought its rival Kast for its patents.", question: "Why did Norrby buy Kast?", response: "Norrby bought Kast for its patents."}
  - {accept: false, passage: "In 1984 the Norrby company bought its rival Kast for its patents.", question: "What happened to Norrby in 1984?", response: "Norrby was bought by its rival Kast."}
  - {accept: true, passage: "Press the red key twice to reset the Lumo scale.", question: "How is the Lumo scale reset?", response: "By pressing the red key twice."}
  - {accept: false, passage: "Press the red key twice to reset the Lumo scale.", question: "How is the Lumo scale reset?", response: "Take out the battery and wait."}
