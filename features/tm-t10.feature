@TM-T10 @AUZ-19 @LIF-19 @LIF-20 @WSC-24 @HST-6
Feature: A revocation ends a running session with all its processes

  The host is the real bothy-host, with an account each for alice and bob. Alice is an owner.
  Bob's stubborn children ignore hang-ups: one has left by setsid, and one runs under nohup.

  Background:
    Given an isolated host

  @databases
  Scenario Outline: When <revocation>
    Given the isolated host runs
    And bob <right>
    And alice has a shell
    And bob has a shell with stubborn children
    When <revocation>
    Then bob's stream is closed with 4100 <reason>
    And none of bob's processes is left
    And bob's session is closed and audited as <reason>
    And alice's shell goes on

    Examples:
      | right                     | revocation                         | reason          |
      | has a grant               | bob's grant is revoked             | access_revoked  |
      | has a grant               | bob's grant expires                | access_revoked  |
      | has a grant for his group | bob leaves the group               | access_revoked  |
      | is an owner               | bob is no longer an owner          | access_revoked  |
      | has a grant               | the host is assigned to alice      | access_revoked  |
      | has a grant               | bob's session user is taken away   | access_revoked  |
      | has a grant               | bob is disabled                    | user_disabled   |
      | has a grant               | bob's device is revoked            | device_revoked  |
      | has a grant               | bob's login is revoked             | session_revoked |
      | has a grant               | bob logs out                       | logout          |
      | is an owner               | the host becomes personal to alice | i6_violation    |

  @databases @LIF-7 @WSC-30
  Scenario Outline: When <revocation>, for everyone
    Given the isolated host runs
    And bob has a grant
    And alice has a shell
    And bob has a shell with stubborn children
    When <revocation>
    Then bob's stream is closed with 4100 <reason>
    And none of bob's processes is left
    And bob's session is closed and audited as <reason>
    And alice's stream is closed with 4100 <reason>
    And none of alice's processes is left

    Examples:
      | revocation                       | reason        |
      | the host is disabled             | host_disabled |
      | the host is retired              | host_retired  |
      | the host gets a new pairing code | host_rekeyed  |

  @databases @HST-9 @HST-10
  Scenario: The host stops reporting the session user, which takes a restart
    Given the isolated host runs
    And bob has a grant
    And bob has a shell with stubborn children
    When root removes the session user bob
    Then none of bob's processes is left
    And bob's session is closed and audited as host_restarted

  @databases @WSC-25 @WSC-27 @WSC-30
  Scenario Outline: When <revocation> while the host is offline
    Given the isolated host runs
    And bob has a grant
    And bob has a shell with stubborn children
    And the host loses the network
    When <revocation>
    Then bob's session is closed and audited as <reason>
    But bob's stubborn children run
    When the host's network returns
    Then none of bob's processes is left

    Examples:
      | revocation                       | reason         |
      | bob's grant is revoked           | access_revoked |
      | bob's device is revoked          | device_revoked |
      | the host is disabled             | host_disabled  |
      | the host gets a new pairing code | host_rekeyed   |

  @postgres @AUZ-21
  Scenario Outline: When <revocation> on another node
    Given the isolated host runs
    And bob has a grant
    And bob has a shell with stubborn children
    And changes go to a second node, which holds no connection
    When <revocation>
    Then bob's stream is closed with 4100 <reason>
    And none of bob's processes is left
    And bob's session is closed and audited as <reason>

    Examples:
      | revocation             | reason         |
      | bob's grant is revoked | access_revoked |
      | bob is disabled        | user_disabled  |
      | the host is disabled   | host_disabled  |

  # The host may notice the silent helper before the revocation comes.
  @databases @HST-7 @HST-8
  Scenario: A shell stops its helper and its subreaper to outlive a revocation
    Given the isolated host runs
    And bob has a grant
    And alice has a shell
    And bob has a shell with stubborn children
    And bob's shell sends STOP to its subreaper and its helper
    When bob's grant is revoked
    Then bob's session is closed and audited as access_revoked or host_policy_violation
    And none of bob's processes is left
    And alice's shell goes on

  @databases @HST-7 @HST-8
  Scenario: A shell kills its helper and its subreaper to outlive a revocation
    Given the isolated host runs
    And bob has a grant
    And alice has a shell
    And bob has a shell with stubborn children
    When bob's shell sends KILL to its subreaper and its helper
    Then bob's stream is closed with 4100 host_policy_violation
    And none of bob's processes is left
    And alice's shell goes on

  @databases @HST-7
  Scenario: A shell leaves its cgroup to outlive a revocation
    Given the isolated host runs, and delegates a cgroup to bob's helper
    And bob has a grant
    And alice has a shell
    And bob has a shell
    And bob's shell leaves its cgroup
    And bob's shell starts stubborn children
    When bob's grant is revoked
    Then bob's stream is closed with 4100 access_revoked
    And none of bob's processes is left
    And alice's shell goes on
