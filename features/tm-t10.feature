@TM-T10 @AUZ-19 @LIF-19 @LIF-20 @WSC-24 @HST-6
Feature: A revocation ends a running session with all its processes
  Bob's stubborn children ignore hang-ups: one has left by setsid, and one runs under nohup. Alice is an owner.
  No sweep comes, since it would make up for a revocation that did nothing by itself.

  Background:
    Given the setting terminal.sweep_interval is 1h
    And a host without an agent, with the session users alice and bob

  @databases @LIF-7 @WSC-30
  Scenario Outline: When <revocation>
    Given bob comes in <how>
    And the host is running
    And alice has a session
    And bob has a session with stubborn children
    When <revocation>
    Then bob's stream is closed with 4100 <reason>
    And none of bob's processes is left
    And bob's session is closed and audited as <reason>
    And alice's session <fate>

    Examples:
      | how          | revocation                         | reason          | fate                    |
      | by his grant | bob's grant is revoked             | access_revoked  | goes on                 |
      | by his grant | bob's grant expires                | access_revoked  | goes on                 |
      | by his group | bob leaves the group               | access_revoked  | goes on                 |
      | as an owner  | bob is no longer an owner          | access_revoked  | goes on                 |
      | by his grant | the host is assigned to alice      | access_revoked  | goes on                 |
      | by his grant | an owner ends bob's assignment     | access_revoked  | goes on                 |
      | by his grant | bob is disabled                    | user_disabled   | goes on                 |
      | by his grant | bob's device is revoked            | device_revoked  | goes on                 |
      | by his grant | bob's login is revoked             | session_revoked | goes on                 |
      | by his grant | bob logs out                       | logout          | goes on                 |
      | as an owner  | the host becomes personal to alice | i6_violation    | goes on                 |
      | by his grant | the host is disabled               | host_disabled   | ends with host_disabled |
      | by his grant | the host is retired                | host_retired    | ends with host_retired  |
      | by his grant | the host gets a new pairing code   | host_rekeyed    | ends with host_rekeyed  |

  @databases @WSC-25 @WSC-27 @WSC-30
  Scenario Outline: When <revocation> while the host is offline
    Given bob comes in <how>
    And the host is running
    And alice has a session
    And bob has a session with stubborn children
    And the host loses the network
    When <revocation>
    Then bob's session is closed and audited as <reason>
    But bob's stubborn children run
    When the host's network returns
    Then none of bob's processes is left
    And alice's session <fate>

    Examples:
      | how          | revocation                         | reason          | fate                    |
      | by his grant | bob's grant is revoked             | access_revoked  | can be attached again   |
      | by his grant | bob's grant expires                | access_revoked  | can be attached again   |
      | by his group | bob leaves the group               | access_revoked  | can be attached again   |
      | as an owner  | bob is no longer an owner          | access_revoked  | can be attached again   |
      | by his grant | the host is assigned to alice      | access_revoked  | can be attached again   |
      | by his grant | an owner ends bob's assignment     | access_revoked  | can be attached again   |
      | by his grant | bob is disabled                    | user_disabled   | can be attached again   |
      | by his grant | bob's device is revoked            | device_revoked  | can be attached again   |
      | by his grant | bob's login is revoked             | session_revoked | can be attached again   |
      | by his grant | bob logs out                       | logout          | can be attached again   |
      | as an owner  | the host becomes personal to alice | i6_violation    | can be attached again   |
      | by his grant | the host is disabled               | host_disabled   | ends with host_disabled |
      | by his grant | the host is retired                | host_retired    | ends with host_retired  |
      | by his grant | the host gets a new pairing code   | host_rekeyed    | ends with host_rekeyed  |

  @postgres @AUZ-21
  Scenario Outline: When <revocation> on another node
    Given bob comes in <how>
    And the host is running
    And bob has a session with stubborn children
    And changes go to a second node, which holds no connection
    When <revocation>
    Then bob's stream is closed with 4100 <reason>
    And none of bob's processes is left
    And bob's session is closed and audited as <reason>

    Examples:
      | how          | revocation                         | reason          |
      | by his grant | bob's grant is revoked             | access_revoked  |
      | by his grant | bob's grant expires                | access_revoked  |
      | by his group | bob leaves the group               | access_revoked  |
      | as an owner  | bob is no longer an owner          | access_revoked  |
      | by his grant | the host is assigned to alice      | access_revoked  |
      | by his grant | an owner ends bob's assignment     | access_revoked  |
      | by his grant | bob is disabled                    | user_disabled   |
      | by his grant | bob's device is revoked            | device_revoked  |
      | by his grant | bob's login is revoked             | session_revoked |
      | by his grant | bob logs out                       | logout          |
      | as an owner  | the host becomes personal to alice | i6_violation    |
      | by his grant | the host is disabled               | host_disabled   |
      | by his grant | the host is retired                | host_retired    |
      | by his grant | the host gets a new pairing code   | host_rekeyed    |

  @databases @HST-10 @SUR-2
  Scenario: The host stops reporting the session user
    Given the host is running
    And alice has a session
    And bob has a session with stubborn children
    When root runs `bothy-host session-user remove bob`
    Then bob's session ends with host_policy_violation session_user_unknown
    And alice's session goes on

  # The host may notice the silent helper before the revocation comes.
  @HST-7 @HST-8
  Scenario: A shell keeps its helper and its subreaper stopped to outlive a revocation
    Given the host is running
    And alice has a session
    And bob has a session with stubborn children
    And bob types `(setsid sh -c 'while pkill -STOP -u bob bothy; do sleep .2; done' &); pkill -STOP --count -u bob bothy`
    And that succeeds with "2"
    When bob's grant is revoked
    Then bob's session ends with access_revoked or host_policy_violation helper_untrusted
    And alice's session goes on

  @HST-7 @HST-8
  Scenario: A shell kills its helper and its subreaper to outlive a revocation
    Given the host is running
    And alice has a session
    And bob has a session with stubborn children
    When bob types `kill -KILL $(pgrep -u bob bothy)` and does not wait
    Then bob's stream is closed with 4100 host_policy_violation
    And bob's session ends with host_policy_violation helper_untrusted
    And alice's session goes on

  @HST-7
  Scenario: A shell leaves its cgroup to outlive a revocation
    Given the host is running, and delegates a cgroup to bob's helper
    And alice has a session
    And bob has a session
    And bob's shell leaves its cgroup
    And bob's shell starts stubborn children
    When bob's grant is revoked
    Then bob's stream is closed with 4100 access_revoked
    And none of bob's processes is left
    And alice's session goes on

  @HST-48
  Scenario: A runtime folder and a line in who go with the session
    Given utempter is set up
    And the host is running
    And alice has a session
    And bob has a session
    When bob types `echo secret >$XDG_RUNTIME_DIR/file; (cd $XDG_RUNTIME_DIR; mkdir ro; touch ro/x; chmod 500 ro); echo $XDG_RUNTIME_DIR >/tmp/path; stat -c '%U %a' $XDG_RUNTIME_DIR`
    Then that succeeds with "bob 700"
    When alice types `cat $(cat /tmp/path)/file`
    Then that fails with "Permission denied"
    And bob can open a shell
    When bob types `cat $XDG_RUNTIME_DIR/file $(who -m | grep -q "^bob .*(bothy)" || echo unlisted)`
    Then that succeeds with "secret"
    When bob's grant is revoked
    Then bob's session ends with access_revoked
    When root runs `test ! -e $(cat /tmp/path); echo listed: $(who /run/utmp | cut -d' ' -f1).`
    Then that succeeds with "listed: alice."
    When alice types `echo $XDG_RUNTIME_DIR >~/path; kill -KILL $(pgrep -u alice bothy)` and does not wait
    Then alice's session ends with host_policy_violation helper_untrusted
    When root runs `echo listed: $(who).`
    Then that succeeds with "listed: ."
    And alice can open a shell
    And root runs `while test -e $(cat /home/alice/path); do sleep .1; done`

  @HST-48
  Scenario: A removed account leaves no runtime folder, and the others keep theirs
    Given the host is running
    And alice has a session
    And bob has a session
    And bob types `echo secret >$XDG_RUNTIME_DIR/file; pkill -STOP -u bob bothy`
    When root runs `bothy-host session-user remove bob; echo left: $(stat -c %U /dev/shm/*).`
    Then that succeeds with "left: alice."
