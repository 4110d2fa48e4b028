@TM-T23 @databases @WSC-28
Feature: A second control connection with one host's keys

  Scenario: The older one answers, so the keys were copied
    Given a host
    And owner has a terminal
    When a copy of the host connects
    Then the host and its copy are closed with 4112
    And the host is disabled for duplicate_connection, which the audit shows
    And the session ends with host_disabled, and its shell is gone
    When an owner enables the host
    Then the answer is 409 invalid_state_transition
    When the host is paired anew
    And owner opens a terminal
    Then a shell runs as owner

  Scenario: The older one is silent, so the host has lost it
    Given the setting terminal.host_duplicate_probe_timeout is 1s
    And a host
    When the host's process is frozen
    And a copy of the host connects
    Then the copy is accepted
    When owner opens a terminal
    Then a shell runs as owner
    When the host's process runs again
    Then the host is closed with 4009
