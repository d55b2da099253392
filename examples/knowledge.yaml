version: 3
created_by: sdgq
domain: maritime history
document_outline: The history, light and wildlife of Skerrow Lighthouse, an invented place.
seed_examples:
  - context: The Varn mail boat carries 12 passengers and leaves Dunmere at nine.
    questions_and_answers:
      - question: How many passengers does the Varn mail boat carry?
        answer: The Varn mail boat carries 12 passengers.
      - question: When does the Varn mail boat leave Dunmere?
        answer: It leaves Dunmere at nine.
  - context: Dunmere's harbour wall was raised in 1950, because spring tides flooded the quay.
    questions_and_answers:
      - question: Why was Dunmere's harbour wall raised?
        answer: It was raised in 1950 because spring tides flooded the quay.
# With no `repo`, the patterns are read beside this file.
document:
  patterns:
    - lighthouse.md
