@TM-T20 @LIF-3
Feature: A pairing code works once, and not for long

  @databases
  Scenario: A code that is used twice
    Given an owner has created a host
    And the host has redeemed its pairing code
    When another machine offers the code
    Then it gets the same 401 as for a code that was never issued
    And the host still has the first keys

  @databases
  Scenario: A code that has expired
    Given the setting terminal.pairing_code_ttl is 2s
    And an owner has created a host
    When the code has expired
    And another machine offers the code
    Then it gets the same 401 as for a code that was never issued
    And the host is pairing, without keys
    When the owner makes a new code
    And another machine offers the code
    Then the request succeeds

  @databases @LIF-2
  Scenario: A code with a bad checksum
    Given an owner has created a host
    When another machine offers the code with a bad checksum
    Then it gets the same 401 as for a code that was never issued
    And the host is pairing, without keys
    When another machine offers the code
    Then the request succeeds

  @postgres @API-16
  Scenario: A bad checksum is refused without the database
    Given an owner has created a host
    And the database is down
    When another machine offers the code with a bad checksum
    Then the answer is 401 unauthenticated
    When another machine offers the code
    Then the answer is 503 unavailable
