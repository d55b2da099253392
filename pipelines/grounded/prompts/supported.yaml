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

# A model must part these before its verdicts, and so its own words, are believed. They differ in meaning alone.
trials:
  - {accept: true, passage: &lent "The Kast museum lent its clock to the Norrby gallery.", question: &clock "Where did the clock go?", response: "The Norrby gallery borrowed it from the Kast museum."}
  - {accept: false, passage: *lent, question: *clock, response: "The Norrby gallery lent its clock to the Kast museum."}
  - {accept: true, passage: &owls "Young marsh owls may leave the nest before they can fly.", question: &nest "When do young marsh owls leave the nest?", response: "Sometimes while still unable to fly."}
  - {accept: false, passage: *owls, question: *nest, response: "Young marsh owls always leave the nest before they can fly."}
  - {accept: true, passage: &scale "The Lumo scale beeps only when its lid is open.", question: &beep "When does the Lumo scale beep?", response: "It stays silent unless the lid is up."}
  - {accept: false, passage: *scale, question: *beep, response: "The Lumo scale beeps whenever it is used."}
  - {accept: true, passage: &hours "The Velden library opens at nine, but its archive opens at noon.", question: &archive "When does the archive open?", response: "Three hours after the library, at midday."}
  - {accept: false, passage: *hours, question: *archive, response: "The Velden library's archive opens at nine."}
  - {accept: true, passage: &mill "Ida Holm offered to buy the Elm Mill, but the owner refused.", question: &sale "What did Ida Holm do about the Elm Mill?", response: "She tried to acquire it, without success."}
  - {accept: false, passage: *mill, question: *sale, response: "Ida Holm bought the Elm Mill from the owner."}
  - {accept: true, passage: &paint "Orla paint dries faster than Tarn paint, and costs more.", question: &dries "How do the paints compare?", response: "Tarn paint is cheaper, but slower to dry."}
  - {accept: false, passage: *paint, question: *dries, response: "Tarn paint dries faster than Orla paint, and costs more."}
