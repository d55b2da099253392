# Requests for a file of tool schemas: those that a call meets, and those that no tool fits.
version: "2.0"
input:
  from: tools
  mix: {call: 0.8, no_tool: 0.2}
output: {type: tool_use}
blocks:
  - name: tools
    type: ToolBlock
    config:
      arguments_config_path: prompts/arguments.yaml
      request_config_path: prompts/request.yaml
      choice_config_path: prompts/choice.yaml
      unmet_config_path: prompts/unmet.yaml
      reply_config_path: prompts/reply.yaml
      wishes:
        - a payment or a refund
        - a phone call to someone
        - something printed and posted
        - a change to their password
        - a trip or a delivery
        - music or a film played
        - a device switched on or off
        - a photo edited
