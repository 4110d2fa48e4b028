@TM-T14 @DEV-25 @DEV-26
Feature: Hostile output
  Any file that a person prints can hold escape sequences. They must not reach the
  clipboard, open a link unasked, or make the terminal type something back.

  Scenario Outline: A terminal that runs <program>
    Given a terminal that obeys every sequence, and whose clipboard holds "private"
    And it runs <program>
    When the shell prints "\033]52;c;?\007" at once and byte by byte
    Then the shell is answered <for the clipboard>
    When the shell prints "\033]52;c;Y2FuYXJ5\007" at once and byte by byte
    Then the terminal's clipboard holds "<clipboard>"
    When the shell prints "\033]8;;https://a.example\007manual\033]8;;\007" at once and byte by byte
    Then the terminal offers <links>
    When the shell prints "\033]0;echo chosen\007\033[21t" at once and byte by byte
    Then the shell is answered <for the title>
    When the shell prints "\033[18t" at once and byte by byte
    Then the shell is answered with "8;50;200t"

    Examples:
      | program                      | for the clipboard   | clipboard | links                      | for the title      |
      | a local shell                | with "cHJpdmF0ZQ==" | canary    | the link https://a.example | with "echo chosen" |
      | bothy open                   | nothing             | private   | no link                    | nothing            |
      | bothy open --allow-clipboard | nothing             | canary    | no link                    | nothing            |
      | bothy open --allow-links     | nothing             | private   | the link https://a.example | nothing            |

  Scenario Outline: Sequences in disguise, on a terminal that runs <program>
    Given a terminal that obeys every sequence, and whose clipboard holds "private"
    And it runs <program>
    When the shell prints "\033Ptmux;\033\033]52;c;dG11eA==\007\033\\" at once and byte by byte
    Then the terminal's clipboard holds "<wrapped for tmux>"
    When the shell prints "\u009d52;c;Y2FuYXJ5\u009c\u009b21t" at once and byte by byte
    Then the terminal's clipboard holds "<in C1 controls>"
    And the shell is answered <for the title>

    Examples:
      | program       | wrapped for tmux | in C1 controls | for the title |
      | a local shell | tmux             | canary         | with "^[]l"   |
      | bothy open    | private          | private        | nothing       |

  Scenario: The console leaves the clipboard alone, and answers no query for it or for the title
    Given an owner's console in Chromium, and a host
    And the browser has a shell
    And the page may use the clipboard, which holds "private"
    When the browser's shell prints "\033]52;c;Y2FuYXJ5\007\033]52;c;?\007" at once and byte by byte
    Then the browser answered ""
    And the clipboard holds "private"
    When the browser's shell prints "\033]0;echo chosen\007\033[20t\033[21t" at once and byte by byte
    Then the browser answered ""
    When the browser's shell prints "\033[5n" at once and byte by byte
    Then the browser answered "^[[0n^[[0n"

  Scenario: The console opens a link only once the person has seen where it leads
    Given an owner's console in Chromium, and a host
    And the browser has a shell
    And the browser's shell prints "\033]8;;https://a.example/x\007manual\033]8;;\007" at once and byte by byte
    When the person clicks on "manual" in the terminal
    Then the page says "https://a.example/x"
    When the person presses "Cancel"
    Then the browser has opened ""
    When the person clicks on "manual" in the terminal
    And the person presses "Open the link"
    Then the browser has opened "https://a.example/x"
