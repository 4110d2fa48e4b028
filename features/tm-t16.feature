@TM-T16 @databases
Feature: A session outlives an outage, but not a restart of its host

  Background:
    Given an isolated host
    And the isolated host runs
    And bob has a grant
    And bob has a shell with stubborn children

  @LIF-9 @LIF-12 @WSC-25 @WSC-30 @FRM-10
  Scenario Outline: When <outage>
    When <outage>
    Then bob's stream is closed with <code>
    And bob's stubborn children run
    When bob's terminal prints more than it can hold unread
    And <recovery>
    And bob attaches again
    Then the replay has what was printed before and during the outage
    And bob's shell goes on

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
    And bob attaches again
    When <restart>
    Then none of bob's processes is left
    And bob's session is closed and audited as host_restarted
    And bob's attach is refused with invalid_state_transition
    But bob has a shell

    Examples:
      | restart                      |
      | root restarts the host       |
      | the host's service is killed |
