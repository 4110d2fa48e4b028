@TM-T14 @DEV-25 @DEV-26
Feature: Hostile output
  Any file that a person prints can hold escape sequences. They must not reach the
  clipboard, open a link unasked, or make the terminal type something back.

  Scenario Outline: The command line holds back <what>, <how>
    Given an owner's command line, and a host
    And the command line has a shell, opened with "<flags>"
    When the shell prints "<sequence>" <how>
    Then the terminal was not sent "<telltale>"

    Examples:
      | what                     | flags             | sequence                           | telltale  | how          |
      | writing the clipboard    |                   | \033]52;c;Y2FuYXJ5\007             | Y2FuYXJ5  | at once      |
      | writing the clipboard    | --allow-links     | \033]52;c;Y2FuYXJ5\007             | Y2FuYXJ5  | byte by byte |
      | reading the clipboard    | --allow-clipboard | \033]52;c;?\007                    | 52;c      | at once      |
      | a link                   |                   | \033]8;;https://a.example\007      | a.example | at once      |
      | a link                   | --allow-clipboard | \033]8;;https://a.example\007      | a.example | byte by byte |
      | a query for the title    |                   | \033[21t                           | [21t      | at once      |
      | a query for the title    |                   | \033[21t                           | [21t      | byte by byte |
      | a passthrough for tmux   |                   | \033Ptmux;\033\033]52;c;eA==\007   | 52;c      | at once      |

  Scenario Outline: The command line passes on <what>
    Given an owner's command line, and a host
    And the command line has a shell, opened with "<flags>"
    When the shell prints "<sequence>" byte by byte
    Then the terminal was sent "<telltale>"

    Examples:
      | what                         | flags             | sequence                      | telltale  |
      | a clipboard write if allowed | --allow-clipboard | \033]52;c;Y2FuYXJ5\007        | Y2FuYXJ5  |
      | a link if allowed            | --allow-links     | \033]8;;https://a.example\007 | a.example |
      | a query for the size         |                   | \033[18t                      | [18t      |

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
