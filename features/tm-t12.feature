@TM-T12 @databases @AUZ-14 @AUZ-5
Feature: Only the device that just left may attach without a step-up

  Scenario: Another device, and then the same, inside the window
    Given a host
    And owner has a terminal
    And the device detaches
    When another device of owner attaches without a step-up
    Then the answer is 401 step_up_required
    And the session has had no new session grant
    When owner attaches without a step-up
    Then the same shell answers

  Scenario: The same device after the window
    Given the setting terminal.quick_reattach_window is 1s
    And a host
    And owner has a terminal
    And the device detaches
    When the session has been detached for 1 second
    And owner attaches without a step-up
    Then the answer is 401 step_up_required
    And the session has had no new session grant
    When owner attaches
    Then the same shell answers

  Scenario: The console inside the window
    Given a host
    And owner has a terminal
    And the console of owner has taken the session over, and left it
    When the console attaches without a passkey
    Then the answer is 401 step_up_required with passkey_required
    And the session has had no new session grant
    When the console attaches with a passkey
    Then the request succeeds

  Scenario: Chromium inside the window
    Given an owner's console in Chromium, and a host
    And the browser has a shell
    And the person presses "Detach"
    When the authenticator signs wrongly
    And the person presses "Attach"
    Then the page says "The server did not accept that passkey."
    And the server has allowed 0 attaches
    When the authenticator works again
    And the person presses "Attach"
    Then the browser shows a prompt
    And that took one use of the passkey
    And the server has allowed 1 attach
    And the server has allowed 0 attaches with quick
