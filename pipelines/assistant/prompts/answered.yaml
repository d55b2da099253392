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
