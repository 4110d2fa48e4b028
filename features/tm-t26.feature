@TM-T26
Feature: A shell cannot take its helper's place, and an owner is warned of another person's host

  @HST-4 @HST-5 @HST-27 @HST-40
  Scenario: A process kills the helper and poses as it
    Given a host declared none, with the session users alice and bob
    And the host is running
    And perl is installed
    And alice has a session
    And bob has a session
    When alice types `rm /run/bothy-host/helpers/alice.sock`
    Then that fails with "Permission denied"
    When a process of alice's that has got hold of the socket kills the helper, and greets in its place
    Then alice's session is closed and audited as host_policy_violation helper_untrusted
    And alice's opening of shell fails with open_failed helper_untrusted
    And the service has connected to it, and sent it nothing
    And the report has the failure hd10_helper_integrity peer_mismatch, naming alice
    And bob's session goes on
    When root restarts the host
    Then the host is back
    And alice can open a shell

  @HST-3
  Scenario: A process tries to trace the helper, or to take its socket
    Given a host declared none, with the session users alice and bob
    And the host is running
    And strace is installed
    And perl is installed
    And alice has a session
    When alice types `timeout 9 strace -p $(pgrep -u alice -f 'pty-helpe[r]')`
    Then that fails with "Operation not permitted"
    When alice types `cat /proc/$PPID/comm`
    Then that succeeds with "bothy-reaper"
    When alice types `timeout 9 strace -p $PPID`
    Then that fails with "Operation not permitted"
    When alice types `sh -c 'until grep -q "^TracerPid:.[1-9]" /proc/self/status; do sleep .1; done & exec strace -f -o /dev/null -p $!'`
    Then that succeeds with "attached"
    When alice types `cat /proc/$(pgrep -u alice -f 'pty-helpe[r]')/environ`
    Then that fails with "Permission denied"
    When alice types `cat /proc/$$/environ`
    Then that succeeds with "HOME=/home/alice"
    When alice's shell reaches for a descriptor of the helper
    Then that fails with "Operation not permitted"
    When alice's shell reaches for a descriptor of a child of its own
    Then that succeeds with "taken"

  Scenario: An owner opens on another person's host
    Given a host declared none, with the session users alice and bob
    And the host is running
    When bob has a session
    Then the server has allowed 0 opens with foreign_assignee
    When alice has a session
    Then the server has allowed 1 open with foreign_assignee

  @AUZ-20
  Scenario: The console warns an owner before the step-up, and the assignee not at all
    Given a host declared none, with the session users alice and bob
    And the host is running
    And alice uses the console in Chromium
    When the person presses "Open"
    Then the page says "host is assigned to bob."
    And that took no use of the passkey
    And the page fits a phone
    When the person presses "Cancel"
    Then the page says "Nothing was opened."
    And the server has allowed 0 opens
    When the person presses "Try again"
    And the person presses "Open anyway"
    Then the browser shows a prompt
    And the server has allowed 1 open with foreign_assignee
    When bob uses the console in Chromium
    Then the browser has a shell
    And the server has allowed 1 open with foreign_assignee

  @AUZ-20
  Scenario Outline: The command line warns an owner before the step-up: <case>
    Given an owner's command line, and a host that is assigned to <assignee>
    When the command line opens the host, asking for its passphrase
    Then <warning>
    And the command line's opening is <outcome>

    Examples:
      | case     | assignee | warning                                       | outcome                          |
      | agreed   | bob      | it names bob first, and the owner types "yes" | audited with foreign_assignee    |
      | declined | bob      | it names bob first, and the owner types "no"  | never asked for                  |
      | own host | owner    | it gives no warning                           | audited without foreign_assignee |
