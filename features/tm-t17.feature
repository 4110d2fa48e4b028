@TM-T17 @databases @IDN-7 @AUZ-2 @AUD-2
Feature: Only people use terminals
  The token of an agent or an app is refused on every terminal action, even when an owner has made it.

  Scenario Outline: The token of an <kind>
    Given a host
    And owner has a terminal
    And owner has made a token for an <kind>
    Then each of these requests with the token gets 403 subject_kind_not_allowed, and is audited
      | request                             | audited as      |
      | POST /hosts/HOST/terminal/sessions  | terminal.open   |
      | POST /terminal/sessions/THIS/attach | terminal.attach |
      | POST /terminal/sessions/THIS/close  | terminal.close  |
      | GET /terminal/sessions              | terminal.read   |
      | GET /terminal/sessions/THIS         | terminal.read   |
      | GET /hosts                          | host.read       |
      | POST /hosts/HOST/pairing-code       | host.manage     |
      | POST /grants                        | grant.create    |
      | POST /auth/step-up/challenge        | identity.access |
    And the session's stream refuses the token with 4004
    And the session is the only one, and unchanged
    And no further shell has started
    And the same shell answers
    But each of those requests succeeds for owner

    Examples:
      | kind  |
      | agent |
      | app   |
