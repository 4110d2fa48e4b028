name: bothy_terminal
description: A device for bothy-terminal/1, a remote terminal whose server cannot read it. For the Dart VM, Flutter and the web.
version: 0.1.0

environment:
  sdk: ^3.8.0
