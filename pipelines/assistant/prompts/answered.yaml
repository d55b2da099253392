messages:
  - role: user
    content: |-
      You check whether a source tells a person what they want to know. Reply Yes if it does. Reply No if it is only on the same subject.

      Source: The Tarn ferry carries 40 cars and stops running in January.
      Message: can I still get across right after New Year?
      Does the source answer the message?
  - role: assistant
    content: "Yes"
  - role: user
    content: |-
      Source: The Tarn ferry carries 40 cars and stops running in January.
      Message: How much is it to take a car on the Tarn ferry?
      Does the source answer the message?
  - role: assistant
    content: "No"
  - role: user
    content: |-
      Source: {{ passage }}
      Message: {{ question }}
      Does the source answer the message?

# A model must part these before its verdicts are believed. The wrong ones share more words with the source.
trials:
  - {accept: true, passage: &scale "The Lumo scale beeps only when its lid is open.", question: "It won't stop making that noise. Why?"}
  - {accept: false, passage: *scale, question: "Where can I buy a new lid for the Lumo scale?"}
  - {accept: true, passage: &hours "The Velden library opens at nine, but its archive opens at noon.", question: "Can I see the old records at ten in the morning?"}
  - {accept: false, passage: *hours, question: "When does the Velden library's archive close?"}
  - {accept: true, passage: &paint "Orla paint dries in two hours, and brushes are cleaned with water.", question: "how long till I can touch the wall?"}
  - {accept: false, passage: *paint, question: "Can Orla paint be thinned with water?"}
  - {accept: true, passage: &files "Tessel keeps deleted files for 30 days.", question: "I binned a report last week. Is it gone for good?"}
  - {accept: false, passage: *files, question: "How many deleted files can Tessel keep?"}
  - {accept: true, passage: &bike "The Norrby bike's battery must be charged indoors in winter.", question: "Is the shed OK for plugging it in when it's snowing?"}
  - {accept: false, passage: *bike, question: "How long does the Norrby bike's battery take to charge in winter?"}
