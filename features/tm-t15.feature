@TM-T15 @postgres
Feature: Two nodes behind nginx
  The proxy runs reference/deploy/nginx.conf, with TLS.

  @RLY-18 @RLY-19 @RLY-16
  Scenario: The shipped routing brings the ends together
    Given two nodes behind nginx
    And a host
    When owner opens, detaches and attaches until each node has relayed a session
    Then no node has counted a side without a counterpart

  @RLY-13 @LIF-18
  Scenario Outline: The node with the session gets <signal>
    Given the setting terminal.host_duplicate_probe_timeout is 1s
    And two nodes behind nginx
    And a host
    And owner has a terminal
    When the node that relays the session gets <signal>
    Then the stream is closed with <code>
    When owner attaches without a step-up, as soon as the host is back
    Then the same shell answers

    Examples:
      | signal  | code |
      | SIGTERM | 4013 |
      | SIGKILL | 1006 |

  @RLY-11 @RLY-18
  Scenario: A proxy that sends the ends apart
    Given the setting terminal.open_timeout is 4s
    And two nodes behind nginx
    And a host
    And owner has a terminal
    And the device detaches
    When nginx sends devices to the first node and hosts to the second
    And owner attaches
    Then the device is told 4102
    And the session is detached
    When owner opens a terminal
    Then the device is told 4102
    And no further shell has started
    And the first node has counted 2 lone devices, and the second 2 lone hosts
    When nginx sends devices to the first node and hosts to the first
    And owner attaches
    Then the same shell answers
    When owner opens a terminal
    Then a shell runs as owner
    And the first node has counted 2 lone devices, and the second 2 lone hosts
