@TM-T11 @databases
Feature: Sessions end in time

  @LIF-13
  Scenario: No input
    Given the setting terminal.idle_timeout is 3s
    And a host
    And owner has a terminal
    When the shell prints without pause
    Then the session ends with idle_timeout, and its shell is gone
    And it was ended by the host

  @LIF-13 @LIF-15 @LIF-17
  Scenario: Input keeps a session open
    Given the setting terminal.idle_timeout is 3s
    And the setting terminal.idle_grace is 1s
    And the setting terminal.max_session_duration is 1h
    And a host
    And owner has a terminal
    When the person keeps typing for 5 seconds
    Then the same shell answers

  @LIF-17
  Scenario: Input does not keep it open past the longest duration
    Given the setting terminal.idle_timeout is 3s
    And the setting terminal.idle_grace is 1s
    And the setting terminal.max_session_duration is 4s
    And a host
    And owner has a terminal
    When the person keeps typing for 5 seconds
    Then the stream is closed with 4100 max_duration
    And the session ends with max_duration, and its shell is gone

  @LIF-15 @LIF-19
  Scenario: A host that never reports idleness
    Given the setting terminal.idle_timeout is 3s
    And the setting terminal.idle_grace is 1s
    And a host
    And owner has a terminal
    When the host's process is frozen
    Then the stream is closed with 4100 idle_timeout
    And it was ended by the system
    When the host's process runs again
    Then the session ends with idle_timeout, and its shell is gone

  @LIF-14 @LIF-16 @LIF-10
  Scenario: Detached past the grace
    Given the setting terminal.detach_grace is 3s
    And a host
    And owner has a terminal
    When the device detaches
    And owner attaches
    Then the same shell answers
    When the device detaches
    Then the session ends with detach_expired, and its shell is gone
    When owner attaches
    Then the answer is 409 invalid_state_transition
