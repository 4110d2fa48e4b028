@TM-T13 @HST-17 @HST-41
Feature: A host whose accounts are too powerful does not start
  A refused start logs in once to report, and the service manager does not try again.

  Background:
    Given a host declared organization, with the session users alice and bob

  @HST-1 @HST-18
  Scenario: The service as root
    Given the host is paired
    When root tries `bothy-host run`
    Then that exits with 78
    And the report has the failure hd1_user privileged_user, naming nobody
    And bob's opening of shell fails with 409 host_unavailable
    When root runs `find /var/lib/bothy-host -user root | wc -l`
    Then that succeeds with "0"
    When the host is running
    Then bob can open a shell
    When root runs `echo "ports: $(ss -Hltun | wc -l)."`
    Then that succeeds with "ports: 0."

  @HST-19 @HST-20 @HST-21 @HST-23 @HST-39
  Scenario Outline: <case>
    Given root runs `<fault>`
    When the host is started
    Then the start is refused
    And the report has the failure <finding>, naming <named>
    And bob's opening of shell fails with 409 host_unavailable
    When root runs the commands that doctor gives
    And root restarts the host
    Then the host is back
    And the report has no failure
    And bob can open a shell

    Examples:
      | case                      | fault                                                                     | finding                                   | named  |
      | The group sudo            | usermod -aG sudo alice                                                    | hd2_groups forbidden_group                | nobody |
      | The group docker          | groupadd -f docker; usermod -aG docker bob                                | hd2_groups forbidden_group                | nobody |
      | The service in a group    | usermod -aG disk bothy-host                                               | hd2_groups forbidden_group                | nobody |
      | A writable Docker socket  | groupadd -f docker; mkfifo -m 660 /run/docker.sock; setfacl -m u:bob:rw /run/docker.sock | hd2_groups docker_socket_writable | nobody |
      | A subscription login      | runuser -u alice -- /opt/agent/claude auth login --keyring                | hd6_llm_login subscription_login_detected | alice  |

  @HST-20
  Scenario: Passwordless sudo
    Given root runs `echo 'alice ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/alice`
    When the host is started
    Then the start is refused
    And the report has the failure hd3_sudo passwordless_sudo, naming nobody
    And doctor fails with passwordless_sudo for alice
    When root runs `sed -i 's/NOPASSWD: //' /etc/sudoers.d/alice`
    And root restarts the host
    Then the host is back
    And bob can open a shell

  @HST-18
  Scenario Outline: <case>
    Given the configuration lists the session users <list>
    When the host is started
    Then the start is refused
    And the report has the failure hd1_user <code>, naming nobody
    And doctor fails with <code>
    When root restarts the host with the session users alice and bob
    Then the host is back
    And the report has no failure

    Examples:
      | case                               | list                 | code                         |
      | The service user as a session user | alice bob bothy-host | session_user_is_service_user |
      | No session user                    | (none)               | session_users_empty          |
      | One listed twice                   | alice bob alice      | session_user_duplicate       |

  @HST-19
  Scenario: A running service stops when a full run fails
    Given the host is running
    And bob has a session
    When root runs `usermod -aG sudo alice`
    Then doctor fails with forbidden_group for alice
    And the service stops and is not started again
    And the report has the failure hd2_groups forbidden_group, naming nobody
    And bob's opening of shell fails with 409 host_unavailable

  Scenario: The console tells a host that has refused from one that is merely offline
    Given the host is running
    When root runs `usermod -aG sudo alice`
    Then doctor fails with forbidden_group for alice
    And the service stops and is not started again
    When owner uses the console in Chromium
    Then the page says "Refused to start"
    When the person presses "host"
    Then the page says "A host that refuses to start does not try again."
    And the page says "An account is in a privileged group."
    And the page fits a phone

  @HST-49
  Scenario: Doctor warns before it stops the service, and a dry run only reports
    Given the host is running
    And bob has a session
    When root tries `useradd -m deploy; chmod 755 /home/deploy; bothy-host doctor --dry-run`
    Then that fails with "foreign_home_listable (deploy)"
    And that fails with "That stops the service"
    And that fails with "bob: 1 attached, 0 detached"
    When root tries `echo n | script -qec 'bothy-host doctor' /dev/null`
    Then that fails with "has not acted"
    And alice can open a shell
    And bob's session goes on
    And the report has no failure
    When root tries `chmod 700 /home/deploy; install -o alice /dev/null /home/bob/x; bothy-host doctor --dry-run 2>&1 | grep ^That | xargs | sed 's/.*/[&]/'`
    Then that succeeds with "[That ends the sessions of:]"
    And bob can open a shell
    When root tries `chmod 755 /home/deploy; bothy-host doctor`
    Then that fails with "Warning: the service is about to act"
    And the service stops and is not started again

  @HST-47
  Scenario: An account that has expired has no session, and the others go on
    Given the host is running
    And alice has a session
    And bob has a session
    When root runs `usermod --expiredate 2999-01-01 alice; usermod --expiredate 2001-01-01 bob`
    Then bob's opening of shell fails with open_failed session_user_unknown
    And bob's session ends with host_policy_violation session_user_unknown
    And the report has the warning hd1_user account_expired, naming nobody
    And alice's session goes on
    When root runs `sed -i 's/^\(bob:.*:\)[0-9]*:$/\1soon:/; s/^\(alice:.*:\)[0-9]*:$/\1soon:/' /etc/shadow`
    Then alice's opening of shell fails with open_failed pty_failed
    And alice's session goes on
    When root runs `sed -i s/:soon:/::/ /etc/shadow`
    Then bob can open a shell
