name: bothy_terminal
description: A native device for bothy-terminal/1, with a conformance adapter.
publish_to: none

environment:
  sdk: ^3.8.0
