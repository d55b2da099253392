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
      config_path: prompts/question.yaml
      answer_config_path: prompts/answer.yaml
      opening_config_path: prompts/opening.yaml
      answered_config_path: prompts/answered.yaml
      supported_config_path: ../grounded/prompts/supported.yaml
      follow_ups: 0.4
      styles:
        - tell what is happening, then ask
        - mention their situation, then ask for one detail
        - ask in a few casual words
      how_to_styles:
        - ask how to do it
        - ask in a few casual words

  - name: refuse
    type: RefusalBlock
    config:
      config_path: prompts/unanswerable.yaml
      reply_config_path: prompts/refusal.yaml
      answered_config_path: prompts/answered.yaml
      topics:
        - something that the brief says to decline
        - what it costs
        - a comparison with a rival
        - plans for the future
        - something that the brief says to decline
        - whether it works with something else
        - their own order, account or case
        - rules or laws where they live
        - a use that it was not meant for
