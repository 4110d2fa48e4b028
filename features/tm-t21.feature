@TM-T21 @HST-23 @HST-40
Feature: A subscription login halts an organization's host until it is gone

  Background:
    Given a host declared organization, with the session users alice and bob

  @HST-17
  Scenario: (a, b, c) Each login is named, and only its removal helps
    Given the host is running
    And alice has a session
    And bob has a session
    When alice types `claude auth login`
    Then bob's opening of shell fails with open_failed subscription_login_detected
    And alice's session ends with host_policy_violation subscription_login_detected
    And bob's session ends with host_policy_violation subscription_login_detected
    And the report has the failure hd6_llm_login subscription_login_detected, naming alice
    When bob runs `CLAUDE_CONFIG_DIR=~/.config/bothy-host/claude /opt/agent/claude auth login; chmod -R go= ~/.config` outside any session
    Then bob's opening of claude fails with open_failed subscription_login_detected
    And the report has the failure hd6_llm_login subscription_login_detected, naming alice and bob
    When root runs `rm /home/bob/.config/bothy-host/claude/.credentials.json; usermod --lock --expiredate 1 alice`
    And an owner ends alice's assignment
    Then bob's opening of shell fails with open_failed subscription_login_detected
    And the report has the failure hd6_llm_login subscription_login_detected, naming alice
    When root runs the commands that doctor gives
    Then bob can open a shell

  @HST-17
  Scenario: A login is found at the interval, although nobody opens
    Given the host's credential_check_interval is "300ms"
    And the host is running
    And bob has a session
    When alice runs `/opt/agent/claude auth login --keyring` outside any session
    Then bob's session ends with host_policy_violation subscription_login_detected
    When alice runs `/opt/agent/claude auth logout` outside any session
    Then the report has no failure
    And bob can open a shell

  @HST-45 @HST-46
  Scenario: Where the operator has chosen so, a login blocks its own account alone, while that is closed
    Given the host's on_subscription_login is "block"
    And the host is running
    And alice has a session
    And bob has a session
    When alice types `claude auth login`
    Then bob can open a shell
    And alice's session ends with host_policy_violation subscription_login_detected
    And alice's opening of shell fails with open_failed subscription_login_detected
    And the report has the failure hd6_llm_login subscription_login_detected, naming alice
    When bob types `cat /home/alice/.claude/.credentials.json`
    Then that fails with "Permission denied"
    When alice runs `chmod 755 ~` outside any session
    Then bob's opening of shell fails with open_failed subscription_login_detected
    And bob's session ends with host_policy_violation subscription_login_detected
    When alice runs `chmod 700 ~` outside any session
    And root runs `bothy-host restart`
    Then the host is back
    And bob can open a shell
    When root runs `bothy-host remove-login --yes`
    Then the report has no failure
    And alice can open a shell

  @HST-44
  Scenario Outline: <case> stops that account's openings, and nothing else
    Given the host is running
    And alice has a session
    When root runs `<fault>`
    Then alice's opening of shell fails with open_failed pty_failed
    And the report has the failure hd6_llm_login auth_status_unknown, naming alice
    And bob can open a shell
    And alice types `touch ~/alive`
    And root runs `test -e /home/alice/alive`
    When root restarts the host
    Then the host is back
    And bob can open a shell
    When root runs `<remedy>`
    Then alice can open a shell
    And the report has no failure

    Examples:
      | case                     | fault                                                      | remedy                      |
      | A truncated .claude.json | printf '{"numStart' >/home/alice/.claude.json              | rm /home/alice/.claude.json |
      | An agent that exits      | sed -i '2i [ $USER != alice ] \|\| exit 1' /opt/agent/claude | sed -i 2d /opt/agent/claude |

  Scenario: An MCP server's secret and a gateway's key are no login
    Given the host is running
    And alice has a session
    When alice types `claude mcp add --client-secret x; echo '{"env": {"ANTHROPIC_AUTH_TOKEN": "x"}}' >~/.claude/settings.json`
    Then bob can open a shell
    And doctor passes

  @HST-10
  Scenario: (d, e) Removing the session user ends the standstill, and spends the name
    Given the host is running
    And alice has a session
    And alice types `claude auth login; chmod 755 ~`
    And bob's opening of shell fails with open_failed subscription_login_detected
    When root runs `bothy-host session-user remove alice`
    Then /home/alice has the mode 700
    And bob can open a shell
    And alice's opening of shell fails with 403 no_session_user
    When root tries `grep -e alice /etc/bothy-host/config.toml || ls /run/bothy-host/helpers/alice.sock`
    Then that fails with "No such file"
    When root tries `userdel --remove alice; bothy-host session-user add alice`
    Then that fails with "alice was once tied to a person"
    And /home/alice does not exist
    And the host was not restarted

  @HST-9 @HST-10
  Scenario: (f) A new name and a restart, which ends all sessions
    Given the host is running
    And bob has a session
    When root runs `bothy-host session-user add carol; bothy-host restart`
    Then that succeeds with "bob: 1 attached, 0 detached"
    And the host is back
    And bob's session ends with host_restarted
    And the report lists the session users alice and bob and carol
    When an owner assigns the session user carol to carol
    Then carol can open a shell

  @HST-9 @SUR-1 @SUR-2 @SUR-3
  Scenario: (f) A new name without a restart, which ends none
    Given the host is running
    And bob has a session
    When root runs `bothy-host session-user add carol`
    Then the report lists the session users alice and bob and carol
    When an owner assigns the session user carol to carol
    Then carol can open a shell
    When root tries `useradd -m -K HOME_MODE=0700 -G sudo eve; sed -i 's/"bob"/"bob","eve"/' /etc/bothy-host/config.toml; bothy-host reload`
    Then that fails with "runs on with its old configuration: a check would fail (hd2_groups: forbidden_group"
    And /run/bothy-host/helpers/eve.sock does not exist
    When root tries `sed -i 's/,"eve"//' /etc/bothy-host/config.toml; install -o alice /dev/null /home/bob/x; bothy-host session-user add dave`
    Then that fails with "a check would end the sessions of bob"
    And that fails with "/home/bob/x"
    When root runs `rm /home/bob/x; bothy-host reload`
    Then the report lists the session users alice and bob and carol and dave
    When root tries `cd /etc/bothy-host; cp config.toml ~; sed -i 's/"bob",//' config.toml; echo n | script -qec 'bothy-host session-user add fay' /dev/null`
    Then that fails with "bob: 1 attached, 0 detached"
    And /home/fay does not exist
    When root tries `cp ~/config.toml /etc/bothy-host; echo n | script -qec 'bothy-host restart' /dev/null`
    Then that fails with "no session was ended"
    And the host was not restarted
    And bob's session goes on
    And bob can open a shell
    When root tries `usermod -aG sudo alice; bothy-host session-user remove bob`
    Then that fails with "runs on with its old configuration"
    And none of bob's processes is left

  @HST-39 @HST-41
  Scenario: (g) A login file at start
    Given alice runs `/opt/agent/claude auth login` outside any session
    When the host is started
    Then the start is refused
    And the report has the failure hd6_llm_login subscription_login_detected, naming alice
    And doctor fails with subscription_login_detected for alice at /home/alice/.claude/.credentials.json
    When root runs `rm /home/alice/.claude/.credentials.json`
    And root restarts the host
    Then the host is back
    And bob can open a shell

  Scenario: (a) The console explains the standstill, and names the person to owners alone
    Given the host is running
    And bob uses the console in Chromium
    And the person presses "Open"
    And the browser has a shell
    When alice runs `/opt/agent/claude auth login` outside any session
    Then alice's opening of shell fails with open_failed subscription_login_detected
    And the page says "The host ended the session because a safety check failed. An account on the host holds a subscription login"
    When the person presses "Back to hosts"
    And the person presses "host"
    Then the page says "No session opens until it is removed."
    And the page does not say "alice"
    When owner uses the console in Chromium
    And the person presses "host"
    Then the page says "Concerns alice, account alice"
    And the page fits a phone
