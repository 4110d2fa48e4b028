@TM-T02 @CHN-1 @CHN-2 @CHN-11
Feature: Only the right handshake succeeds between implementations
  The Go reference takes one role and another implementation the other, under new random keys.
  After a failed handshake the other side must also refuse every message, in both directions.

  Scenario Outline: Go against <language> as the <role>
    When the suite runs the cases "^interop/<role>/" on <language>
    Then the right handshake succeeds, and messages pass both ways
    And the handshake fails with a wrong prologue
    And the handshake fails with a wrong static key
    And the handshake fails with a swapped host ID

    Examples:
      | language   | role      |
      | Dart       | initiator |
      | Dart       | responder |
      | TypeScript | initiator |
      | TypeScript | responder |
