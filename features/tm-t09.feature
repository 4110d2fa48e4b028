@TM-T09 @databases
Feature: A personal LLM login serves its holder only
  A shell can use any login on its host, so a personal host admits one person (invariant I6).

  Background:
    Given a host that is assigned to alice

  @AUZ-16
  Scenario: Grants to a second person and to a group
    Given the host is personal to alice
    When an owner gives bob a grant
    Then the answer is 409 i6_violation
    When an owner gives a group of alice a grant
    Then the answer is 409 i6_violation
    And the host is personal and has 0 grants
    When an owner gives alice a grant
    And alice opens a terminal
    Then a shell runs as alice

  @AUZ-16
  Scenario: Declaring a host personal beside another person's grant
    Given bob has a grant
    When an owner declares the host personal to alice
    Then the answer is 409 i6_violation
    And the host is none and has 1 grant
    When that grant is revoked
    And an owner declares the host personal to alice
    Then the host is personal and has 0 grants

  @AUZ-16 @AUZ-21
  Scenario: The grant and the declaration at once
    When a grant for bob races with declaring the host personal to alice, 10 times
    Then each time one of them was refused with i6_violation, and changed nothing

  @AUZ-8 @AUZ-19
  Scenario: A second owner
    Given bob becomes an owner
    And bob has a terminal
    When an owner declares the host personal to alice
    Then the session ends with i6_violation, and its shell is gone
    When bob opens a terminal
    Then the answer is 403 terminal_denied with i6_holder_only
    And nothing has started, and the denial is in the audit with i6_holder_only
    When an owner declares the host personal to bob
    And bob opens a terminal
    Then a shell runs as bob
