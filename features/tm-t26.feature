@TM-T26
Feature: A shell cannot take its helper's place, or outlive its session through it

  Background:
    Given a host declared none, with the session users alice and bob
    And the host is running

  @HST-4 @HST-5 @HST-27 @HST-40
  Scenario: A process kills the helper and poses as it
    Given alice has a session
    And bob has a session
    When alice types `rm /run/bothy-host/helpers/alice.sock`
    Then that fails with "Permission denied"
    When alice types `pkill -KILL -u alice -f 'pty-helpe[r]'` and does not wait
    Then alice's session ends with host_policy_violation helper_untrusted
    When a process of alice's has come to hold the socket of that helper
    Then alice's opening of shell fails with open_failed helper_untrusted
    And the service has connected to it, and sent it nothing
    And the report has the failure hd10_helper_integrity peer_mismatch, naming alice
    And bob's session goes on
    When root restarts the host
    Then the host is back
    And alice can open a shell

  @HST-3
  Scenario: A process tries to trace the helper
    Given strace is installed
    And alice has a session
    When alice types `strace -p $(pgrep -u alice -f 'pty-helpe[r]')`
    Then that fails with "Operation not permitted"
    When alice types `cat /proc/$(pgrep -u alice -f 'pty-helpe[r]')/environ`
    Then that fails with "Permission denied"
    When alice types `cat /proc/$$/environ >/dev/null && strace true`
    Then that succeeds with "exited with 0"

  @HST-6 @HST-7 @HST-8
  Scenario: A shell stops its helper and its subreaper to outlive a revocation
    Given bob has a session
    And alice has a session
    And bob types `(trap '' HUP; setsid sleep 999 & nohup sleep 998 &) >/dev/null 2>&1`
    And bob types `(setsid sh -c 'while pkill -STOP -u bob bothy; do sleep .1; done' &); pkill -STOP --count -u bob bothy`
    And that succeeds with "2"
    When an owner ends bob's assignment
    Then bob's session ends with access_revoked
    And alice's session goes on

  Scenario: An owner opens on another person's host
    When alice has a session
    And bob has a session
    Then the opening of alice is audited with foreign_assignee
    And the opening of bob is audited without foreign_assignee

  @AUZ-20
  Scenario: The console warns an owner before the step-up, and the assignee not at all
    Given alice uses the console in Chromium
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
