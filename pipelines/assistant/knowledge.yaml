# A support assistant's conversations. `--brief` says who asks, in what tone to answer, and what to decline.
version: "2.0"
input:
  from: spans
  mix: {answer: 0.9, refusal: 0.1}
output: {type: chat}
blocks:
  - name: converse
    type: AssistantBlock
    config:
      config_path: prompts/converse.yaml
      judge_config_path: ../grounded/prompts/judge.yaml
      answerable_config_path: ../grounded/prompts/answerable.yaml
      follow_ups: 0.4
      styles:
        - tell their situation in one sentence, then ask
        - ask in a few casual words
        - say what they want to do, then ask

  - name: refuse
    type: RefusalBlock
    config:
      config_path: prompts/unanswerable.yaml
      reply_config_path: prompts/refusal.yaml
      answered_config_path: prompts/answered.yaml
      topics:
        - what it costs
        - a comparison with a rival
        - plans for the future
        - whether it works with something else
        - speaking to a person
      brief_topics:
        - something that the brief says to decline
        - their own order, account or case
        - something that the brief says to decline
