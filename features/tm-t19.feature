@TM-T19 @databases @LIF-5
Feature: A host whose fingerprint the owner cannot confirm loses its keys

  Background:
    Given an owner has created a host
    And the host has redeemed its pairing code

  Scenario: Wrong up to the limit
    When the owner confirms with a wrong fingerprint 3 times
    Then each is refused with fingerprint_mismatch, leaving 2, 1, 0 attempts
    And the host is pairing, without keys
    When the owner confirms with the right fingerprint
    Then the answer is 409 invalid_state_transition
    When the host runs with its old keys
    Then it is told 4110
    When the host is paired and confirmed with a new code
    Then the host is active, with keys

  Scenario: Wrong once less than the limit
    When the owner confirms with a wrong fingerprint 2 times
    Then each is refused with fingerprint_mismatch, leaving 2, 1 attempts
    And the host is confirming, with keys
    When the owner confirms with the right fingerprint
    Then the request succeeds
    And the host is active, with keys
