@TM-T07 @databases @AUZ-5
Feature: Each opening takes a fresh step-up of its own

  Scenario: No step-up
    Given a host
    When a new device of owner opens without a step-up
    Then the answer is 401 step_up_required
    And nothing has started, and the denial is in the audit with step_up_required
    When that device steps up and opens
    Then a shell runs as owner

  Scenario: A step-up that is too old
    Given the setting terminal.step_up_max_age is 2s
    And a host
    When owner steps up and waits until it is no longer valid
    And owner opens without a further step-up
    Then the answer is 401 step_up_required
    And nothing has started, and the denial is in the audit with step_up_required
    When owner opens a terminal
    Then a shell runs as owner

  Scenario: A step-up that is spent
    Given a host
    And owner has a terminal
    When owner opens without a further step-up
    Then the answer is 401 step_up_required
    And nothing has started, and the denial is in the audit with step_up_required
    When owner opens a terminal
    Then a shell runs as owner

  Scenario: Openings race for one step-up
    Given a host
    When owner steps up once and opens 4 times at once
    Then one opening wins, and the others get step_up_required
    And a shell runs as owner

  @IDN-13
  Scenario Outline: The console offers <proof>
    Given a host
    And owner has logged in to the console with a passkey
    When the console offers <proof>, and opens
    Then the answer is 401 step_up_required with passkey_required
    And nothing has started, and the denial is in the audit with step_up_required
    When the console offers a passkey that verifies its user, and opens
    Then the request succeeds

    Examples:
      | proof                                       |
      | nothing but its login                       |
      | a passkey that does not verify its user     |
      | another person's passkey                    |
      | the step-up key of the same person's device |

  @IDN-13
  Scenario: Chromium opens only with a passkey that verifies its user
    Given an owner's console in Chromium, and a host
    When the authenticator signs without verifying its user
    And the person presses "Open"
    Then the page says "The server did not accept that passkey."
    When the authenticator cannot verify its user
    And the person presses "Try again"
    Then the page says "No passkey was given."
    And the server has allowed 0 opens
    When the authenticator works again
    And the person presses "Try again"
    Then the browser shows a prompt
    And that took one use of the passkey
    And the server has allowed 1 open
