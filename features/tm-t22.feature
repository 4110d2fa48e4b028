@TM-T22 @HST-25
Feature: No shell reaches the host's keys

  Background:
    Given a host declared none, with the session users alice and bob

  @HST-2 @HST-11 @HST-15
  Scenario: A shell tries to read the state directory
    Given the host is running
    And bob has a session
    When bob types `cat /var/lib/bothy-host/keys.json`
    Then that fails with "Permission denied"
    When bob types `ls /var/lib/bothy-host`
    Then that fails with "Permission denied"
    When bob types `cat /proc/$(pgrep -u bothy-host)/environ`
    Then that fails with "Permission denied"
    When bob types `echo $0 $PWD $(ls /proc/self/fd) $(env | grep -c -e LISTEN -e GOMAXPROCS -e ANTHROPIC).`
    Then that succeeds with "-bash /home/bob 0 1 2 3 0."
    When root runs `cat /var/lib/bothy-host/keys.json`
    Then that succeeds with "noise_private_key"
    And the report offers only the profile shell

  @HST-21 @HST-41
  Scenario: A helper can read it
    Given the host is paired
    And root runs `setfacl -m u:alice:rx /var/lib/bothy-host`
    When the host is started
    Then the start is refused
    And the report has the failure hd8_separation helper_reads_state, naming nobody
    And the report has the failure hd8_separation state_access_for_session_user, naming nobody
    And the report has the failure hd4_state_dir state_dir_mode, naming nobody
    And doctor fails with helper_reads_state for alice
    When root runs the commands that doctor gives
    And root restarts the host
    Then the host is back
    And bob can open a shell
