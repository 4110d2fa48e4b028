@TM-T18 @DEV-22 @DEV-23 @DEV-24
Feature: A host's key changes
  The server hands out host keys. A device remembers each one, so that a swap does not go unseen.

  Scenario Outline: The command line opens a re-paired host only once the person agrees: <case>
    Given an owner's command line, and a host
    And the command line has used the host
    And the host is paired anew
    When the command line opens the host with "<flags>"
    Then it warns of the changed key with both fingerprints
    And the person <answers>
    And the command line <result>
    And the server has allowed <openings> with pin_changed
    And the next opening <next>

    Examples:
      | case                  | flags            | answers       | result         | openings   | next             |
      | agreed                |                  | types "yes"   | shows a prompt | 1 open     | gives no warning |
      | declined              |                  | types "y"     | opens nothing  | 0 opens    | warns again      |
      | the new key is named  | --accept-key NEW | is not asked  | shows a prompt | 1 open     | gives no warning |
      | another key is named  | --accept-key OLD | is not asked  | opens nothing  | 0 opens    | warns again      |

  Scenario: The command line gives no warning for the key that it pinned
    Given an owner's command line, and a host
    And the command line has used the host
    Then the next opening gives no warning
    And the server has allowed 0 opens with pin_changed

  Scenario: The console opens a re-paired host only once the person agrees
    Given an owner's console in Chromium, and a host
    And the browser has a shell
    When the browser's host is paired anew
    Then the page says "The session ended because the host is being paired anew."
    When the console is loaded again
    And the person presses "Open"
    Then the page warns of the changed key with both fingerprints
    And that took no use of the passkey
    And the page fits a phone
    When the person presses "Cancel"
    And the person presses "Try again"
    Then the page warns of the changed key with both fingerprints
    When the person types the start of the old fingerprint, in lower case
    And the person presses "Trust the new key"
    Then the page says "That is not how the offered fingerprint begins."
    And the server has allowed 1 open
    When the person types the start of the new fingerprint, in lower case
    And the person presses "Trust the new key"
    Then the browser shows a prompt
    And the server has allowed 1 open with pin_changed
    When the console is loaded again
    Then the browser has a shell
    And the server has allowed 3 opens
    And the server has allowed 1 open with pin_changed
