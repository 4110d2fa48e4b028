@TM-T05 @ADM-18 @ADM-19
Feature: No PTY without start
  A handshake proves nothing about the device, since message 1 can be a copy. Its first frame does.

  Background:
    Given a host that is paired with a scripted server

  Scenario: The handshake is done, and no start comes
    When a handshake is completed shortly before its deadline
    Then the host closes the data connection without sending a frame
    And the host reports open_failed with open_timeout
    And a new token opens a session
    And 1 PTY has started in all

  Scenario: The handshake is done, and start comes later
    When a handshake is completed
    And a new token opens a session
    Then 1 PTY has started in all
    When start is sent on the first channel
    Then 2 PTYs have started in all
