@TM-T16 @databases
Feature: A session outlives an outage, but not a restart of its host

  Background:
    Given the setting terminal.sweep_interval is 500ms
    And a host without an agent, with the session users alice and bob
    And the host is running
    And bob has a session with stubborn children

  @LIF-9 @LIF-12 @WSC-25 @WSC-30 @FRM-10
  Scenario Outline: When <outage>
    When <outage>
    Then bob's stream is closed with <code>
    And bob's stubborn children run
    When bob's terminal prints more than it can hold unread
    And <recovery>
    Then bob's session can be attached again
    And the replay has what was printed before and during the outage

    Examples:
      | outage                         | code | recovery                   |
      | the server is stopped          | 4013 | the server is started      |
      | the server is killed           | 1006 | the server is started      |
      | bob's device loses the network | 1006 | bob's session is detached  |
      | the host loses the network     | 4102 | the host's network returns |

  @WSC-26 @LIF-10 @LIF-20 @HST-9
  Scenario Outline: When <restart> after an outage
    Given the host loses the network
    And the host's network returns
    And bob's session can be attached again
    When <restart>
    Then none of bob's processes is left
    And bob's session is closed and audited as host_restarted
    And bob's attach is refused with 409 invalid_state_transition
    But bob can open a shell

    Examples:
      | restart                                 |
      | root restarts the host                  |
      | the service is killed with bob's helper |

  @SUR-4 @SUR-6 @SUR-7 @SUR-9
  Scenario: A kill of the service is an outage, in which sessions still end
    Given alice has a session
    When the service is killed, and the next one held back
    And alice's shell is killed
    And bob's terminal prints "MEANWHILE"
    And the next service may start
    Then alice's session is closed with the exit code 137
    And bob's stubborn children run
    And bob's session can be attached again
    And the replay has "MEANWHILE"
    And no process of bob's holds what is parked
    When the service is killed, and the next one held back
    And root runs `install /usr/local/bin/bothy-host /opt; /opt/bothy-host doctor >/root/said 2>&1 & until grep -q . /root/said; do sleep .1; done; cat /root/said`
    Then that succeeds with "Waiting for the service"
    And bob's stubborn children run
    When bob's grant is revoked meanwhile
    And the next service may start
    Then none of bob's processes is left
    And bob's session is closed and audited as access_revoked
    And nothing is parked

  @SUR-9 @LIF-14
  Scenario: A host's own limits hold, however often its service is killed
    Given an owner sets the host's detach limit to 6s
    And the host loses the network
    When the service is killed again and again, until bob's stubborn children are gone
    And the host's network returns
    Then bob's session is closed and audited as detach_expired
