@TM-T03 @ADM-4 @ADM-14
Feature: Message 1 is good once
  Whoever sees message 1 can send it again. A scripted server does so to a real host.

  Background:
    Given a host that is paired with a scripted server

  Scenario: Sent again at once
    Given a session has been opened
    When its message 1 is sent again
    Then the host answers 4101 token_replayed
    And a new token opens a session
    And 2 PTYs have started in all

  @ADM-15
  Scenario: Sent again within the leeway after exp
    Given a session has been opened with a token that is about to expire
    And the token's exp has passed
    And a new token opens a session
    When its message 1 is sent again
    Then the host answers 4101 token_replayed
    And a new token opens a session
    And 3 PTYs have started in all

  @ADM-16
  Scenario Outline: Sent again after the host <ends> and comes back
    Given a session has been opened
    And the host <ends> and comes back
    When its message 1 is sent again
    Then the host answers 4101 token_replayed or 4101 token_expired
    And a new token opens a session
    And 2 PTYs have started in all

    Examples:
      | ends      |
      | stops     |
      | is killed |
